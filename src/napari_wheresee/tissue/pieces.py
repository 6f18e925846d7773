"""Which piece of tissue each place belongs to, seen at about 7 µm per pixel."""

import cv2
import numpy as np
from numpy.typing import NDArray

PIXEL_MICRONS = 7.4
# The palest stroma is darker than this, and most streaks on the glass are not.
TISSUE_DARKNESS = 0.008

# Anything smaller is a crumb of its nearest neighbour.
_LEAST_MM2 = 0.04
# Fat and lumina belong to the piece around them. What a pen's ring encloses does not.
_LARGEST_HOLE_MM2 = 0.2
# µm of glass that lie at least between a control and the patient's tissue.
_ISLAND_GAP = 200
# Anything smaller is dust, and joins no two islands.
_LEAST_ISLAND_MM2 = 0.005
ISLAND_STEP = 4


def numbered_pieces(tissue: NDArray[np.bool_]) -> NDArray[np.int32]:
    """Number the pieces from 1, with 0 for glass and crumbs. Gaps under about 30 µm are closed."""
    window = np.ones((3, 3), np.uint8)
    closed = cv2.morphologyEx(tissue.view(np.uint8), cv2.MORPH_CLOSE, window)
    _, holes, extents, _ = cv2.connectedComponentsWithStats(1 - closed, connectivity=4)
    corners, sizes = extents[:, :2], extents[:, 2:4]
    enclosed = ((corners > 0) & (corners + sizes < tissue.shape[::-1])).all(axis=1)
    closed[np.take(enclosed & (_mm2(extents) < _LARGEST_HOLE_MM2), holes.astype(int))] = 1
    # A speck of dust between two cores must not join them.
    bodies = cv2.morphologyEx(closed, cv2.MORPH_OPEN, window)
    _, numbers, extents, _ = cv2.connectedComponentsWithStats(bodies)
    large = _mm2(extents) >= _LEAST_MM2
    large[0] = False
    return np.asarray((large.cumsum(dtype=np.int32) * large)[numbers], np.int32)


def find_islands(tissue: NDArray[np.bool_]) -> NDArray[np.int32]:
    """Number the groups of tissue that lie close together, at every `ISLAND_STEP`th pixel."""
    window, microns = (ISLAND_STEP, ISLAND_STEP), PIXEL_MICRONS * ISLAND_STEP
    covered = cv2.boxFilter(tissue.view(np.uint8), -1, window, normalize=False)
    bodies = covered[::ISLAND_STEP, ::ISLAND_STEP] > ISLAND_STEP
    _, labels, extents, _ = cv2.connectedComponentsWithStats(bodies.view(np.uint8))
    bodies &= np.take(_mm2(extents) * ISLAND_STEP**2 >= _LEAST_ISLAND_MM2, labels.astype(int))
    side = round(_ISLAND_GAP / microns)
    grown = cv2.dilate(bodies.view(np.uint8), np.ones((side, side), np.uint8))
    return np.asarray(cv2.connectedComponents(grown)[1], np.int32)


def _mm2(extents: np.ndarray) -> np.ndarray:
    return extents[:, cv2.CC_STAT_AREA] * (PIXEL_MICRONS / 1000) ** 2


def nearest_piece(numbers: NDArray[np.int32]) -> NDArray[np.int32]:
    """Give glass and crumbs the number of the nearest piece, if there is any."""
    _, nearest = cv2.distanceTransformWithLabels(
        (numbers == 0).view(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    return np.asarray(np.append(0, numbers[numbers > 0])[nearest], np.int32)
