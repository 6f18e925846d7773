"""A tile's tissue and tumour as small pictures, packed into text."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_wheresee.assays import Assay
from napari_wheresee.assays.assay import at_least
from napari_wheresee.cells.table import Cells
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.scoring.results.measured import MeasuredTile

# Squares along a tile's side: 29 µm each, for the bundled model.
CELLS = 16
_ZERO = ord("0")


def pack_cells(tissue: NDArray[np.bool_]) -> str:
    shares = cv2.resize(tissue.astype(np.float32), (CELLS, CELLS), interpolation=cv2.INTER_AREA)
    return np.packbits(shares > 0.25 * shares.max()).tobytes().hex()


def unpack(masks: Sequence[str]) -> NDArray[np.uint8]:
    packed = b"".join(bytes.fromhex(each).ljust(CELLS**2 // 8, b"\0") for each in masks)
    return np.unpackbits(np.frombuffer(packed, np.uint8)).reshape(-1, CELLS, CELLS)


def unpack_cells(tiles: Sequence[MeasuredTile]) -> NDArray[np.uint8]:
    """Return tiles × rows × columns, 1 for tissue. A tile that could not be read is all tissue."""
    cells = unpack([tile.tissue_cells for tile in tiles])
    cells[~cells.any(axis=(1, 2))] = 1
    return cells


def by_block(cells: Cells, box: Box, side: int, classes: int) -> NDArray[np.int64]:
    """Count the cells in each of `side` × `side` blocks of the box, as blocks × classes."""
    column = ((cells["x"].astype(float) - box.x) * side // box.width).clip(0, side - 1)
    row = ((cells["y"].astype(float) - box.y) * side // box.height).clip(0, side - 1)
    places = (row * side + column).astype(int) * classes + cells["grade"]
    return np.bincount(places, minlength=side**2 * classes).reshape(-1, classes)


def tumour_map_of(cells: Cells, tile: Box, assay: Assay) -> str:
    """Return a digit for each square: 0 without tumour, or its place in the assay's map keys."""
    placed = cells[["x", "y", "grade"]][cells["tumour"]]
    digits = assay.map_digits(at_least(by_block(placed, tile, CELLS, len(assay.classes))))
    return (digits + _ZERO).astype(np.uint8).tobytes().decode()


def unpack_maps(maps: Sequence[str]) -> NDArray[np.uint8]:
    """Return the digits of tumour maps, as tiles × rows × columns."""
    digits = "".join(each.ljust(CELLS**2, "0") for each in maps).encode()
    return (np.frombuffer(digits, np.uint8) - np.uint8(_ZERO)).reshape(-1, CELLS, CELLS)
