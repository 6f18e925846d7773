"""A section made ready for staining: its nuclei, and the outline of a cell around each."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial import KDTree
from scipy.special import expit

from napari_wheresee.cells.finding import (
    DEEPEST_STRIDE,
    NUCLEUS_STRIDE,
    CellFinder,
    Maps,
    nuclei_in,
)
from napari_wheresee.cells.inputs import Plane
from napari_wheresee.training.data.synthetic.swatch import depth, soften

from bundled_training.sections.section import WHITE, Label, Section


class Channel(IntEnum):
    """The first four are interpolated when a canvas is turned, and the rest are not."""

    COUNTERSTAIN = 0
    DAB = 1
    NUCLEUS = 2
    FROM_OUTLINE = 3
    CENTRE = 4
    # A random number for each cell that may get a membrane, and 0 elsewhere.
    CELL = 5
    LABEL = 6
    # How far the nuclei's labels are trusted.
    TRUST = 7


# What 255 stands for.
FULL_SCALE = np.array([2.5, 2.3, 1, 16, 1, 1, 255, 1], np.float32)

_FOUND_TRUST = 0.5
# Of 255.
_BARE_GLASS = 5
# Pixels from a marked centre within which a found one is taken for the same.
_SAME_NUCLEUS = 9
# DAB this dark cannot be taken out again: it leaves a false counterstain.
_INDELIBLE = 1.3


class Nuclei(NamedTuple):
    area: Plane
    x: Plane
    y: Plane
    certainty: Plane


def outlined_nuclei(numbered: NDArray[np.int32]) -> Nuclei:
    numbers = np.unique(numbered)[1:]
    y, x = np.array(ndimage.center_of_mass(numbered > 0, numbered, numbers), np.float32).T
    return Nuclei(soften(numbered > 0, 0.7), x, y, np.ones_like(x))


def found_nuclei(section: Section, finder: CellFinder) -> Nuclei:
    """By the mean of four views of a clean picture, which is more than any training tile shows."""
    height, width = section.labels.shape
    block = 4 * DEEPEST_STRIDE
    picture = np.pad(
        section.picture(), ((0, -height % block), (0, -width % block), (0, 0)), "reflect"
    )
    size = [side // NUCLEUS_STRIDE for side in picture.shape[1::-1]]
    # In the smaller views a large nucleus is less often taken for two.
    smaller = cv2.resize(picture, None, None, 0.75, 0.75, cv2.INTER_AREA)
    views = [
        [
            cv2.resize(np.flip(plane, axes), size)
            for plane in finder.maps(np.array(np.flip(view, axes), np.uint8), WHITE)
        ]
        for view, axes in ((picture, ()), (picture, (0, 1)), (smaller, (0,)), (smaller, (1,)))
    ]
    maps = Maps(*(np.mean(planes, axis=0) for planes in zip(*views, strict=True)))
    found = nuclei_in(maps, 0.15)
    inside = (found.x < width - 1) & (found.y < height - 1)
    area = cv2.resize(expit(maps.nuclei), None, fx=NUCLEUS_STRIDE, fy=NUCLEUS_STRIDE)
    certainty = ((found.certainty - 0.12) / 0.22).clip(0, 1)
    places = np.column_stack([found.x, found.y, certainty])[inside]
    if section.points is not None:
        apart, _ = KDTree(section.points).query(places[:, :2])
        marked = np.column_stack([section.points, np.ones(len(section.points))])
        marked = marked.clip(0, (width - 1, height - 1, 1))
        places = np.vstack([places[apart > _SAME_NUCLEUS], marked])
    return Nuclei(area[:height, :width], *places.T.astype(np.float32))


@dataclass(frozen=True)
class Canvas:
    case: str
    # Two arrays of four channels, since OpenCV is fast on four at a time.
    halves: tuple[NDArray[np.uint8], NDArray[np.uint8]]
    # Each nucleus's x, y and label.
    places: NDArray[np.int64]
    is_outlined: bool
    # The usual one, in pixels.
    nucleus_width: float
    # None for H&E, which has no DAB of its own.
    strength: float | None
    is_indelible: bool

    @classmethod
    def of(cls, section: Section, nuclei: Nuclei, rng: np.random.Generator) -> Self:
        x, y = (np.rint(each).astype(int) for each in (nuclei.x, nuclei.y))
        labels, outlined = section.labels[y, x], section.nuclei is not None
        sure = nuclei.certainty > 0.5
        stainable = labels != Label.OTHER if outlined else labels == Label.TUMOUR
        cells = _cells(nuclei.area > 0.5, x[sure], y[sure], stainable[sure], rng)
        edges = cv2.morphologyEx(cells.astype(np.float32), cv2.MORPH_GRADIENT, np.ones((2, 2)))
        shades = np.append(0, rng.uniform(0.01, 1, sure.sum()))[cells]
        points = np.zeros(cells.shape, np.float32)
        points[y, x] = nuclei.certainty
        dab = np.zeros_like(points) if section.dab is None else section.dab
        planes: tuple[np.ndarray, ...] = (
            *(section.counterstain, dab, nuclei.area, depth(edges == 0)),
            *(_bumps(points, nuclei.area), shades, section.labels),
            np.full_like(points, 1 if outlined else _FOUND_TRUST),
        )
        stored = [
            np.rint(plane.clip(0, scale) * (255 / scale)).astype(np.uint8)
            for plane, scale in zip(planes, FULL_SCALE, strict=True)
        ]
        return cls(
            section.case,
            (np.dstack(stored[:4]), np.dstack(stored[4:])),
            np.column_stack([x, y, labels]),
            outlined,
            float(2 * np.sqrt(nuclei.area.sum() / max(1, len(x)) / np.pi)),
            None if section.dab is None else section.strength,
            bool(np.percentile(dab, 99.9) > _INDELIBLE),
        )

    def area_of(self, label: Label) -> int:
        """In pixels, without bare glass."""
        stained = self.halves[0][..., :2].max(axis=2) > _BARE_GLASS
        return int(
            1 + np.count_nonzero(stained & (self.halves[1][..., Channel.LABEL - 4] == label))
        )

    def cut(self, x: float, y: float, size: int, turn: NDArray[np.float64]) -> NDArray[np.uint8]:
        """Channels × rows × columns around (x, y). `turn` leads from the cut to the canvas."""
        matrix = np.column_stack([turn, (x, y) - turn @ (size / 2, size / 2)])
        halves = [
            cv2.warpAffine(
                half, matrix, (size, size), None, how | cv2.WARP_INVERSE_MAP, cv2.BORDER_REFLECT
            )
            for half, how in zip(self.halves, (cv2.INTER_LINEAR, cv2.INTER_NEAREST), strict=True)
        ]
        return np.stack([plane for half in halves for plane in cv2.split(half)])


def _bumps(points: Plane, area: Plane) -> Plane:
    """A bump at each centre, wider in a large nucleus, whose centre is less exact."""
    narrow, wide = (soften(points, sigma) * 2 * np.pi * sigma**2 for sigma in (2.2, 3.8))
    large = (cv2.dilate(depth(area > 0.5), np.ones((7, 7))) / 4 - 1.25).clip(0, 1)
    return np.asarray(narrow + large * (wide - narrow), np.float32).clip(0, 1)


def _nearest(numbered: NDArray[np.int32]) -> tuple[Plane, NDArray[np.int32]]:
    """The distance to the nearest numbered pixel, and its number."""
    distance, index = cv2.distanceTransformWithLabels(
        (numbered == 0).view(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    return distance, np.append(0, numbered[numbered > 0]).astype(np.int32)[index]


def _cells(
    area: NDArray[np.bool_], x: NDArray, y: NDArray, stainable: NDArray, rng: np.random.Generator
) -> NDArray[np.int32]:
    """Each cell reaches out from its nucleus until it meets another, or for a few µm."""

    def noise(grain: int) -> Plane:
        coarse = rng.standard_normal([side // grain + 2 for side in area.shape], np.float32)
        return np.asarray(cv2.resize(coarse, area.shape[::-1], interpolation=cv2.INTER_CUBIC))

    seeds = np.zeros(area.shape, np.int32)
    seeds[y, x] = np.arange(len(x)) + 1
    distance, nearest = _nearest(seeds)
    distance, nearest = _nearest(nearest * ((area & (distance < 16)) | (distance < 3)))
    cells = nearest * np.append(False, stainable)[nearest]
    # Gaps within a nest are closed, while its rim stays near the nuclei.
    body = ((distance < (7 + 2 * noise(90)).clip(3)) & (cells > 0)).view(np.uint8)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (19, 19))
    cells *= cv2.morphologyEx(body, cv2.MORPH_CLOSE, disc)
    rows, columns = np.indices(area.shape, np.float32)
    across, down = columns + 0.9 * noise(7), rows + 0.9 * noise(7)
    return cv2.remap(cells.astype(np.float32), across, down, cv2.INTER_NEAREST).astype(np.int32)
