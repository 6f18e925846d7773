"""The sheet in which a tray keeps the cases that a person has confirmed."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from napari_wheresee.cohort.index import Expected, listed_path
from napari_wheresee.cohort.sheet import Listing, Sheet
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


def confirmed_listings(given: Sequence[Path], slides: Sequence[Path]) -> dict[Path, Listing]:
    """Return what the sheets of the `given` folders, and of given slides' folders, say of them."""
    listings: dict[Path, Listing] = {}
    for folder in dict.fromkeys(each if each.is_dir() else each.parent for each in given):
        if path := kept_sheet(folder):
            listings |= Sheet(path, [e for e in slides if e.is_relative_to(folder)]).listings
    return listings
