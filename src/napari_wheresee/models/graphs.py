"""A model's graphs: in its folder, or exported from torch for a folder that has none."""

import hashlib
from contextlib import suppress
from pathlib import Path

from napari_wheresee.agent.graphs import AgentGraphs
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.files import cache_folder, replacing
from napari_wheresee.models.config import GRAPH_FILES, ModelConfig, read_file


def graphs_of(folder: Path, config: ModelConfig) -> AgentGraphs:
    """Return a folder's graphs. An older folder has none and is left as it is: its graphs are kept
    in the cache, so that only its first use waits for torch."""
    if config.has_graphs:
        return _read_graphs(folder)
    design = f"{config.agent.model_dump_json()} {len(config.classes)}"
    kept = cache_folder() / "graphs" / hashlib.sha256(design.encode()).hexdigest()[:20]
    with suppress(WhereSeeError):
        return _read_graphs(kept)
    graphs = export_graphs(config)
    # A full or read-only cache costs only time.
    with suppress(WhereSeeError):
        write_graphs(graphs, kept)
    return graphs


def export_graphs(config: ModelConfig) -> AgentGraphs:
    from napari_wheresee.agent.exporting import export_agent

    return export_agent(config.agent, len(config.classes))


def write_graphs(graphs: AgentGraphs, folder: Path) -> None:
    for name, graph in zip(GRAPH_FILES, graphs, strict=True):
        with replacing(folder / name) as scratch:
            scratch.write_bytes(graph)


def _read_graphs(folder: Path) -> AgentGraphs:
    return AgentGraphs(*(read_file(folder / name) for name in GRAPH_FILES))
