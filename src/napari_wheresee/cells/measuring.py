"""Each cell's stain, measured along rays from its nucleus. Lengths are pixels of about 0.5 µm."""

from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial import KDTree

from napari_wheresee.cells.finding import NUCLEUS_STRIDE, Found, Maps, interpolate
from napari_wheresee.cells.inputs import Plane
from napari_wheresee.cells.ridges import UNIT, Stain
from napari_wheresee.cells.table import ARC_STEP, RAYS, Cells, no_cells
from napari_wheresee.slides.lattice import Window

_NEIGHBOURS = 6
_RADII = np.arange(3, 29, dtype=np.float32)
# A membrane may lie nearer to the neighbour's nucleus than to its own.
_PAST_THE_MIDDLE = 1.6
# A line must stand this far above its sides: in density, and as a share of its own.
LEAST_RIDGE, _LEAST_RIDGE_SHARE = 0.035, 0.15
# Brown cytoplasm is uneven, but its streaks are not twice as dark as all around them.
_DARKEST_SIDES = 0.5
# Brown in the nuclei around a cell is a haze. A membrane is at least so many times as dark.
_OVER_HAZE = 1.5
# Parts of a membrane far paler than the rest are gaps in it.
_GAP = 0.3
_BARE_GLASS, _BEYOND = 0.02, np.array([5, 9, 13], np.float32)
# The fewest nuclei that tell their size, as many as are needed, and the steps along their rays.
_SIZED, _OUTWARDS = (20, 100), np.arange(0.75, 30, 1.5, dtype=np.float32)
_SIDE = 8
_ACROSS_LINE = np.arange(-_SIDE, _SIDE + 1, dtype=np.float32)
# The width at half height, in µm, of a typical line as a scan at 20× shows it.
_TYPICAL_WIDTH = 1.3
# A measured width grows by this power of the blurring, in images that were coarsened on purpose.
_WIDENING = 0.5

_OF_MEMBRANE = ("darkness", "width", "completeness", "arcs")
_ANGLES = np.arange(RAYS) * 2 * np.pi / RAYS
_DIRECTIONS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)]).astype(np.float32)


class Rays(NamedTuple):
    x: Plane
    y: Plane

    def read(self, plane: np.ndarray, radii: Plane, stride: int = 1) -> np.ndarray:
        """Read a plane along the rays, at `radii` that broadcast to cells × rays × steps."""
        x, y = (
            start[:, None, None] + direction[:, None] * radii
            for start, direction in zip(self, _DIRECTIONS, strict=True)
        )
        flat = (len(x), x.shape[1] * x.shape[2])
        return interpolate(plane, x.reshape(flat), y.reshape(flat), stride).reshape(x.shape)


def measure_membranes(found: Found, maps: Maps, stain: Stain, window: Window) -> Cells:
    cells, rays = no_cells(len(found.x)), Rays(found.x, found.y)
    if not len(cells):
        return cells
    cells["x"], cells["y"] = window.on_slide(found.x, found.y)
    places = np.column_stack([found.x, found.y])
    _, nearest = KDTree(places).query(places, range(1, _NEIGHBOURS + 2))
    borders = _borders(places, nearest[:, 1:])
    cells["nucleus"] = rays.read(stain.dab, np.array([1.5], np.float32)).mean(axis=(1, 2)) / UNIT
    between = np.minimum(borders, 16)[..., None] * np.array([0.6, 0.8], np.float32)
    outside = 1e-3 + (rays.read(maps.nuclei, between, NUCLEUS_STRIDE) < 0)
    brown = rays.read(stain.dab, between)
    cells["cytoplasm"] = np.average(brown, axis=(1, 2), weights=outside) / UNIT
    # Most cells of most slides have no line near them, and need no rays.
    lined = cv2.threshold(
        stain.ridge, LEAST_RIDGE * UNIT / _blurring(window), 255, cv2.THRESH_BINARY
    )[1]
    crowding = cv2.blur(cv2.resize(lined, None, None, 1 / 8, 1 / 8, cv2.INTER_AREA), (5, 5))
    near = interpolate(crowding, found.x[:, None], found.y[:, None], 8)[:, 0] > 0
    if near.any():
        reach = _PAST_THE_MIDDLE * borders[near]
        membranes = _membranes(Rays(found.x[near], found.y[near]), reach, stain, window)
        haze = np.median(np.append(cells["nucleus"], 0)[nearest[near]], axis=1)
        plain = membranes[0] > _OVER_HAZE * haze
        for name, values in zip(_OF_MEMBRANE, membranes, strict=True):
            cells[name][np.flatnonzero(near)[plain]] = values[plain]
    return cells


