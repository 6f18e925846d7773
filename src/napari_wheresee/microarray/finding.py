"""A slide's cores and their grid, with whatever makes that doubtful."""

from collections.abc import Iterator

import cv2
import numpy as np
from scipy.spatial import KDTree

from napari_wheresee.common.errors import join_names
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.microarray.cores import Core, Microarray
from napari_wheresee.microarray.lattice import Lattice, Points, lattice_of
from napari_wheresee.microarray.names import MOST_LINES, row_name
from napari_wheresee.microarray.pruning import prune_spots, real_lines
from napari_wheresee.microarray.sectors import steps_of
from napari_wheresee.microarray.spots import MICRONS, Mask, Spots, depth_of, spots_in, tissue_of
from napari_wheresee.slides import Slide

# In radii: how far from its centre tissue is still a core's.
_REACH = 1.45
# In pixels of the picture, for pale tissue at the rim.
_MARGIN = 3
# The share of a full core under which it is missing.
_LEAST_TISSUE = 0.02
_MOST_MISFIT, _MOST_DEGREES, _MOST_MISSING = 0.35, 20, 0.55
# In radii.
_AS_THICK_AS_A_CORE = 0.75
# A line of more cores than this is not lost as a whole.
_SHORT_LINE = 4
_DOUBTFUL = "The grid is doubtful"


def find_cores(slide: Slide) -> Microarray | None:
    assert slide.pixel_size is not None
    return cores_in(tissue_of(slide), np.divide(MICRONS, slide.pixel_size))


def cores_in(tissue: Mask, scale: Points) -> Microarray | None:
    """Return the cores in `tissue`, a pixel of which has the level-0 width and height `scale`."""
    if (spots := spots_in(tissue)) is None or len(spots.centres) > MOST_LINES**2 // 4:
        return None
    lattice = prune_spots(lattice_of(spots.centres, 2 * spots.radius), spots)
    columns, rows = (lattice.places.max(axis=0) + 1).tolist()
    if max(rows, columns) > MOST_LINES:
        return None
    across, down = real_lines(lattice, spots)
    places = [*np.ndindex(len(down), len(across))]
    centres = np.array([lattice.point_of((across[column], down[row])) for row, column in places])
    full, cores, left_out = np.pi * spots.radius**2, list[Core](), tissue.copy()
    by_core = _tissue_by_core(spots, centres)
    touching = _find_touching(by_core, tissue.shape)
    for place, centre, own in zip(places, centres, by_core, strict=True):
        # Dirt at the rim of an empty place does not fill it.
        is_inner = np.hypot(*(own - centre).T) < 0.85 * spots.radius
        radius, is_missing = spots.radius, is_inner.sum() < _LEAST_TISSUE * full
        if not is_missing:
            middle, around = cv2.minEnclosingCircle(own.astype(np.float32))
            centre, radius = np.array(middle), max(radius, around)
            left_out[tuple(own[:, ::-1].T)] = 0
        size = 2 * (radius + _MARGIN) * scale
        box = Box.around(*((centre + 0.5) * scale).tolist(), *size.tolist())
        number = len(cores) + 1
        cores.append(Core(number, box, (place[0], place[1]), bool(is_missing), number in touching))
    causes = [*_doubts(Microarray.of(cores), lattice, scale)]
    for axis, lines in enumerate((across, down)):
        for at in np.flatnonzero(~np.isin(lines, lattice.places[:, axis])).tolist():
            line = f"row {row_name(at)}" if axis else f"column {at + 1}"
            causes.append(f"{line} holds only remnants, and may be a gap that should not count")
    x, y = spots.centres[spots.are_whole].astype(int).T
    if left_out[y, x].any() or depth_of(left_out).max() > _AS_THICK_AS_A_CORE * spots.radius:
        causes.append("a piece as large as a core lies outside it, and is not scored")
    return Microarray.of(cores, (f"{_DOUBTFUL}: {cause}." for cause in causes))


def _tissue_by_core(spots: Spots, centres: Points) -> list[Points]:
    pixels = np.argwhere(spots.tissue)[:, ::-1]
    _, owners = KDTree(centres).query(pixels, distance_upper_bound=_REACH * spots.radius)
    # The rim of one core must not be given to its neighbour, least of all to a missing one.
    pieces = cv2.connectedComponents(spots.tissue)[1][spots.tissue > 0].astype(np.int64)
    _, pairs, sizes = np.unique(
        pieces * (len(centres) + 1) + owners, return_inverse=True, return_counts=True
    )
    is_rim = sizes[pairs] < np.minimum(0.15 * np.bincount(pieces)[pieces], 0.5 * spots.radius**2)
    is_rim |= owners == len(centres)
    if is_rim.any() and not is_rim.all():
        reach = (_REACH - 1) * spots.radius
        _, nearest = KDTree(pixels[~is_rim]).query(pixels[is_rim], distance_upper_bound=reach)
        owners[is_rim] = np.append(owners[~is_rim], len(centres))[nearest]
    return [pixels[owners == index] for index in range(len(centres))]


def _find_touching(by_core: list[Points], shape: tuple[int, ...]) -> set[int]:
    """Return the numbers, from 1, of the cores whose tissue touches another's."""
    numbers = np.zeros(shape, np.float32)
    for number, own in enumerate(by_core, 1):
        numbers[tuple(own[:, ::-1].T)] = number
    highest = cv2.dilate(numbers, np.ones((3, 3), np.uint8))
    meet = (numbers > 0) & (highest != numbers)
    return {*numbers[meet].astype(int).tolist(), *highest[meet].astype(int).tolist()}


def _doubts(array: Microarray, lattice: Lattice, scale: Points) -> Iterator[str]:
    uneven = lattice.points[lattice.misfits > _MOST_MISFIT]
    if odd := [core.name for at in (uneven + 0.5) * scale if (core := array.core_at(*at))]:
        yield f"the spacing is uneven at {join_names(odd)}"
    if abs(lattice.degrees) > _MOST_DEGREES:
        yield f"it is turned by {abs(lattice.degrees):.0f}°"
    is_there = np.zeros(array.shape, bool)
    is_there[tuple(np.transpose([core.place for core in array.present]))] = True
    if (missing := 1 - is_there.mean()) > _MOST_MISSING:
        yield f"{missing:.0%} of its places are empty"
    rows = [f"row {row_name(row)}" for row in range(array.shape[0])]
    columns = [f"column {column + 1}" for column in range(array.shape[1])]
    for axis, (names, lines) in enumerate(((rows, is_there), (columns, is_there.T))):
        counts = lines.sum(axis=1)
        for step in steps_of(array, axis):
            if step.sideways > _MOST_MISFIT and step.pairs > 1:
                yield f"{names[step.after]} is out of line with {names[step.before]}"
            if abs(step.along - 2) < _MOST_MISFIT and lines.shape[1] <= _SHORT_LINE:
                yield f"the gap after {names[step.before]} is not counted, and may have held cores"
        for end in (0, -1) if counts.max() > 2 else ():
            if counts[end] == 1:
                yield f"{names[end]} has a single core, which may be a marker outside the grid"
