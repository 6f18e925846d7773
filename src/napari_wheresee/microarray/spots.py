"""Round spots of tissue of one size, in a coarse picture of where the tissue is."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from napari_wheresee.slides import Slide
from napari_wheresee.tissue.grid import Fit, Grid
from napari_wheresee.tissue.marks import marks_in
from napari_wheresee.tissue.mask import tissue_mask
from napari_wheresee.tissue.pieces import TISSUE_DARKNESS
from napari_wheresee.tissue.stains import darkness, optical_density
from napari_wheresee.tissue.survey import evenly_lit, survey

Mask = NDArray[np.uint8]
# µm in a pixel of the picture, and how many times as fine the slide is read for it.
MICRONS, _FINER = 24, 6
_BLOCK = 128
# µm. Needles run from 0.6 to 5 mm across, and tissue shrinks.
_SMALLEST_RADIUS, _LARGEST_RADIUS = 100, 3000
# In pixels: the cracks that are closed, and the holes that are filled, to judge a core's size.
_CRACK, _HOLE = 3, 60
_PALE_GAP = 15
# Of the fullest spots. A thinner one is found from the grid, and has no say in it.
_LEAST_FULLNESS = 0.3
# In radii.
_APART, _TOO_THICK, _SEVERAL = 1.6, 1.8, 1.35
# In radii. A piece so thin and long is a hair, a bubble's rim or the edge of a cover glass.
_THIN, _LONG = 0.75, 6
# How full a whole core is, against the usual one, and how much tissue may lie around it.
_WHOLE, _MOST_AROUND = 0.7, 0.45


class Spots(NamedTuple):
    # Their x and y, in pixels of the picture.
    centres: NDArray[np.float64]
    # For each: whether it is a full disc with glass around it, as no dust or bubble is.
    are_whole: NDArray[np.bool_]
    radius: float
    # Without any piece that is too large for a core.
    tissue: Mask


def tissue_of(slide: Slide) -> Mask:
    """Return a coarse mask of the slide's tissue, which starts at the slide's corner."""
    assert slide.pixel_size is not None
    across, down = (round(_BLOCK * MICRONS / size) for size in slide.pixel_size)
    columns, rows = -(-slide.width // across), -(-slide.height // down)
    whole = slide.bounds._replace(width=columns * across, height=rows * down)
    glass, side = survey(slide).glass, _BLOCK * _FINER

    def block(pixels: NDArray[np.uint8]) -> np.ndarray:
        density = optical_density(pixels, glass)
        planes = (
            np.dstack([tissue_mask(density), darkness(density)]) * ~marks_in(density)[..., None]
        )
        return cv2.resize(planes, (_BLOCK, _BLOCK), interpolation=cv2.INTER_AREA)

    blocks = [
        [block(evenly_lit(slide).read_despite_damage(box, (side, side))) for box in row]
        for row in Grid.over(whole, across, down, Fit.COVER).rows
    ]
    textured, dark = np.moveaxis(np.vstack([*map(np.hstack, blocks)]), 2, 0)
    found = (textured > 0.5).view(np.uint8)
    # Pale muscle has little texture, but between textured parts it is not glass.
    around = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (_PALE_GAP, _PALE_GAP))
    between = cv2.morphologyEx(found, cv2.MORPH_CLOSE, around) > 0
    beside = (cv2.dilate(found, around) > 0) & ~between
    haze = np.percentile(dark[beside], 90) if beside.any() else 0
    found |= between & (dark > haze + TISSUE_DARKNESS)
    # Dust and the edge of a cover glass are thinner than this.
    found = cv2.morphologyEx(found, cv2.MORPH_OPEN, np.ones((3, 3), "u1"))
    return np.asarray(found, np.uint8)


def spots_in(tissue: Mask) -> Spots | None:
    solid = _fill_gaps(tissue)
    pieces, count = ndimage.label(solid)
    depth = depth_of(solid)
    radius = _usual_radius(pieces, depth) if count else 0
    if not _SMALLEST_RADIUS <= radius * MICRONS <= _LARGEST_RADIUS:
        return None
    depths = np.array(ndimage.maximum(depth, pieces, range(1, count + 1)))
    lengths = [max(each.stop - each.start for each in box) for box in ndimage.find_objects(pieces)]
    is_line = (depths < _THIN * radius) & (np.array(lengths) > _LONG * radius)
    is_kept = np.append(False, depths <= _TOO_THICK * radius)[pieces]
    tissue, solid = tissue * is_kept, solid * is_kept * ~np.append(False, is_line)[pieces]
    # A disc fits better with glass around it, which keeps it off the join of two cores that touch.
    fullness, wider = mean_within(solid, radius), mean_within(solid, 1.3 * radius)
    fit = mean_within(solid, 0.8 * radius) + fullness - 0.7 * wider
    fit = cv2.GaussianBlur(fit, (0, 0), radius / 6)
    least, centres = _LEAST_FULLNESS * fullness.max(), []
    fit[fullness < least] = 0
    unclaimed, inner = solid.copy(), round(0.7 * radius)
    while (peak := cv2.minMaxLoc(fit))[1] > least / 2:
        x, y = peak[3]
        # The gap between four cores has tissue all around, but none of its own.
        own = unclaimed[max(0, y - inner) : y + inner + 1, max(0, x - inner) : x + inner + 1]
        if is_core := own.mean() > least:
            centres.append((x, y))
            cv2.circle(unclaimed, (x, y), round(1.15 * radius), 0, -1)
        cv2.circle(fit, (x, y), round(_APART * radius if is_core else radius / 3), 0, -1)
    if not centres:
        return None
    full, wide = (each[tuple(np.transpose(centres)[::-1])] for each in (fullness, wider))
    around = (1.3**2 * wide - full) / (1.3**2 - 1)
    are_whole = (full > _WHOLE * np.median(full)) & (around < _MOST_AROUND)
    return Spots(np.array(centres, float), are_whole, radius, tissue)


def depth_of(solid: Mask) -> np.ndarray:
    return cv2.distanceTransform(np.pad(solid, 1), cv2.DIST_L2, 5)[1:-1, 1:-1]


def _fill_gaps(tissue: Mask) -> Mask:
    closed = cv2.morphologyEx(tissue, cv2.MORPH_CLOSE, np.ones((_CRACK, _CRACK), np.uint8))
    holes, _ = ndimage.label(closed == 0)
    return np.asarray(closed | (np.bincount(holes.ravel()) < _HOLE)[holes], np.uint8)


def _usual_radius(pieces: np.ndarray, depth: np.ndarray) -> float:
    """Return the cores' usual radius: by a piece's outline, or its depth if it is several cores."""
    radii = []
    for number, where in enumerate(ndimage.find_objects(pieces), 1):
        inside = pieces[where] == number
        hull, depths = cv2.convexHull(cv2.findNonZero(inside.view(np.uint8))), depth[where] * inside
        outer, deepest = np.sqrt(cv2.contourArea(hull) / np.pi), depths.max()
        if outer < _SEVERAL * deepest or outer < _SMALLEST_RADIUS / MICRONS:
            radii.append(outer)
        else:
            peaks = depths == ndimage.maximum_filter(depths, int(deepest) | 1)
            # A straight edge is one long ridge, and no row of many small cores.
            ridges, count = ndimage.label(peaks & (depths > deepest / 2), np.ones((3, 3)))
            radii += list(ndimage.maximum(depths, ridges, range(1, count + 1)))
    ranked = np.sort(radii)
    # By radius, so that neither crumbs nor one large control outweigh the cores.
    weights = ranked * (ranked * MICRONS >= _SMALLEST_RADIUS)
    return float(ranked[np.searchsorted(weights.cumsum(), 0.6 * weights.sum())])


def mean_within(mask: Mask, radius: float) -> NDArray[np.float32]:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(radius) + 1,) * 2)
    weights = disc.astype(np.float32) / disc.sum()
    mean = cv2.filter2D(mask.astype(np.float32), -1, weights, borderType=cv2.BORDER_CONSTANT)
    return np.asarray(mean, np.float32)
