"""A trained agent that only scores. It needs no torch, and does what `episode.rollout` does."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_wheresee.agent.choosing import FORBIDDEN, draw_noise, too_pale_for_first_look
from napari_wheresee.agent.config import CONTEXT_STRIDE, AgentConfig
from napari_wheresee.agent.field import Field, FieldList, point_of
from napari_wheresee.agent.graphs import AgentGraphs
from napari_wheresee.networks.weights import Arrays, Floats
from napari_wheresee.tissue.stains import Density


class Reading(NamedTuple):
    """One tile's steps. Each array starts with the steps, and maps are flattened row by row."""

    cells: NDArray[np.int64]
    # The logit of each cell before the step.
    preferences: Floats
    # The cells that the step inhibited.
    inhibited: NDArray[np.bool_]
    features: Floats
    logits: Floats
    off_target: Floats


class Scorer:
    def __init__(self, config: AgentConfig, graphs: AgentGraphs, arrays: Arrays) -> None:
        self.config, self.graphs, self.arrays = config, graphs, arrays
        self._is_blind = config.location.startswith("random")
        self._context, self._location, self._step = graphs.with_weights(arrays)
        apart = np.abs(np.subtract.outer(*[np.arange(config.cells, dtype=np.float32)] * 2))
        self._nearness = (config.inhibition_radius + 1 - apart).clip(0)

    def read(
        self,
        fields: Sequence[Field],
        allowed: NDArray[np.bool_],
        guide: NDArray[np.int64] | None = None,
    ) -> list[Reading]:
        """Look at each tile, whose reading does not depend on the others. `allowed` has each tile's
        cells that may be looked at. `guide`, tiles × steps, dictates them."""
        config, tiles, on_image = self.config, FieldList(fields), allowed.reshape(len(fields), -1)
        is_lucky = self._is_blind or config.random_first_look
        noise = draw_noise(tiles.contexts, config) if is_lucky else None
        (contexts,) = self._context.run(tiles.contexts)
        # Each layer's hidden state and memory.
        state = [np.zeros((len(fields), n), np.float32) for n in np.repeat(config.core_sizes, 2)]
        visits, steps = np.zeros(on_image.shape, np.float32), []
        for step in range(config.glimpses if guide is None else guide.shape[1]):
            if step and config.inhibition == "blank":
                (contexts,) = self._context.run(self._blank_visited(tiles.contexts, visits > 0))
            by_chance = self._is_blind or (config.random_first_look and not step)
            (preferences,) = self._location.run(state[2], contexts)
            preferences *= self._is_blind or not by_chance
            # On an image too small for six separate looks, the least inhibited cells reopen.
            inhibition = np.where(on_image, visits * (config.inhibition == "close"), np.inf)
            preferences[inhibition > inhibition.min(axis=1, keepdims=True)] = FORBIDDEN
            if config.first_look_brown and not (step or by_chance):
                preferences[too_pale_for_first_look(tiles.contexts, on_image, config)] = FORBIDDEN
            if guide is not None:
                cells = guide[:, step]
            else:
                lucky = noise[:, step] if noise is not None and by_chance else 0
                cells = (preferences + lucky).argmax(axis=1)
            places = zip(cells.tolist(), tiles.visible, strict=True)
            crops = tiles.look([point_of(cell, visible, config) for cell, visible in places])
            features, logits, off_target, *state = self._step.run(self._bin(crops), *state)
            rows, columns = self._nearness[np.array(np.divmod(cells, config.cells))]
            nearness = np.minimum(rows[:, :, None], columns[:, None]).reshape(visits.shape)
            visits += nearness
            inhibited = (nearness > 0) & on_image
            steps.append(Reading(cells, preferences, inhibited, features, logits, off_target[:, 0]))
        by_tile = (np.stack(values, axis=1) for values in zip(*steps, strict=True))
        return [Reading(*values) for values in zip(*by_tile, strict=True)]

    def _bin(self, crops: Density) -> Density:
        side = self.config.glimpse_size // self.config.binning
        if crops.shape[-2] == side:
            return crops
        rows = crops.reshape(-1, crops.shape[-2], 3)
        size = (side, len(rows) // self.config.binning)
        # In halving, plain interpolation is the mean of four pixels, and the quickest way to it.
        binned = cv2.resize(rows, size)
        return np.asarray(binned, np.float32).reshape(*crops.shape[:2], side, side, 3)

    def _blank_visited(self, density: Density, visited: NDArray[np.bool_]) -> Density:
        cells = visited.reshape(-1, self.config.cells, self.config.cells)
        return density * ~cells.repeat(CONTEXT_STRIDE, 1).repeat(CONTEXT_STRIDE, 2)[..., None]
