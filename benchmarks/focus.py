"""The focus task: drawn tiles whose score is decided by 10 to 25% of them, among other brown."""

from collections.abc import Iterator
from itertools import combinations, islice
from pathlib import Path
from typing import Any

import numpy as np
import torch

from napari_wheresee.agent.config import AgentConfig
from napari_wheresee.agent.episode import Episode, rollout
from napari_wheresee.agent.network import Agent
from napari_wheresee.training.scenes import SceneMaker
from napari_wheresee.training.synthetic.scene import Scene, Truth

# Other cells and other tiles than any training run draws.
SEED, SWATCHES = 20_261_225, 28
BATCH = 20


def held_out_maker(config: AgentConfig, folder: Path | None = None) -> SceneMaker:
    return SceneMaker([], config, SWATCHES, SEED, folder)


def held_out_tiles(maker: SceneMaker, count: int) -> Iterator[Scene]:
    return (maker.make_focus(np.random.default_rng([SEED, number])) for number in range(count))


@torch.no_grad()
def episodes(agent: Agent, tiles: Iterator[Any]) -> Iterator[tuple[Truth, Episode]]:
    while some := list(islice(tiles, BATCH)):
        batch = [values.cpu() for values in rollout(agent, some)]
        for index, tile in enumerate(some):
            yield tile.truth, Episode(*(values[index] for values in batch))


def overlap(episode: Episode, config: AgentConfig) -> float:
    """Equation 11: the mean share that two of the wide fields have in common."""
    points = np.stack(np.divmod(episode.cells.numpy(), config.cells), axis=1) * config.cell_size
    shared = [(1 - abs(a - b) / config.widest_field).clip(0) for a, b in combinations(points, 2)]
    return float(np.prod(shared, axis=1).mean())
