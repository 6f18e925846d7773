"""The network of `network.py` as an ONNX graph, built from its weights."""

import numpy as np

from napari_wheresee.cells.table import TRAIT_GROUPS
from napari_wheresee.networks.graph import Graph
from napari_wheresee.networks.weights import Arrays, Floats, Weights

# The shrinking of each output against the input, and of the deepest layer.
NUCLEUS_STRIDE, TUMOUR_STRIDE, DEEPEST_STRIDE = 2, 8, 32


def finder_graph(arrays: Arrays) -> Graph:
    """Gives the logits of nuclei and of tumour, and the two stacks of reduced features."""
    graph, weights = Graph("stains"), Weights(arrays)

    def layer(maps: str, of: Weights, *shape: int, stride: int = 1) -> str:
        return graph.add("Relu", graph.normalised(maps, of, shape, stride))

    def stage(maps: str, name: str, before: int, after: int, shortcuts: int, stride: int) -> str:
        side = 3 if stride == 2 else 2 * stride
        maps = layer(maps, weights[name][0], before, after, side, stride=stride)
        for place in range(1, shortcuts + 1):
            inner = layer(maps, weights[name][place]["layer"], after, after, 3)
            maps = graph.add("Add", maps, inner)
        return maps

    def head(maps: str, name: str, before: int, after: int) -> str:
        inner = layer(maps, weights[name][0], before, 16, 3)
        return graph.pointwise(inner, weights[name][1], 16, after)

    def reduced(maps: str, width: int) -> str:
        return graph.convolution(maps, reduction(width), np.zeros(TRAIT_GROUPS[0], np.float32))

    at4 = stage("stains", "at4", 2, 32, 1, 4)
    at8 = stage(at4, "at8", 32, 48, 1, 2)
    at16 = stage(at8, "at16", 48, 64, 2, 2)
    deep = graph.add("Add", at16, graph.doubled(stage(at16, "at32", 64, 64, 2, 2)))
    features = graph.add("Add", at8, graph.doubled(layer(deep, weights["up8"][0], 64, 48, 3)))
    fine = graph.add("Add", at4, graph.doubled(layer(at8, weights["up4"][0], 48, 32, 1)))
    nuclei = graph.add("DepthToSpace", head(fine, "nuclei", 32, 8), blocksize=2, mode="CRD")
    tumour = head(features, "tumour", 48, 1)
    graph.outputs = (nuclei, tumour, reduced(features, 48), reduced(at16, 64))
    weights.check_all_taken()
    return graph


def reduction(width: int) -> Floats:
    """A kernel that leaves few enough features to keep for every cell. Channels have no order, so
    cosines keep distances as well as a random projection does."""
    angles = np.outer(np.arange(1, TRAIT_GROUPS[0] + 1), np.arange(width) + 0.5) * np.pi / width
    return np.asarray(np.cos(angles) * (2 / width) ** 0.5, np.float32)[..., None, None]
