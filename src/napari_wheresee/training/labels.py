"""Reading which image has which score, from a table or from a folder for each class."""

import re
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from napari_wheresee.errors import WhereSeeError, cause_of
from napari_wheresee.geometry import Box

CLASSES = ("0", "1+", "2+", "3+")
OFF_TARGET = "off-target"
_IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".svs", ".ndpi", ".scn"}


@dataclass(frozen=True)
class LabelledImage:
    path: Path
    # One of CLASSES, or OFF_TARGET for strong brown that is not on membranes.
    label: str
    mpp: float | None = None
    region: Box | None = None


def read_labels(
    source: Path, images: Path | None = None, mpp: float | None = None
) -> list[LabelledImage]:
    """`images` is where a table's paths start; `mpp` serves rows that state none."""
    found = _from_folders(source, mpp) if source.is_dir() else _from_table(source, images, mpp)
    if not found:
        raise WhereSeeError(f"Cannot use {source}: it lists no images.")
    return found


def _label(text: str) -> str:
    text = text.strip().lower()
    if text == OFF_TARGET:
        return text
    match = re.fullmatch(r"(?:(?:score|class)[ _-]*)?([0-3])(?:[.,]0+)?\s*\+?", text)
    if not match:
        raise ValueError(f"the score {text!r} is none of {', '.join(CLASSES)} or {OFF_TARGET}")
    return CLASSES[int(match[1])]


def _from_folders(root: Path, mpp: float | None) -> list[LabelledImage]:
    try:
        return [
            LabelledImage(path, _label(path.parent.name), mpp)
            for path in sorted(root.glob("[!.]*/[!.]*"))
            if path.suffix.lower() in _IMAGE_SUFFIXES
        ]
    except ValueError as error:
        raise WhereSeeError(f"Cannot use the folders in {root}: {error}.") from error


def _from_table(table: Path, images: Path | None, mpp: float | None) -> list[LabelledImage]:
    try:
        rows = pd.read_csv(
            table,
            sep=None,
            engine="python",
            dtype=str,
            encoding="utf-8-sig",
            index_col=False,
            keep_default_na=False,
            skip_blank_lines=False,
        ).fillna("")
    except Exception as error:  # pandas passes on the csv and codec modules' own errors
        raise WhereSeeError(f"Cannot read {table}: {cause_of(error)}.") from error
    rows.columns = [str(name).strip().lower() for name in rows.columns]
    if not {"path", "score"} <= set(rows.columns):
        raise WhereSeeError(
            f"Cannot use {table}: its first row must name a path and a score column."
        )
    found = []
    for number, row in enumerate(rows.to_dict("records"), 2):
        cells = {str(name): value.strip() for name, value in row.items()}
        try:
            if any(cells.values()):
                found.append(_from_row(cells, images or table.parent, mpp))
        except ValueError as error:
            raise WhereSeeError(f"Cannot use row {number} of {table}: {error}.") from error
    return found


def _from_row(cells: dict[str, str], images: Path, mpp: float | None) -> LabelledImage:
    path = images / cells["path"].replace("\\", "/")
    if not (cells["path"] and path.exists()):
        raise ValueError(f"there is no file {path}")
    if stated := cells.get("mpp"):
        try:
            mpp = float(stated.replace(",", "."))
        except ValueError:
            raise ValueError(f"the mpp {stated!r} is not a number") from None
    sides = cells.get("region", "").split()
    if sides and not (len(sides) == 4 and all(side.isdecimal() for side in sides)):
        raise ValueError("a region is four whole numbers: x y width height")
    return LabelledImage(
        path, _label(cells["score"]), mpp, Box(*map(int, sides)) if sides else None
    )
