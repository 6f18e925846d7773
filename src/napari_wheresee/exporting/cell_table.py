"""Every counted cell as a row of a compressed CSV file, with the tumour's outline beside it."""

import csv
import io
from pathlib import Path

import numpy as np

from napari_wheresee.cells.table import MEASURES
from napari_wheresee.common.files import make_printable, writing_gzip
from napari_wheresee.exporting.format import Format, Request
from napari_wheresee.exporting.result_fields import NAMES, core_fields, result_fields
from napari_wheresee.exporting.shapes import FORMAT_VERSION, tumour_polygons
from napari_wheresee.exporting.tables import as_text, has_heading, write_table
from napari_wheresee.review.counted_cells import patients_tiles
from napari_wheresee.review.findings import Findings

_SUFFIX = ".csv.gz"
_COLUMNS = ("x", "y", "tumour", "class", *MEASURES, "tile")
_ROW = "%.1f,%.1f,%d,%s,%.3f,%.2f,%.2f,%.3f,%.3f"
_OF_OUTLINE = ("outline", "ring", "x", "y")


def write_cells(path: Path, findings: Findings) -> None:
    assert findings.basis is not None
    classes, about = np.array(findings.basis.cell_classes), result_fields(findings)
    heading = (*_COLUMNS, "format_version", *about, *core_fields(findings), "by_person")
    with writing_gzip(path) as file:
        file.write(f"{','.join(heading)}\n".encode())
        for number, tile, cells, touches in patients_tiles(findings):
            ending, texts = io.StringIO(), (about | core_fields(findings, tile)).values()
            row = ["", number, FORMAT_VERSION, *map(as_text, texts)]
            csv.writer(ending, lineterminator="\n").writerow(row)
            end = make_printable(ending.getvalue()[:-1])
            named = [cells["x"], cells["y"], cells["tumour"], classes[cells["grade"]]]
            columns = [each.tolist() for each in (*named, *(cells[name] for name in MEASURES))]
            rows = zip(zip(*columns, strict=True), touches, strict=True)
            file.write("".join(f"{_ROW % row}{end},{touch}\n" for row, touch in rows).encode())


def _outline_beside(path: Path) -> Path:
    return path.with_name(f"{path.name[: -len(_SUFFIX)].removesuffix('.cells')}.tumour.csv")


def _write(request: Request) -> None:
    write_cells(request.path, request.findings)
    about = result_fields(request.findings)
    rows = (
        {"outline": number, "ring": ring, "x": x, "y": y} | about
        for number, polygon in enumerate(tumour_polygons(request.findings), 1)
        for ring, line in enumerate((polygon.exterior, *polygon.interiors))
        for x, y in line.coords
    )
    write_table(_outline_beside(request.path), _OF_OUTLINE, rows, NAMES)


FORMAT = Format(
    _SUFFIX,
    "Table of cells, and the tumour's outline",
    _write,
    lambda head: has_heading(head, _COLUMNS) or has_heading(head, _OF_OUTLINE),
    lambda path: [_outline_beside(path)],
    needs_cells=True,
)
