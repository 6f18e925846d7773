"""The heads of `location.py` in NumPy. Each rates every cell of one tile's map."""

import math
from collections.abc import Callable

import numpy as np

from napari_wheresee.agent.choosing import COARSE_CELLS, SPREAD, UNSTAINED, VISIBLE_DAB
from napari_wheresee.agent.config import CONTEXT_STRIDE, AgentConfig
from napari_wheresee.networks.layers import Linear
from napari_wheresee.networks.weights import Floats, Weights
from napari_wheresee.tissue.stains import brown

# From the core's state and the context.
Preference = Callable[[Floats, Floats], Floats]


def _by_map(config: AgentConfig, weights: Weights) -> Preference:
    query = Linear(weights["query"], config.core_sizes[1], config.context_width)
    (logit,) = weights["logit"].take("weight", 1, config.context_width)
    return lambda hidden, context: (logit * (1 + query(hidden))) @ context.reshape(len(logit), -1)


def _by_coordinates(config: AgentConfig, weights: Weights) -> Preference:
    size, flat, side = config.core_sizes[1], config.context_width * COARSE_CELLS**2, config.cells
    summary = Linear(weights["summary"], flat, size) if config.context else None
    mean = Linear(weights["mean"], size, 2)
    centres = (np.indices((side, side), np.float32).reshape(2, -1).T + 0.5) / side * 2 - 1
    pooling = np.zeros((COARSE_CELLS, side), np.float32)
    for place, row in enumerate(pooling):
        span = row[place * side // COARSE_CELLS : math.ceil((place + 1) * side / COARSE_CELLS)]
        span[:] = 1 / len(span)

    def preference(hidden: Floats, context: Floats) -> Floats:
        if summary:
            hidden = hidden * summary((pooling @ context @ pooling.T).ravel()).clip(0)
        return np.asarray(-np.square(centres - np.tanh(mean(hidden))).sum(1) / (2 * SPREAD**2))

    return preference


def _at_random(config: AgentConfig, _weights: Weights) -> Preference:
    def preference(_hidden: Floats, density: Floats) -> Floats:
        cells = brown(density).reshape((config.cells, CONTEXT_STRIDE) * 2).mean(axis=(1, 3))
        is_shunned = (cells.ravel() < VISIBLE_DAB) & (config.location == "random-dab")
        return np.asarray(UNSTAINED * is_shunned, np.float32)

    return preference


PREFERENCES = {
    "map": _by_map,
    "coordinates": _by_coordinates,
    "random": _at_random,
    "random-dab": _at_random,
}
