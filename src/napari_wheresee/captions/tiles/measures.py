"""Measures of the DAB in a glimpse, by plain image arithmetic and without any network."""

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from napari_wheresee.agent.config import AgentConfig
from napari_wheresee.tissue.stains import UNMIX, Density, brown

# Brown narrower than this is an outline; what is wider fills a cell.
_OUTLINE_MICRONS = 4.0
_CELL_SQUARE_MICRONS = (13, 420)
_LEAST_OUTLINE = 0.03
# A ring may be pale in places, and a dark one has a halo: one level would miss some.
_RING_LEVELS = (0.2, 0.35, 0.5)


class Measures(NamedTuple):
    """The measures of one glimpse. The first three are DAB densities."""

    # The darkest brown.
    peak: float
    # How far thin lines stand out from the brown around them.
    outline: float
    # The brown that is left without them.
    body: float
    # Outlines that close around a space the size of a cell.
    rings: int


def measure_glimpses(wide_crops: Iterable[Density], config: AgentConfig) -> list[Measures]:
    """Measure each glimpse in its wider field, which is the one that holds whole cells."""
    return [measure_glimpse(crop, config.mpp * config.reductions[-1]) for crop in wide_crops]


def measure_glimpse(crop: Density, mpp: float) -> Measures:
    # Unmixing counts grey as DAB, so it is held to what is at all brown.
    unmixed = cv2.transform(crop, UNMIX[:, 1][None])
    dab = cv2.GaussianBlur(np.minimum(unmixed.clip(0), 3 * brown(crop)), (5, 5), 0.7)
    side = max(3, round(_OUTLINE_MICRONS / mpp) | 1)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))
    body = cv2.morphologyEx(dab, cv2.MORPH_OPEN, disc)
    lines = dab - body
    outline = _top(lines, 0.01)
    levels = {max(_LEAST_OUTLINE, share * outline) for share in _RING_LEVELS}
    rings = max(_count_closed_spaces(lines <= level, mpp) for level in levels)
    return Measures(_top(dab, 0.01), outline, _top(body, 0.1), rings)


def _top(values: np.ndarray, share: float) -> float:
    """Return the value that this share exceeds. Sorting is quicker than np.percentile."""
    sample = np.sort(values[::2, ::2], axis=None)
    return float(sample[int(sample.size * (1 - share))])


def _count_closed_spaces(between: np.ndarray, mpp: float) -> int:
    stats = cv2.connectedComponentsWithStats(between.view(np.uint8), connectivity=4)[2]
    x, y, width, height, area = stats[1:].T
    inside = (x > 0) & (y > 0) & (x + width < between.shape[1]) & (y + height < len(between))
    smallest, largest = _CELL_SQUARE_MICRONS
    return int((inside & (area * mpp**2 > smallest) & (area * mpp**2 < largest)).sum())
