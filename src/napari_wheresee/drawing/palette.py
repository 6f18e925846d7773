"""The colours of glimpses and scores, the same on screen and in every export."""

from collections.abc import Collection

import numpy as np
from numpy.typing import ArrayLike, NDArray

from napari_wheresee.geometry.regions import Region, RegionClass

# Green, orange, red, purple, dark green and black, none of which is a score's.
_GLIMPSES = ("#00c828", "#ff8c00", "#f01000", "#601080", "#006030", "#101010")
# Far from one another and from every shade of DAB, also in each kind of colour blindness.
_SCORES = {"0": "#2850e0", "1+": "#40e0d0", "2+": "#e8f800", "3+": "#e6008a"}
_UNSCORED = "#808080"
EXCLUDED, NO_TUMOUR, MARKED = "#000000", "#a08cc8", "#d0d0d0"
_REGIONS = {
    RegionClass.INVASIVE: "#3fa9f5",
    RegionClass.IN_SITU: "#ff8c00",
    RegionClass.NORMAL: "#20a040",
    RegionClass.CONTROL: "#101010",
    RegionClass.CLONE: "#e00000",
    RegionClass.ARTEFACT: "#808080",
    None: "#404040",
}
CONTROL, TUMOUR_OUTLINE, OTHER_CELL = "#ffffff", "#00632f", "#707070"
# By whether they mark tumour.
STROKE_COLOURS = {True: "#00c853", False: "#303030"}
HOT_SPOT, PATH = "#e00000", "#202020"
CORE, MISSING_CORE = "#1b5e9e", "#a0a0a0"


def region_colour(region: Region) -> str:
    return class_colour(region.kind or (RegionClass.INVASIVE if region.include else None))


def class_colour(kind: RegionClass | None) -> str:
    return _REGIONS[kind]


def glimpse_colour(step: int) -> str:
    """Return the colour of a glimpse, whose `step` counts from 1."""
    return _GLIMPSES[(step - 1) % len(_GLIMPSES)]


# From a low chance of being read to a possible focus. No score has such a colour.
ATTENTION = ("#d9d0ee", "#9e86d4", "#4a2496", "#ff7a00")


def score_colour(score: str | None, classes: Collection[str] | None) -> str:
    """Return a score's colour. Other scales than 0 to 3+ are spread in order over the same ones."""
    if score is None or not classes:
        return _UNSCORED
    if set(classes) <= set(_SCORES):
        return _SCORES[score]
    rank = list(classes).index(score) / (len(classes) - 1)
    return list(_SCORES.values())[round(rank * (len(_SCORES) - 1))]


def legible_on(colours: ArrayLike) -> NDArray[np.float64]:
    """Return black or white for each RGBA colour, by its luma."""
    dark = np.reshape(colours, (-1, 4)) @ [0.3, 0.59, 0.11, 0] < 0.5
    return np.where(dark[:, None], [1.0, 1, 1, 1], [0.0, 0, 0, 1])
