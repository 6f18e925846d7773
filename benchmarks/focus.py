"""The focus task: tiles whose score is decided by 10 to 25% of their tumour, among other brown."""

from collections.abc import Iterable, Iterator
from itertools import combinations, islice
from pathlib import Path
from typing import Any

import common  # noqa: F401  it puts the recipes on the path
import numpy as np
import torch

from napari_wheresee.agent.config import AgentConfig
from napari_wheresee.agent.episode import Episode, rollout
from napari_wheresee.agent.network import Agent
from napari_wheresee.training.data.synthetic.scene import Truth

import agent_data
from bundled_training.stored import StoredTile

# Other tiles than any training run draws.
SEED = 20_261_225
BATCH = 20


def painted_tiles(runs: Path, part: str, count: int, focus: bool = True) -> Iterator[StoredTile]:
    """Of the cases of one `part`. Without `focus`, tiles of every kind."""
    maker = agent_data.painted(runs, part, agent_data.CONFIG)
    for number in range(count):
        rng = np.random.default_rng([SEED, number])
        yield StoredTile.of(maker.make_focus(rng) if focus else maker.make(rng), maker.config)


@torch.no_grad()
def episodes(agent: Agent, fields: Iterable[Any]) -> Iterator[tuple[Truth, Episode]]:
    fields = iter(fields)
    while some := list(islice(fields, BATCH)):
        yield from zip((f.truth for f in some), rollout(agent, some).of_each_tile(), strict=True)


def overlap(episode: Episode, config: AgentConfig) -> float:
    """Equation 11: the mean share that two of the wide fields have in common."""
    points = np.stack(np.divmod(episode.cells.numpy(), config.cells), axis=1) * config.cell_size
    shared = [(1 - abs(a - b) / config.widest_field).clip(0) for a, b in combinations(points, 2)]
    return float(np.prod(shared, axis=1).mean())
