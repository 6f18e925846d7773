"""The networks of `network.py` as ONNX graphs, built from their weights."""

from itertools import pairwise

import cv2
import numpy as np

from napari_wheresee.agent.config import CONTEXT_STRIDE, LIFT, AgentConfig
from napari_wheresee.networks.graph import Graph
from napari_wheresee.networks.weights import Floats, Weights
from napari_wheresee.tissue.stains import Density


class Context:
    def __init__(self, config: AgentConfig, weights: Weights) -> None:
        self._graph = graph = Graph("density")
        width, places = config.context_width, range(config.context_blocks)
        if config.deep_context:
            maps = _deep_context(graph, "density", weights, width)
            blocks = [weights["blocks"][place] for place in places[:-1]]
        else:
            maps = _stem(graph, "density", weights[0], width, CONTEXT_STRIDE)
            blocks = [weights[1 + place] for place in places]
        for block in blocks:
            maps = _block(graph, maps, block, width, width)
        graph.outputs = (maps,)

    def __call__(self, contexts: Density) -> Floats:
        """Tiles × channels × rows × columns."""
        return self._graph.run(contexts)[0]


class Step:
    """One glimpse of each tile, through the glimpse network, the core and the scores' layers."""

    def __init__(self, config: AgentConfig, classes: int, weights: Weights) -> None:
        self._config = config
        self._graph = graph = Graph("crops", "hidden0", "memory0", "hidden1", "memory1")
        widths, (lower, upper) = config.glimpse_widths, config.core_sizes
        trunk, join = weights["glimpse"]["trunk"], weights["glimpse"]["join"]
        maps = _stem(graph, "crops", trunk[0], widths[0], CONTEXT_STRIDE)
        for place, (before, after) in enumerate(pairwise(widths), 1):
            maps = _block(graph, maps, trunk[place], before, after, 2)
        both = len(config.reductions) * widths[-1]
        joined = graph.linear(
            _pooled(graph, "Average", maps, both), join, both, config.feature_size
        )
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


def _stem(graph: Graph, density: str, layers: Weights, width: int, stride: int) -> str:
    planes = graph.add("Transpose", density, perm=(0, 3, 1, 2))
    unmix = layers.take("unmix", 3, 3).T[..., None, None]
    stains = graph.convolution(planes, unmix, np.zeros(3, np.float32))
    root = graph.add("Sqrt", graph.add("Add", graph.add("Abs", stains), np.array(LIFT)))
    lifted = graph.add("Div", stains, root)
    shape = (3, width, stride + 2)
    return graph.add("Relu", graph.normalised(lifted, layers["filters"], shape, stride))


def _block(
    graph: Graph, maps: str, layers: Weights, before: int, after: int, stride: int = 1
) -> str:
    inner = graph.add("Relu", graph.normalised(maps, layers["body"], (before, after, 3), stride))
    inner = graph.normalised(inner, layers["body"], (after, after, 3), first=3)
    if (before, stride) != (after, 1):
        maps = graph.normalised(maps, layers["skip"], (before, after, 1), stride)
    return graph.add("Relu", graph.add("Add", inner, maps))


def _pooled(graph: Graph, way: str, maps: str, size: int) -> str:
    return graph.add("Reshape", graph.add(f"Global{way}Pool", maps), np.array([-1, size]))


def _deep_context(graph: Graph, density: str, layers: Weights, width: int) -> str:
    wider, maps = 2 * width, _stem(graph, density, layers["stem"], width, CONTEXT_STRIDE // 2)
    maps = graph.add("Relu", graph.normalised(maps, layers["halve"], (width, width, 3), 2))
    fine = _block(graph, maps, layers["fine"], width, width)
    coarse = _block(graph, fine, layers["down"], width, wider, 2)
    pooled = (_pooled(graph, way, coarse, wider) for way in ("Average", "Max"))
    whole = graph.linear(graph.add("Concat", *pooled, axis=1), layers["whole"][0], 2 * wider, wider)
    whole = graph.linear(graph.add("Relu", whole), layers["whole"][2], wider, wider)
    coarse = graph.add("Add", coarse, graph.add("Reshape", whole, np.array([-1, wider, 1, 1])))
    coarse = _block(graph, coarse, layers["coarse"], wider, wider)
    return graph.add(
        "Add", fine, graph.doubled(graph.pointwise(coarse, layers["up"], wider, width))
    )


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
