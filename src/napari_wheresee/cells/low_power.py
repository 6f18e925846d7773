"""What a tile seems to hold when it is seen at about 1.25×, before any of it is read closely."""

import cv2
import numpy as np

from napari_wheresee.cells.inputs import Plane, network_input
from napari_wheresee.networks.graph import Graph
from napari_wheresee.networks.weights import Arrays
from napari_wheresee.slides.source import RGB
from napari_wheresee.tissue.stains import DAB, HAEMATOXYLIN, Colour, optical_density

# µm per pixel, and the pixels along one square of the network's answer.
MPP, STRIDE = 7.4, 4

# DAB from the densities in red and blue.
_TO_DAB = np.insert(np.linalg.inv(np.stack([HAEMATOXYLIN, DAB])[:, ::2])[:, 1], 1, 0)[None]


class TumourGuesser:
    """A small network that has learnt to predict the count of tumour cells."""

    def __init__(self, graph: bytes, arrays: Arrays) -> None:
        self._graph = Graph(graph, arrays)

    def tumour_cells(self, pixels: RGB, glass: Colour) -> Plane:
        """Return how many tumour cells to expect in each square."""
        return np.asarray(np.exp(self._graph.run(network_input(pixels, glass)[None])[0][0, 0]))


def dab_in(pixels: RGB, glass: Colour) -> Plane:
    """Return the density of DAB at each pixel, averaged over about one cell."""
    dab = cv2.transform(optical_density(pixels, glass), _TO_DAB)
    return np.asarray(cv2.blur(dab, (3, 3)).clip(0), np.float32)
