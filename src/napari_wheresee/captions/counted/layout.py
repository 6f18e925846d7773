"""How a tile's cells lie: in what pattern, how crowded, and how near an edge. Lengths are µm."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_wheresee.cells.groups import Mask
from napari_wheresee.tissue.mask import tissue_mask
from napari_wheresee.tissue.stains import Density, darkness

# A tumour's body reaches so far from its nuclei, and gaps of twice `_BRIDGED` are closed.
_BODY, _BRIDGED = 7, 7
# In a sheet, tumour covers this share of a square of this side.
_SHEET_COVER, _SHEET_SIDE = 0.82, 110
_SMALL_GROUP = 6
# A lumen is nearly as clear as glass, both in density and beside the tumour's.
_CLEAR, _CLEARER, _LUMEN_RADIUS = 0.025, 0.4, 5.5
# Tumour makes most of its wall. Pale stroma can be as clear, but it has cells of its own.
_WALL, _WALLED, _FEWEST_LINING, _MOST_OTHERS = 18, 0.6, 10, 0.12
_BESIDE_LUMEN = 30
# So many other cells in a square of this side lie about as close as lymphocytes do.
_CROWD, _CROWD_SIDE = 8, 26
# Glass counts as beyond the section if a disc of this radius fits in it.
_OPEN_GLASS, _NEAR_EDGE = 45, 35


class Layout(NamedTuple):
    """One flag for each cell."""

    beside_lumen: Mask
    deep: Mask
    scattered: Mask
    at_edge: Mask
    # The only one that is of cells other than the tumour's.
    crowded: Mask


class Grid:
    """Cells on the pixels of a tile's overview, which are `mpp` wide."""

    def __init__(
        self, x: NDArray[np.floating], y: NDArray[np.floating], side: int, mpp: float
    ) -> None:
        self.rows, self.columns = (each.astype(int).clip(0, side - 1) for each in (y, x))
        self.side, self.mpp = side, mpp

    def at_cells(self, plane: np.ndarray) -> np.ndarray:
        return np.asarray(plane[self.rows, self.columns])

    def counts(self, cells: np.ndarray) -> NDArray[np.float32]:
        """`cells` has a flag or a weight for each."""
        sums = np.bincount(self.rows * self.side + self.columns, cells, self.side**2)
        return sums.reshape(self.side, -1).astype(np.float32)

    def around(self, cells: np.ndarray, side: float) -> NDArray[np.float32]:
        """For each cell, the sum of the flags or weights in a square around it."""
        size = (round(side / self.mpp) | 1,) * 2
        sums = cv2.boxFilter(
            self.counts(cells), -1, size, None, (-1, -1), False, cv2.BORDER_CONSTANT
        )
        return self.at_cells(sums)

    def distance(self, to: Mask) -> NDArray[np.float32]:
        far = cv2.distanceTransform((~to).view(np.uint8), cv2.DIST_L2, 3)
        return np.asarray(far.clip(0, self.side) * self.mpp, np.float32)


def layout_of(grid: Grid, tumour: Mask, overview: Density, inside: Mask) -> Layout:
    """`inside` is where the overview shows the slide, and not what a region leaves out."""
    from_tumour = grid.distance(grid.counts(tumour) > 0)
    from_cells = grid.distance(grid.counts(np.ones_like(tumour)) > 0)
    body = grid.distance(from_tumour > _BODY + _BRIDGED) > _BRIDGED
    grey = darkness(overview)
    typical = np.median(grey[body]) if body.any() else 0
    clear = (grey < min(_CLEARER * typical, _CLEAR)) & inside
    _, groups = cv2.connectedComponents(body.view(np.uint8))
    own = grid.at_cells(groups)
    glass = ~tissue_mask(overview) & (from_cells > 2 * _BODY) & inside
    beyond = grid.distance(grid.distance(~glass) > _OPEN_GLASS) <= _OPEN_GLASS
    lumina = _lumina(grid, clear & ~_leading_out(clear, beyond, inside), body, tumour)
    square = (round(_SHEET_SIDE / grid.mpp),) * 2
    covered, seen = (
        cv2.blur(each.astype(np.float32), square) for each in (body & inside & ~clear, inside)
    )
    return Layout(
        tumour & (grid.at_cells(grid.distance(lumina)) < _BESIDE_LUMEN),
        tumour & (grid.at_cells(covered) > _SHEET_COVER * grid.at_cells(seen)),
        tumour & (np.bincount(own, tumour)[own] < _SMALL_GROUP),
        tumour & (grid.at_cells(grid.distance(beyond)) < _NEAR_EDGE),
        ~tumour & (grid.around(~tumour, _CROWD_SIDE) >= _CROWD),
    )


def _leading_out(clear: Mask, open_glass: Mask, inside: Mask) -> Mask:
    """The glass around a section, with its bays and tears. Tumour may line it like a lumen."""
    _, spaces = cv2.connectedComponents((clear | open_glass).view(np.uint8))
    outside = np.pad(~inside, 1, constant_values=True).view(np.uint8)
    border = cv2.dilate(outside, np.ones((3, 3)))[1:-1, 1:-1] > 0
    return np.isin(spaces, np.intersect1d(spaces[open_glass], spaces[border]))


def _lumina(grid: Grid, clear: Mask, body: Mask, tumour: Mask) -> Mask:
    wide = grid.distance(~clear) > _LUMEN_RADIUS
    far, nearest = cv2.distanceTransformWithLabels((~wide).view(np.uint8), cv2.DIST_L2, 3)
    far *= grid.mpp

    def of_each(where: Mask, weights: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(
            nearest[where], weights if weights is None else weights[where], nearest.max() + 1
        )

    wall, near = np.abs(far - _WALL) < grid.mpp, far < _WALL + _BODY
    lining, others = (of_each(near, grid.counts(each)) for each in (tumour, ~tumour))
    walled = of_each(wall & body) > _WALLED * of_each(wall)
    return wide & (walled & (lining >= _FEWEST_LINING) & (others <= _MOST_OTHERS * lining))[nearest]
