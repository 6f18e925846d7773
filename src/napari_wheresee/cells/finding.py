"""From pixels to the places of nuclei, and the chance that each belongs to a tumour."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree
from scipy.special import expit, logit

from napari_wheresee.cells.inputs import Plane, finder_input
from napari_wheresee.networks.graph import Graph
from napari_wheresee.networks.weights import Arrays
from napari_wheresee.slides.source import RGB
from napari_wheresee.tissue.stains import Colour

if TYPE_CHECKING:
    import torch

# µm per pixel of all that the network sees.
MPP = 0.5
# The shrinking of each output against the input, and of the deepest layer.
NUCLEUS_STRIDE, TUMOUR_STRIDE, DEEPEST_STRIDE = 2, 8, 32


# Centres are at least 3 µm apart.
_PEAK_WINDOW = np.ones((5, 5), np.uint8)
_LEAST_PEAK = 0.25
# Nuclei without counterstain give only low peaks. These count in sure tumour, if there is no
# plain peak within 12 µm.
_FAINTEST_PEAK, _SURE_TUMOUR, _PLAIN_PEAK = 0.07, 0.8, 0.55
_SURROUNDINGS = np.ones((25, 25), np.uint8)
# Two peaks this many pixels apart are one nucleus, unless the map falls to this share between them.
_WIDEST_PEAK, _VALLEY = 20, 0.7
_BETWEEN = np.linspace(0.2, 0.8, 5, dtype=np.float32)


class Maps(NamedTuple):
    """The network's logits, each at its own stride."""

    centres: Plane
    nuclei: Plane
    tumour: Plane


class Found(NamedTuple):
    """The nuclei that were found. Positions are in pixels, with the first pixel's centre at 0."""

    x: Plane
    y: Plane
    certainty: Plane
    tumour: Plane


class CellFinder:
    def __init__(self, graph: bytes, arrays: Arrays, gpu: "torch.device | None" = None) -> None:
        self._run: Callable[[np.ndarray], list[Plane]] = Graph(graph, arrays).run
        if gpu:
            from napari_wheresee.cells.on_gpu import TorchFinder

            self._run = TorchFinder(arrays, gpu).run

    def maps(self, pixels: RGB, glass: Colour) -> Maps:
        """Run the network on pixels whose sides are multiples of its deepest stride."""
        return self.maps_and_features(pixels, glass)[0]

    def maps_and_features(self, pixels: RGB, glass: Colour) -> tuple[Maps, list[Plane]]:
        """Return the maps, and the stacks of feature planes that `features_at` reads."""
        stains = finder_input(pixels, glass)[None]
        nuclei, tumour, *features = (each[0] for each in self._run(stains))
        return Maps(nuclei[0], nuclei[1], tumour[0]), features


def features_at(found: Found, features: list[Plane]) -> Plane:
    """Return the features at each nucleus, as cells × features."""
    columns = []
    for stack, stride in zip(features, (TUMOUR_STRIDE, 2 * TUMOUR_STRIDE), strict=True):
        x, y = (_scale_to_stride(each[:, None], stride) for each in (found.x, found.y))
        columns += [interpolate(plane, x, y) for plane in stack]
    return np.hstack(columns)


def nuclei_in(maps: Maps, least: float = _LEAST_PEAK) -> Found:
    centres = maps.centres
    lowest = logit(min(least, _FAINTEST_PEAK))
    peaks = (centres >= cv2.dilate(centres, _PEAK_WINDOW)) & (centres > lowest)
    rows, columns = np.divmod(np.flatnonzero(peaks), centres.shape[1])
    x, y = ((np.stack([columns, rows]) + 0.5) * NUCLEUS_STRIDE - 0.5).astype(np.float32)
    certainty = expit(centres[rows, columns])
    tumour = expit(interpolate(maps.tumour, x[:, None], y[:, None], TUMOUR_STRIDE)[:, 0])
    plain = cv2.dilate((centres > logit(_PLAIN_PEAK)).view(np.uint8), _SURROUNDINGS)[rows, columns]
    kept = np.flatnonzero((certainty > least) | ((tumour > _SURE_TUMOUR) & (plain == 0)))
    kept = kept[_highest_of_each_nucleus(x[kept], y[kept], certainty[kept], centres)]
    return Found(x[kept], y[kept], certainty[kept], tumour[kept])


def _highest_of_each_nucleus(
    x: Plane, y: Plane, certainty: Plane, centres: Plane
) -> NDArray[np.bool_]:
    """Return which peaks to keep, since the broad top of a large nucleus has several."""
    first, second = (
        KDTree(np.column_stack([x, y])).query_pairs(_WIDEST_PEAK, output_type="ndarray").T
    )
    lower = np.where(certainty[first] < certainty[second], first, second)
    across, down = (
        each[first, None] + (each[second] - each[first])[:, None] * _BETWEEN for each in (x, y)
    )
    valley = expit(interpolate(centres, across, down, NUCLEUS_STRIDE).min(axis=1))
    return np.bincount(lower[valley > _VALLEY * certainty[lower]], minlength=len(x)) == 0


def interpolate(plane: np.ndarray, x: Plane, y: Plane, stride: int = 1) -> np.ndarray:
    """Read a plane at a table of positions, which are in the pixels of the network's input."""
    if stride > 1:
        x, y = _scale_to_stride(x, stride), _scale_to_stride(y, stride)
    values = np.empty(x.shape, plane.dtype)
    # OpenCV takes no more rows than this at once.
    for start in range(0, len(x), step := 2**15 - 2):
        rows = slice(start, start + step)
        cv2.remap(plane, x[rows], y[rows], cv2.INTER_LINEAR, values[rows], cv2.BORDER_REPLICATE)
    return values


def _scale_to_stride(places: Plane, stride: int) -> Plane:
    half = np.float32(0.5)
    return np.asarray((places + half) / stride - half, np.float32)
