"""The sheet in which a tray keeps the cases that a person has confirmed."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from napari_wheresee.cohort.index import Expected, listed_path
from napari_wheresee.cohort.sheet import Sheet
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.files import data_folder
from napari_wheresee.common.spreadsheets import read_cells
from napari_wheresee.exporting.tables import write_table

NAME = "wheresee-cases.csv"


def kept_sheet(folder: Path) -> Path | None:
    """Return a tray's sheet. It is in the data folder if the tray's could not be written."""
    return next(filter(Path.is_file, (_in_data(folder), folder / NAME)), None)


def keep_sheet(folder: Path, rows: Iterable[Expected]) -> Path:
    # With the dot, no file's name starts like a formula.
    table = [
        {
            "slide": f"./{e.name.removeprefix('./')}",
            "case": e.case,
            "block": e.block,
            "stain": e.assay,
        }
        for e in rows
    ]
    columns, own, spare = ("slide", "case", "block", "stain"), folder / NAME, _in_data(folder)
    if (kept := kept_sheet(folder)) and set(read_cells(kept)[0]) - {*columns, "format_version", ""}:
        raise WhereSeeError(
            f"Cannot write {kept}: it has columns of your own, which would be lost."
        )
    try:
        write_table(own, columns, table)
    except WhereSeeError:
        # If a spreadsheet merely holds the sheet open, a copy would hide it from then on.
        if own.exists() and os.access(folder, os.W_OK):
            raise
        write_table(spare, columns, table)
        return spare
    spare.unlink(missing_ok=True)
    return own


def _in_data(folder: Path) -> Path:
    key = hashlib.sha256(os.fsencode(listed_path(folder))).hexdigest()[:32]
    return data_folder() / "cases" / f"{key}.csv"


def confirmed_stains(slides: Sequence[Path]) -> dict[Path, str]:
    """Return each slide's stain, as far as the nearest sheet in a folder above it gives one."""
    trays, sheet_in = defaultdict[Path, list[Path]](list), cache(kept_sheet)
    for slide in slides:
        if folder := next(filter(sheet_in, listed_path(slide).parents), None):
            trays[folder].append(slide)
    sheets = (Sheet(path, own, tray) for tray, own in trays.items() if (path := sheet_in(tray)))
    return {slide: each.assay for sheet in sheets for slide, each in sheet.listings.items()}
