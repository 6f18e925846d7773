"""The cells of some tiles as one file of NumPy arrays, beside the file of those tiles."""

import logging
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from napari_wheresee.cells.table import CELL, Cells, no_cells
from napari_wheresee.common.files import replacing
from napari_wheresee.scoring.results.measured import MeasuredTile

_FORMAT_VERSION = 1
_CLASSES = 4

log = logging.getLogger(__name__)


def write_cells(path: Path, tiles: Sequence[MeasuredTile]) -> None:
    """Save the cells of these tiles. Nothing is written if no tile has any."""
    if counted := [tile for tile in tiles if tile.tumour_map]:
        cells = np.concatenate([no_cells(), *(tile.cell_table for tile in counted)])
        with replacing(path) as scratch, scratch.open("wb") as file:
            np.savez(file, format_version=_FORMAT_VERSION, tiles=_index(counted), cells=cells)
            file.flush()
            os.fsync(file.fileno())


def with_cells(tiles: Sequence[MeasuredTile], path: Path) -> tuple[tuple[MeasuredTile, ...], bool]:
    """Return the tiles with their cells and True, or with counts but no tumour maps and False."""
    if not (counted := [tile for tile in tiles if tile.tumour_map]):
        return tuple(tiles), True
    index = _index(counted)
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
            fits = stored["format_version"] == _FORMAT_VERSION
            if not (fits and np.array_equal(stored["tiles"], index)):
                raise ValueError("it is of other tiles")
            cells = stored["cells"]
        if (cells.dtype, cells.shape) != (CELL, (index[:, 2].sum(),)) or not _are_sound(cells):
            raise ValueError("its cells are damaged")
    except Exception as error:  # zipfile and NumPy raise a dozen kinds for a damaged file
        log.info("Cannot read %s: %s", path, error)
        return tuple(replace(tile, tumour_map="") for tile in tiles), False
    tables = iter(np.split(cells, index[:-1, 2].cumsum()))
    return tuple(replace(t, cell_table=next(tables)) if t.tumour_map else t for t in tiles), True


def _are_sound(cells: Cells) -> bool:
    return bool((cells["grade"] < _CLASSES).all()) and all(
        np.isfinite(cells[axis]).all() for axis in "xy"
    )


def _index(tiles: Sequence[MeasuredTile]) -> np.ndarray:
    return np.array([(tile.x, tile.y, tile.cells.total if tile.cells else 0) for tile in tiles])
