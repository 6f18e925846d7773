"""Where a tile's cells lie: how crowded, and how near an edge. Lengths are µm."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_wheresee.cells.groups import Mask

# So many other cells in a square of this side lie about as close as lymphocytes do.
_CROWD, _CROWD_SIDE = 8, 26
# Glass lies this far from any nucleus, and is beyond the section if a disc of this radius fits.
_FROM_NUCLEI, _OPEN_GLASS, _NEAR_EDGE = 14, 45, 35


class Layout(NamedTuple):
    """Which cells lie at an edge of the section and which are crowded, as a flag for each."""

    # Only tumour cells can be at an edge, and only the others crowded.
    at_edge: Mask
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
        """Return the sum in each pixel of `cells`, which has a flag or a weight for each cell."""
        sums = np.bincount(self.rows * self.side + self.columns, cells, self.side**2)
        return sums.reshape(self.side, -1).astype(np.float32)

    def around(self, cells: np.ndarray, side: float) -> NDArray[np.float32]:
        """Return for each cell the sum of the flags or weights in a square around it."""
        size = (round(side / self.mpp) | 1,) * 2
        sums = cv2.boxFilter(
            self.counts(cells), -1, size, None, (-1, -1), False, cv2.BORDER_CONSTANT
        )
        return self.at_cells(sums)

    def distance(self, to: Mask) -> NDArray[np.float32]:
        far = cv2.distanceTransform((~to).view(np.uint8), cv2.DIST_L2, 3)
        return np.asarray(far.clip(0, self.side) * self.mpp, np.float32)


def layout_of(grid: Grid, tumour: Mask, tissue: Mask, inside: Mask) -> Layout:
    """Flag the cells. `inside` is where the grid lies on slide that no region leaves out."""
    from_cells = grid.distance(grid.counts(np.ones_like(tumour)) > 0)
    glass = ~tissue & (from_cells > _FROM_NUCLEI) & inside
    beyond = grid.distance(grid.distance(~glass) > _OPEN_GLASS) <= _OPEN_GLASS
    return Layout(
        tumour & (grid.at_cells(grid.distance(beyond)) < _NEAR_EDGE),
        ~tumour & (grid.around(~tumour, _CROWD_SIDE) >= _CROWD),
    )
