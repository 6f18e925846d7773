"""The colours of glimpses and scores, the same on screen and in every export."""

from collections.abc import Collection

from napari_wheresee.regions import Region

# The paper's order: blue, cyan, yellow, magenta, green, red.
_GLIMPSES = ("#0000ff", "#00ffff", "#ffff00", "#ff00ff", "#00c000", "#ff0000")
# Far from one another and from every shade of DAB, also in each kind of colour blindness.
_SCORES = {"0": "#2850e0", "1+": "#40e0d0", "2+": "#e8f800", "3+": "#e6008a"}
_UNSCORED = "#808080"
EXCLUDED, NO_TUMOUR, MARKED = "#000000", "#a08cc8", "#d0d0d0"
# By whether they are included.
REGION_COLOURS = {True: "#3fa9f5", False: "#404040"}
CONTROL, TUMOUR_OUTLINE, OTHER_CELL = "#ffffff", "#00632f", "#707070"
# By whether they mark tumour.
STROKE_COLOURS = {True: "#00c853", False: "#303030"}
HOT_SPOT = "#e00000"
EVERY_CELL, CORE, MISSING_CORE = "#6a3de8", "#1b5e9e", "#a0a0a0"


def region_colour(region: Region) -> str:
    return EVERY_CELL if region.every_cell else REGION_COLOURS[region.include]


def glimpse_colour(step: int) -> str:
    """Steps count from 1."""
    return _GLIMPSES[(step - 1) % len(_GLIMPSES)]


# From a low chance of being read to a possible focus. No score has such a colour.
ATTENTION = ("#d9d0ee", "#9e86d4", "#4a2496", "#ff7a00")


def score_colour(score: str | None, classes: Collection[str] | None) -> str:
    """Scales other than 0 to 3+ are spread over the same colours, from weakest to strongest."""
    if score is None or not classes:
        return _UNSCORED
    if set(classes) <= set(_SCORES):
        return _SCORES[score]
    rank = list(classes).index(score) / (len(classes) - 1)
    return list(_SCORES.values())[round(rank * (len(_SCORES) - 1))]
