"""Where a cell's membrane was found to be stained, as lines to draw."""

import numpy as np
from numpy.typing import NDArray

from napari_wheresee.cells.table import ARC_STEP, RAYS

# µm. A mark on the line itself would hide it.
_OUTSIDE = 1.5
_SIDES = (np.arange(RAYS)[:, None] + [-0.5, 0.5]) * 2 * np.pi / RAYS
_DIRECTIONS = np.stack([np.cos(_SIDES), np.sin(_SIDES)], axis=2)
# µm by which neighbouring rays may differ and still have met one line.
_ONE_LINE = 3


def arcs_of(cell: np.void, pixel_size: tuple[float, float]) -> NDArray[np.float64]:
    """Return a line for each stained ray, as rays × two ends × level-0 (x, y)."""
    own = cell["arcs"] * ARC_STEP
    beside = np.stack([np.roll(own, 1), np.roll(own, -1)], axis=1)
    joined = (beside > 0) & (np.abs(beside - own[:, None]) <= _ONE_LINE)
    distances = np.where(joined, (beside + own[:, None]) / 2, own[:, None]) + _OUTSIDE
    ends = _DIRECTIONS * distances[..., None] / pixel_size + (cell["x"], cell["y"])
    return np.asarray(ends[own > 0])
