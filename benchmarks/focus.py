"""The focus task: drawn tiles whose score is decided by 10 to 25% of them, among other brown."""

from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

import numpy as np
import torch

from napari_wheresee.agent.config import AgentConfig
from napari_wheresee.agent.episode import Episode, rollout
from napari_wheresee.agent.network import Agent
from napari_wheresee.training.scenes import SceneMaker
from napari_wheresee.training.synthetic.scene import Scene

# Other cells and other tiles than any training run draws.
SEED, SWATCHES = 20_261_225, 28
BATCH = 20


def held_out_maker(config: AgentConfig, folder: Path | None = None) -> SceneMaker:
    return SceneMaker([], config, SWATCHES, SEED, folder)


@torch.no_grad()
def episodes(agent: Agent, maker: SceneMaker, count: int) -> Iterator[tuple[Scene, Episode]]:
    for start in range(0, count, BATCH):
        numbers = range(start, min(count, start + BATCH))
        scenes = [maker.make_focus(np.random.default_rng([SEED, n])) for n in numbers]
        batch = [values.cpu() for values in rollout(agent, scenes)]
        for index, scene in enumerate(scenes):
            yield scene, Episode(*(values[index] for values in batch))


def overlap(episode: Episode, config: AgentConfig) -> float:
    """Equation 11: the mean share that two of the wide fields have in common."""
    points = np.stack(np.divmod(episode.cells.numpy(), config.cells), axis=1) * config.cell_size
    shared = [(1 - abs(a - b) / config.widest_field).clip(0) for a, b in combinations(points, 2)]
    return float(np.prod(shared, axis=1).mean())


def on_focus(scene: Scene, episode: Episode) -> float:
    return float(scene.truth.deciding[episode.cells.numpy()].mean())
