"""The table of ids and texts, and the files that belong to each id."""

import logging
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.logs import warn_left_out
from napari_wheresee.common.spreadsheets import Column, read_table
from napari_wheresee.slides.finding import (
    IMAGE_SUFFIXES,
    PICTURES,
    Kind,
    is_image,
    is_mirax_data,
    members_of,
    walk,
)

_log = logging.getLogger(__name__)

_COLUMNS = (
    Column("id", ("slide id", "slide", "image id", "image", "file name", "file")),
    Column("text", ("caption", "report", "description")),
    Column("subtype", ("diagnosis", "label", "class"), required=False),
    Column("case", ("case id", "patient", "patient id"), required=False),
)
# As the PatchGastricADC22 download names them, then other likely names.
_TABLE, _IMAGE_FOLDERS = "captions.csv", ("patches_captions", "patches", "slides", "images")
_MOST_WORDS = 1000
_NO_IMAGE = "a bag takes only images, and none from folders below its own"


@dataclass(frozen=True)
class Bag:
    id: str
    text: str
    # Empty where the table gives none.
    subtype: str
    case: str
    files: tuple[Path, ...] = ()


def read_bags(path: Path, images: Path | None) -> list[Bag]:
    """Read a table, or a folder with captions.csv. Rows without an image are left out."""
    table = path / _TABLE if path.is_dir() else path
    bags = read_reports(table)
    beside = (table.parent / name for name in _IMAGE_FOLDERS)
    folder = images or next(filter(Path.is_dir, beside), table.parent)
    files = files_by_id(folder, (bag.id for bag in bags))
    if not files:
        raise WhereSeeError(
            f"No image in {folder} belongs to an id of {table.name}: expected such as "
            f"{bags[0].id}_1.jpg, {bags[0].id}/1.jpg or {bags[0].id}.svs; see --images."
        )
    if missing := [bag.id for bag in bags if bag.id not in files]:
        _log.warning(
            "%d of %d rows have no image in %s, such as %s.",
            len(missing),
            len(bags),
            folder,
            missing[0],
        )
    return [replace(bag, files=tuple(files[bag.id])) for bag in bags if bag.id in files]


def read_reports(table: Path) -> list[Bag]:
    rows = read_table(table, _COLUMNS)
    has_cases = any(row.cells["case"] for row in rows)
    bags: dict[str, Bag] = {}
    spellings: dict[str, str] = {}
    repeated = []
    for number, cells in rows:
        name, text, subtype, case = (_tidy(cells[column.name]) for column in _COLUMNS)
        subtype = spellings.setdefault(
            unicodedata.normalize("NFKC", subtype).casefold().rstrip("."), subtype
        )
        bag = Bag(name, text, subtype, (case or name).casefold())
        if _key(name) in bags:
            repeated.append(number)
        problems = {
            "has no id": not name,
            "has no text": not re.search(r"\w", text),
            f"has more than {_MOST_WORDS} words": len(text.split()) > _MOST_WORDS,
            "has no case, though other rows have": has_cases and not case,
            f"repeats the id {name} with other values": bags.setdefault(_key(name), bag) != bag,
        }
        if problem := next((problem for problem, found in problems.items() if found), None):
            raise WhereSeeError(f"Cannot use {table}: row {number} {problem}.")
    if not bags:
        raise WhereSeeError(f"Cannot use {table}: it has no rows.")
    warn_left_out(_log, repeated, "row", f"an earlier row of {table} says the same")
    return sorted(bags.values(), key=lambda bag: bag.id)


def files_by_id(folder: Path, ids: Iterable[str]) -> dict[str, list[Path]]:
    """Find each id's `<id>.ext`, `<id>_<suffix>.ext` and `<id>/…`. The longer of two ids wins."""
    known = {_key(name): name for name in ids}
    found: dict[str, list[Path]] = defaultdict(list)
    unclaimed, unused = [], []
    for path in sorted(members_of(folder)):
        start = _key(path.name)
        while start and start not in known:
            start = start.rpartition("_")[0]
        if start:
            files, others = _images_at(path)
            found[known[start]] += files
            unused += others
        elif is_image(path) or (path.is_dir() and not is_mirax_data(path)):
            unclaimed.append(path)
    found = {name: files for name, files in found.items() if files}
    # If nothing fits, the error says so.
    if found:
        warn_left_out(_log, unclaimed, "path", "no id in the table fits the name")
        warn_left_out(_log, unused, "path", _NO_IMAGE)
    return found


def bags_at(path: Path, one_bag: bool) -> dict[str, list[Path]]:
    """Find bags without a table: a file is one, as is each `<id>_…` or subfolder of a folder."""
    if not path.is_dir() or is_image(path):
        return {str(path): [path]}
    found: dict[str, list[Path]] = defaultdict(list)
    for entry in sorted(members_of(path)):
        name = entry.name
        if entry.suffix.lower() in PICTURES:
            name = entry.stem.rpartition("_")[0] or name
        if files := _images_at(entry)[0]:
            found[str(path) if one_bag else name] += files
    if not found:
        raise WhereSeeError(f"There are no images in {path}.")
    return dict(found)


def _images_at(path: Path) -> tuple[list[Path], list[Path]]:
    """Return the images at a path, and all else that is there."""
    if is_image(path):
        return [path], []
    if not path.is_dir():
        return [], [path]
    if is_mirax_data(path):
        return [], []
    found = walk(path, enter=lambda _: False)
    # The files of a DICOM folder are the levels of one slide.
    if found.get(path) is Kind.SLIDE:
        return [path], []
    # In plain order, on which a seed's augmentations depend.
    return sorted(filter(is_image, found)), [each for each in found if not is_image(each)]


def _tidy(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFC", cell).split())


def _key(name: str) -> str:
    """Return an id or a file's name in lower case and without an image's endings."""
    name = unicodedata.normalize("NFC", name).casefold()
    stem, dot, ending = name.rpartition(".")
    is_ending = dot + ending in IMAGE_SUFFIXES | {".ome"}
    return _key(stem) if is_ending else name
