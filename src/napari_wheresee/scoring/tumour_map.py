"""A tile's tumour as a small picture, with a digit for each square of `pieces.CELLS`."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from napari_wheresee.assays import Assay
from napari_wheresee.cells.table import Cells
from napari_wheresee.geometry import Box
from napari_wheresee.scoring.pieces import CELLS

STAINED_SHARES = ("None stained", "Up to a third", "To two thirds", "More")
_ZERO = ord("0")


def by_block(cells: Cells, box: Box, side: int, classes: int) -> NDArray[np.int64]:
    """Blocks × classes: the number of these cells in each of `side` × `side` blocks of the box."""
    column = ((cells["x"].astype(float) - box.x) * side // box.width).clip(0, side - 1)
    row = ((cells["y"].astype(float) - box.y) * side // box.height).clip(0, side - 1)
    places = (row * side + column).astype(int) * classes + cells["grade"]
    return np.bincount(places, minlength=side**2 * classes).reshape(-1, classes)


def tumour_map_of(cells: Cells, tile: Box, assay: Assay) -> str:
    """0 without tumour, and else 1 more than the grade that half of its tumour cells reach. For a
    nuclear marker it is the place in `STAINED_SHARES`, from 1."""
    placed = cells[["x", "y", "grade"]][cells["tumour"]]
    reaching = by_block(placed, tile, CELLS, len(assay.classes))[:, ::-1].cumsum(axis=1)
    if assay.is_nuclear:
        stained, tumour = reaching[:, -2:].T
        digits = (tumour > 0) + np.ceil(3 * stained / np.maximum(tumour, 1))
    else:
        digits = (2 * reaching >= np.maximum(reaching[:, -1:], 1)).sum(axis=1)
    return (digits + _ZERO).astype(np.uint8).tobytes().decode()


def unpacked_maps(maps: Sequence[str]) -> NDArray[np.uint8]:
    """Tiles × rows × columns."""
    digits = "".join(each.ljust(CELLS**2, "0") for each in maps).encode()
    return (np.frombuffer(digits, np.uint8) - np.uint8(_ZERO)).reshape(-1, CELLS, CELLS)
