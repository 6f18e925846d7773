"""Loading and saving a model: JSON, safetensors weights and ONNX graphs, never a pickle."""

import os
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from napari_wheresee.agent.scorer import Scorer
from napari_wheresee.assays import Assay
from napari_wheresee.cells.finding import CellFinder
from napari_wheresee.cells.low_power import TumourGuesser
from napari_wheresee.common.files import write_text
from napari_wheresee.models.config import (
    AGENT_FILE,
    BUNDLED,
    CONFIG_FILE,
    NEWEST,
    ModelConfig,
    hash_of,
    read_config,
    read_file,
)
from napari_wheresee.models.graphs import export_graphs, graphs_of, write_graphs
from napari_wheresee.models.method import (
    BUNDLED_DECODER,
    BUNDLED_FINDER,
    BUNDLED_GUESSER,
    Choice,
    Method,
    has_agent,
)
from napari_wheresee.networks.devices import scoring_gpu
from napari_wheresee.networks.graph import Graph
from napari_wheresee.networks.weights import arrays_of, read_network, write_weights

if TYPE_CHECKING:
    import torch

    from napari_wheresee.agent.network import Agent


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A trained agent, to hand to `score_tile` or `score_slide`."""

    config: ModelConfig
    scorer: Scorer
    # The folder that it came from, and the hash of its files.
    folder: Path | None = None
    hash: str = ""
    choice: Choice = Choice()  # noqa: RUF009  it is frozen

    @classmethod
    def of(cls, config: ModelConfig, agent: "Agent") -> Self:
        """Return the model of a network that has just been trained."""
        return cls(config, Scorer(config.agent, export_graphs(config), arrays_of(agent)))

    def choosing(self, choice: Choice) -> "Model":
        """Return the same agent, for another assay or without the count."""
        choice.method_of(self.config)
        return replace(self, choice=choice)

    @cached_property
    def assay(self) -> Assay | None:
        return self.choice.assay_of(self.config)

    @property
    def has_agent(self) -> bool:
        return has_agent(self.config, self.assay)

    @property
    def counting_assay(self) -> Assay | None:
        """The assay, or None if no cells are counted."""
        return self.assay if self.method.finder else None

    @cached_property
    def method(self) -> Method:
        return self.choice.method_of(self.config)

    @cached_property
    def finder(self) -> CellFinder | None:
        return _finder(self.choice.weights, scoring_gpu()) if self.method.finder else None

    @cached_property
    def agent(self) -> "Agent":
        """The agent as a torch module, to be trained further."""
        from napari_wheresee.agent.network import Agent
        from napari_wheresee.networks.trainable import with_weights

        return with_weights(Agent(self.config.agent, len(self.config.classes)), self.scorer.arrays)


def load_model(folder: str | os.PathLike[str] | None = None) -> Model:
    """Return the model in `folder`, as `wheresee train` writes one, or the bundled HER2 model."""
    return _load_bundled() if folder is None else _load(Path(folder))


def save_model(model: Model, folder: Path) -> None:
    write_weights(model.scorer.arrays, folder / AGENT_FILE)
    write_graphs(model.scorer.graphs, folder)
    config = model.config.model_copy(update={"format_version": NEWEST, "captions": None})
    write_text(folder / CONFIG_FILE, config.model_dump_json(indent=2) + "\n")


@cache
def tumour_guesser() -> TumourGuesser:
    graph = read_file(BUNDLED_GUESSER.with_suffix(".onnx"))
    return read_network(BUNDLED_GUESSER, partial(TumourGuesser, graph), "the low-power network")


@cache
def caption_decoder(weights: Path = BUNDLED_DECODER) -> Graph:
    graph = read_file(weights.with_suffix(".onnx"))
    return read_network(weights, partial(Graph, graph), "the caption decoder")


@cache
def _finder(path: Path, gpu: "torch.device | None") -> CellFinder:
    graph = read_file(BUNDLED_FINDER.with_suffix(".onnx"))
    return read_network(path, partial(CellFinder, graph, gpu=gpu), "the cell finder")


@cache
def _load_bundled() -> Model:
    return _load(BUNDLED)


def _load(folder: Path) -> Model:
    config = read_config(folder)
    build = partial(Scorer, config.agent, graphs_of(folder, config))
    scorer = read_network(folder / AGENT_FILE, build, f"{CONFIG_FILE} or the ONNX files")
    return Model(config, scorer, folder.resolve(), hash_of(folder, config))