def large_nucleus_width(found: Found, maps: Maps) -> float:
    """Return the width that a seventh of the sure nuclei pass, or 0 if few are sure. The finder
    outlines unsure ones too small."""
    sure = np.flatnonzero(found.certainty > 0.5)
    if len(sure) < _SIZED[0]:
        return 0
    some = sure[:: 1 + len(sure) // _SIZED[1]]
    inside = Rays(found.x[some], found.y[some]).read(maps.nuclei, _OUTWARDS, NUCLEUS_STRIDE) > 0
    # Of opposite rays, the shorter: the other may run on into a neighbour.
    radii = np.minimum.accumulate(inside, axis=2).sum(axis=2).reshape(-1, 2, RAYS // 2).min(axis=1)
    return float(np.percentile(2 * np.diff(_OUTWARDS)[0] * radii.mean(axis=1), 85))


def _borders(places: Plane, nearest: np.ndarray) -> Plane:
    """Return, along each ray, how far it is until another nucleus is the nearer one."""
    far_away = np.full((1, 2), 1e6, np.float32)
    towards = np.vstack([places, far_away])[nearest] - places[:, None]
    closeness = (2 * towards / np.square(towards).sum(axis=2, keepdims=True)) @ _DIRECTIONS
    return np.asarray(1 / closeness.max(axis=1).clip(1e-3), np.float32)


def _blurring(window: Window) -> float:
    """Return by how much the file's own pixels have spread a thin line, and so paled it."""
    return float(np.sqrt(1 + 1.4 * max(window.source_mpp**2 - 0.25, 0) / _TYPICAL_WIDTH**2))


def _membranes(rays: Rays, reach: Plane, stain: Stain, window: Window) -> tuple[Plane, ...]:
    profiles = rays.read(stain.ridge, _RADII) * (reach[..., None] >= _RADII)
    steps = profiles.argmax(axis=2)[..., None]
    radii, seen = _RADII[steps], np.take_along_axis(profiles, steps, 2)[..., 0] / np.float32(UNIT)
    across = rays.read(stain.dab, radii + _ACROSS_LINE) / np.float32(UNIT)
    peak, base, spread = _line_in(across, seen)
    blurring = _blurring(window)
    ridge, darkness = seen * blurring, base + (peak - base) * blurring
    stained = ridge >= np.maximum(LEAST_RIDGE, _LEAST_RIDGE_SHARE * darkness)
    stained &= darkness >= _GAP * _median(darkness, stained)[:, None]
    stained &= (_median(base / (darkness + 1e-3), stained) <= _DARKEST_SIDES)[:, None]
    # A line along the tissue's edge, or a lumen's, counts only if the cell's other sides have one.
    beyond = [rays.read(stain.tissue, radii + by)[..., 0] for by in _BEYOND]
    at_edge = np.maximum.reduce(beyond) < _BARE_GLASS * UNIT
    inner = (stained & ~at_edge).sum(axis=1) >= 0.4 * (~at_edge).sum(axis=1)
    stained &= ~at_edge | inner[:, None]
    # A single ray without a line has met a corner, and a single one with a line has met noise.
    beside = np.roll(stained, 1, axis=1).astype(np.uint8) + np.roll(stained, -1, axis=1)
    closed = beside + stained >= 2
    completeness = closed.mean(axis=1)
    distances = radii[..., 0] * (window.mpp / ARC_STEP)
    between = (np.roll(distances, 1, axis=1) + np.roll(distances, -1, axis=1)) / 2
    stained &= (completeness > 0)[:, None]
    return (
        _median(darkness, stained),
        _median(spread, stained) * window.mpp / blurring**_WIDENING,
        completeness,
        np.rint(closed * np.where(stained, distances, between)),
    )


def _line_in(across: Plane, ridge: Plane) -> tuple[Plane, Plane, Plane]:
    """Return, from profiles across a line, its density, that of its darker side, and its width at
    half its density."""
    steps = np.moveaxis(across, 2, 0).copy()
    peak = steps[_SIDE - 1 : _SIDE + 2].max(axis=0)
    # Falling only, so that the next line along is not taken for part of this one.
    for side in (steps[_SIDE - 1 :: -1], steps[_SIDE + 1 :]):
        for nearer, further in pairwise(side):
            np.minimum(nearer, further, out=further)
    base = np.maximum(steps[0], steps[-1]).clip(max=peak - ridge)
    # A soft step at half the height gives fractions of a pixel.
    return peak, base, (steps * (2.5 / (peak + 1e-3)) - 0.75).clip(0, 1).sum(axis=0)


def _median(values: Plane, among: np.ndarray) -> Plane:
    """Return each row's median of the values that are set in `among`, or 0 if none is."""
    ranked, count = np.sort(np.where(among, values, 0), axis=1), among.sum(axis=1)
    return np.asarray(ranked[np.arange(len(ranked)), -1 - count // 2], np.float32)
