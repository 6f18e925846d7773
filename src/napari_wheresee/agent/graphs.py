"""The networks of `network.py` as ONNX graphs, built from their weights."""

from itertools import pairwise

import cv2
import numpy as np

from napari_wheresee.agent.config import CONTEXT_STRIDE, LIFT, AgentConfig
from napari_wheresee.networks.graph import Graph
from napari_wheresee.networks.weights import Floats, Weights
from napari_wheresee.tissue.stains import Density

_STEM_SIDE = 6


class Context:
    def __init__(self, config: AgentConfig, weights: Weights) -> None:
        widths = [config.context_width] * (1 + config.context_blocks)
        self._graph = graph = Graph("density")
        graph.outputs = (_trunk(graph, "density", weights, widths, 1),)

    def __call__(self, contexts: Density) -> Floats:
        """Tiles × channels × rows × columns."""
        return self._graph.run(contexts)[0]


class Step:
    """One glimpse of each tile, through the glimpse network, the core and the scores' layers."""

    def __init__(self, config: AgentConfig, classes: int, weights: Weights) -> None:
        self._config = config
        self._graph = graph = Graph("crops", "hidden0", "memory0", "hidden1", "memory1")
        widths, (lower, upper) = config.glimpse_widths, config.core_sizes
        maps = _trunk(graph, "crops", weights["glimpse"]["trunk"], widths, 2)
        both = len(config.reductions) * widths[-1]
        pooled = graph.add("Reshape", graph.add("GlobalAveragePool", maps), np.array([-1, both]))
        joined = graph.linear(pooled, weights["glimpse"]["join"], both, config.feature_size)
        features, core = graph.add("Relu", joined), weights["core"]
        below = _lstm(graph, features, graph.inputs[1:3], core["lower"], config.feature_size, lower)
        above = _lstm(graph, below[0], graph.inputs[3:], core["upper"], lower, upper)
        logits = graph.linear(above[0], weights["score"], upper, classes)
        off_target = graph.linear(above[0], weights["off_target"], upper, 1)
        graph.outputs = (features, logits, off_target, *below, *above)

    def start(self, tiles: int) -> list[Floats]:
        """Each layer's hidden state and memory."""
        sizes = np.repeat(self._config.core_sizes, 2)
        return [np.zeros((tiles, size), np.float32) for size in sizes]

    def __call__(self, crops: Density, state: list[Floats]) -> list[Floats]:
        """The features, the logits of the classes and of being off target, and the new state."""
        side, binning = self._config.glimpse_size // self._config.binning, self._config.binning
        rows: np.ndarray = crops.reshape(-1, crops.shape[-2], 3)
        if rows.shape[1] > side:
            rows = cv2.resize(rows, (side, len(rows) // binning), interpolation=cv2.INTER_AREA)
        return self._graph.run(rows.reshape(-1, side, side, 3), *state)


def _trunk(
    graph: Graph, density: str, layers: Weights, widths: tuple[int, ...] | list[int], stride: int
) -> str:
    planes = graph.add("Transpose", density, perm=(0, 3, 1, 2))
    unmix = layers[0].take("unmix", 3, 3).T[..., None, None]
    stains = graph.convolution(planes, unmix, np.zeros(3, np.float32))
    root = graph.add("Sqrt", graph.add("Add", graph.add("Abs", stains), np.array(LIFT)))
    shape = (3, widths[0], _STEM_SIDE)
    stem = graph.normalised(
        graph.add("Div", stains, root), layers[0]["filters"], shape, CONTEXT_STRIDE
    )
    maps = graph.add("Relu", stem)
    for place, (before, after) in enumerate(pairwise(widths), 1):
        body, skip = layers[place]["body"], layers[place]["skip"]
        inner = graph.add("Relu", graph.normalised(maps, body, (before, after, 3), stride))
        inner = graph.normalised(inner, body, (after, after, 3), first=3)
        if (before, stride) != (after, 1):
            maps = graph.normalised(maps, skip, (before, after, 1), stride)
        maps = graph.add("Relu", graph.add("Add", inner, maps))
    return maps


def _lstm(
    graph: Graph, values: str, state: tuple[str, ...], cell: Weights, before: int, size: int
) -> tuple[str, str]:
    new = graph.linear(values, cell, before, 4 * size, "_ih")
    gates = graph.add("Add", new, graph.linear(state[0], cell, size, 4 * size, "_hh"))
    admit, keep, candidate, show = (
        graph.add(kind, graph.add("Slice", gates, *np.array([[at * size], [(at + 1) * size], [1]])))
        for at, kind in enumerate(("Sigmoid", "Sigmoid", "Tanh", "Sigmoid"))
    )
    memory = graph.add("Add", graph.add("Mul", keep, state[1]), graph.add("Mul", admit, candidate))
    return graph.add("Mul", show, graph.add("Tanh", memory)), memory
