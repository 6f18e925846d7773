"""Every counted cell of a slide as a row of a compressed CSV file."""

import gzip
import warnings
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np

from napari_wheresee.cells.table import MEASURES, Cells, no_cells
from napari_wheresee.exchange.marks import FORMAT_VERSION
from napari_wheresee.files import replacing
from napari_wheresee.review.findings import Findings
from napari_wheresee.scoring.results import TileResult
from napari_wheresee.scoring.score_map import ScoreMap

SUFFIX = ".cells.csv.gz"

_COLUMNS = ("x", "y", "tumour", "class", *MEASURES, "tile", "format_version")
_ROW = "%.1f,%.1f,%d,%s,%.3f,%.2f,%.2f,%.3f,%.3f"
_TYPES = [(name, "U4" if name == "class" else np.float32) for name in _COLUMNS]
# Higher levels take several times as long, and save a tenth.
_COMPRESSION = 3


def write_cells(path: Path, findings: Findings) -> None:
    """The machine's own cells. A sliver that has no number is tile 0."""
    assert findings.model is not None
    classes = np.array(findings.model.classes)
    tiles = findings.coverage.done or [entry.machine for entry in findings.entries]
    with (
        replacing(path) as scratch,
        scratch.open("wb") as plain,
        gzip.GzipFile("", "wb", _COMPRESSION, plain, mtime=0) as file,
    ):
        file.write(f"{','.join(_COLUMNS)}\n".encode())
        for tile in (each for each in tiles if each.is_counted):
            cells, entry = tile.cell_table, findings.entry_of(tile.box)
            row = f"{_ROW},{entry.number if entry else 0},{FORMAT_VERSION}\n"
            named = [cells["x"], cells["y"], cells["tumour"], classes[cells["grade"]]]
            columns = [each.tolist() for each in (*named, *(cells[name] for name in MEASURES))]
            file.write("".join(row % values for values in zip(*columns, strict=True)).encode())


def with_stored_cells(score_map: ScoreMap, path: Path, written: Findings) -> ScoreMap:
    """Tiles get their cells from the file that was made of `written`. Those that it cannot
    supply are taken off the map, to be scored again."""
    stored = _read_cells(path, score_map.basis.model.classes)

    def restored(tile: TileResult) -> TileResult | None:
        if not (tile.cells and tile.is_counted) or tile.cell_table is not None:
            return tile
        entry = written.entry_of(tile.box)
        same = entry and entry.machine.cut == tile.cut
        cells = stored.get(entry.number, no_cells()) if entry and same else no_cells()
        return replace(tile, cell_table=cells) if len(cells) == tile.cells.total else None

    return replace(score_map, tiles=tuple(filter(None, map(restored, score_map.tiles))))


def _read_cells(path: Path, classes: tuple[str, ...]) -> dict[int, Cells]:
    """By the number of their tile. A file that cannot be read gives none."""
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            rows = np.loadtxt(path, _TYPES, delimiter=",", skiprows=1, ndmin=1, encoding="utf-8")
        names, places = np.unique(rows["class"], return_inverse=True)
        grades = np.array([classes.index(name) for name in names], np.uint8)[places]
    except (OSError, ValueError, EOFError, zlib.error):
        return {}
    cells = no_cells(len(rows))
    cells["grade"] = grades
    for name in ("x", "y", "tumour", *MEASURES):
        cells[name] = rows[name]
    order = np.argsort(rows["tile"], kind="stable")
    numbers, starts = np.unique(rows["tile"][order], return_index=True)
    return dict(zip(map(int, numbers), np.split(cells[order], starts[1:]), strict=False))
