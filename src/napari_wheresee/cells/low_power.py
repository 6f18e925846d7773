"""What a tile seems to hold when it is seen at about 1.25×, before any of it is read closely."""

from itertools import pairwise

import cv2
import numpy as np

from napari_wheresee.cells.finding import Plane, network_input
from napari_wheresee.networks.graph import Graph
from napari_wheresee.networks.weights import Arrays, Weights
from napari_wheresee.slides.source import RGB
from napari_wheresee.tissue.stains import DAB, HAEMATOXYLIN, Colour, optical_density

# µm per pixel, and the pixels along one square of the network's answer.
MPP, STRIDE = 7.4, 4
# The channels before and after each layer, its kernel's side and its stride.
WIDTHS, SIDES, STRIDES = (2, 16, 24, 24, 24), (4, 3, 3, 3), (2, 2, 1, 1)
LAYERS = tuple(zip(pairwise(WIDTHS), SIDES, STRIDES, strict=True))

# DAB from the densities in red and blue.
_TO_DAB = np.insert(np.linalg.inv(np.stack([HAEMATOXYLIN, DAB])[:, ::2])[:, 1], 1, 0)[None]


class TumourGuesser:
    """A small network that has learnt to foretell the count."""

    def __init__(self, arrays: Arrays) -> None:
        self._graph = graph = Graph(maps := "stains")
        weights = Weights(arrays)
        for place, (widths, side, stride) in enumerate(LAYERS):
            maps = graph.add(
                "Relu", graph.normalised(maps, weights[place], (*widths, side), stride)
            )
        graph.outputs = (
            graph.add("Exp", graph.pointwise(maps, weights[len(LAYERS)], WIDTHS[-1], 1)),
        )
        weights.check_all_taken()

    def tumour_cells(self, pixels: RGB, glass: Colour) -> Plane:
        """How many to expect in each square."""
        return np.asarray(self._graph.run(network_input(pixels, glass)[None])[0][0, 0])


def dab_in(pixels: RGB, glass: Colour) -> Plane:
    """Its density over about one cell, at each pixel."""
    dab = cv2.transform(optical_density(pixels, glass), _TO_DAB)
    return np.asarray(cv2.blur(dab, (3, 3)).clip(0), np.float32)
