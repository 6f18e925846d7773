"""Tiles of cases that a run does not train on, and the calibration that they give."""

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import log_softmax

from napari_wheresee.agent.episode import rollout
from napari_wheresee.agent.network import Agent
from napari_wheresee.training.config import TrainingConfig
from napari_wheresee.training.data.real.specimens import Specimen
from napari_wheresee.training.data.real.tiles import RealTiles

_BATCH = 16
# A few cases can show that a model is too sure, but never that it is too modest.
_TEMPERATURES = np.geomspace(1, 20, 121)


class HeldOutTiles:
    """The same tiles each time, unaltered but for flips, with the classes balanced."""

    def __init__(self, specimens: list[Specimen], config: TrainingConfig, count: int = 160) -> None:
        self._tiles = RealTiles(specimens, config.model_copy(update={"vary_stains": False}))
        self._count = count

    @torch.no_grad()
    def logits(self, agent: Agent) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
        """Return the agent's last logits for each tile, and the true grades."""
        rng, logits, grades = np.random.default_rng(0), [], []
        for _ in range(0, self._count, _BATCH):
            scenes = [self._tiles.make(rng) for _ in range(_BATCH)]
            logits.append(rollout(agent, scenes).logits[:, -1].cpu().numpy())
            grades += [scene.truth.score for scene in scenes]
        return np.concatenate(logits), np.array(grades)

    def figures(self, agent: Agent) -> dict[str, float]:
        logits, grades = self.logits(agent)
        return {"held_out_right": float((logits.argmax(axis=1) == grades).mean())}


def fit_temperature(logits: NDArray[np.floating], grades: NDArray[np.integer]) -> float:
    """Return the divisor of the logits under which the true grades are likeliest."""
    chances = log_softmax(logits / _TEMPERATURES[:, None, None], axis=2)
    likelihoods = chances[:, np.arange(len(grades)), grades].mean(axis=1)
    return round(float(_TEMPERATURES[likelihoods.argmax()]), 2)
