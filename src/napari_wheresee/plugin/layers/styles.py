"""How overlay layers are marked and drawn, whether just scored or read from a file."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from napari.utils import DirectLabelColormap
from numpy.typing import ArrayLike, NDArray

from napari_wheresee.drawing.palette import legible_on

ROLE = "wheresee_role"
OUTLINE = "outline"
# Screen pixels across a tile, below which its glimpses cannot be told apart.
LEGIBLE_TILE = 200
# Screen pixels across a tile, from which its cells are drawn.
CELLS_FROM = 420

_ON_SCREEN_POINT = (5, 22)


def numbered_points(feature: str, face_colours: ArrayLike) -> dict[str, Any]:
    """Return the style of numbered points, kept small on screen to hide no cell in a close-up."""
    text = {"string": feature, "size": 11, "color": text_colours(face_colours)}
    return {"text": text, "canvas_size_limits": _ON_SCREEN_POINT}


def text_colours(face_colours: ArrayLike) -> dict[str, Any]:
    return {"array": legible_on(face_colours), "default": "white"}


def label_offset(corners: ArrayLike) -> NDArray[np.float64]:
    """Return the step from a tile's centre to its label: inside a corner, not on a neighbour."""
    # Past the slide's edge it would be black on black.
    overhang = np.maximum(0, -np.min(corners, axis=0))
    return overhang - np.ptp(corners, axis=0) * [0.46, 0.44]


def labelled_shapes(feature: str, offset: ArrayLike = (0, 0)) -> dict[str, Any]:
    return {"text": {"string": feature, "size": 13, "color": "black", "translation": offset}}


def keyed_cells(names: Sequence[str], colours: Sequence[str]) -> dict[str, Any]:
    """Return the style of a labels layer whose cells hold 0, or a place in these lists from 1."""
    keyed = {None: "transparent", 0: "transparent"} | dict(enumerate(colours, 1))
    return {
        "colormap": DirectLabelColormap(color_dict=keyed),
        "features": {
            "index": range(len(names) + 1),
            "score": ["", *names],
            "colour": ["", *colours],
        },
    }


def edge_width(screen_pixel: float) -> float:
    """Return about two screen pixels, in steps, so that shapes are rebuilt only now and then."""
    return float(1.6 ** np.round(np.emath.logn(1.6, 2 * screen_pixel)))
