"""The slides in a folder."""

import os
import re
from collections.abc import Callable, Iterator
from enum import Enum, auto
from pathlib import Path

from napari_wheresee.errors import SlideError, cause_of
from napari_wheresee.slides import picture
from napari_wheresee.slides.ome_zarr import is_zarr
from napari_wheresee.slides.opening import FORMATS
from napari_wheresee.slides.vendors import slide_file_for

PICTURES = {*picture.FORMAT.suffixes, ".webp"}
SUFFIXES = PICTURES | {suffix for each in FORMATS for suffix in each.suffixes} | {".vms"}
# Listed too, so that they are tried and reported, and not passed over.
_DOUBTFUL = {".qptiff", ".vsi", ".czi", ".isyntax"}
# With those that may open when they are named, though a folder's listing does not rely on them.
IMAGE_SUFFIXES = SUFFIXES | {".dcm", ".qptiff"}


class Kind(Enum):
    SLIDE = auto()
    DICOM_FOLDER = auto()
    # A picture beside DICOM files.
    THUMBNAIL = auto()
    DOUBTFUL = auto()
    OTHER_FILE = auto()
    UNREADABLE_FOLDER = auto()
    UNENTERED_FOLDER = auto()


# An unreadable folder is listed, so that it fails like a bad file and does not vanish.
_LISTED = {Kind.SLIDE, Kind.DICOM_FOLDER, Kind.DOUBTFUL, Kind.UNREADABLE_FOLDER}


def slides_at(path: Path) -> list[Path]:
    """The slide itself, or all in the folder and below it, in the order that people count in."""
    if not path.is_dir() or is_zarr(path) or is_mirax_data(path):
        return [path]
    if found := [each for each, kind in walk(path).items() if kind in _LISTED]:
        return found
    raise SlideError(f"Cannot open {path}: it is a folder that holds no slides.")


def is_image(path: Path) -> bool:
    """By its name alone."""
    return not path.name.startswith(".") and path.suffix.lower() in IMAGE_SUFFIXES


def members_of(folder: Path) -> list[Path]:
    """All that is not hidden, in the order that people count in."""
    try:
        return sorted((p for p in folder.iterdir() if p.name[0] != "."), key=_natural)
    except OSError as error:
        raise SlideError(f"Cannot open {folder}: {cause_of(error)}.") from error


def walk(folder: Path, enter: Callable[[Path], bool] = Path.is_dir) -> dict[Path, Kind]:
    """All in the folder and in those below it that `enter` allows, but for the insides of OME-Zarr
    and MIRAX slides."""
    return dict(_below(folder, enter, set()))


def _below(
    folder: Path, enter: Callable[[Path], bool], seen: set[Path]
) -> Iterator[tuple[Path, Kind]]:
    seen.add(folder.resolve())
    try:
        members = members_of(folder)
    except SlideError:
        if len(seen) == 1:
            raise
        yield folder, Kind.UNREADABLE_FOLDER
        return
    kinds = dict.fromkeys(SUFFIXES, Kind.SLIDE) | dict.fromkeys(_DOUBTFUL, Kind.DOUBTFUL)
    if any(p.suffix.lower() not in SUFFIXES for p in members) and slide_file_for(folder):
        kinds |= dict.fromkeys(PICTURES, Kind.THUMBNAIL)
        yield folder, Kind.DICOM_FOLDER
    for path in members:
        if not path.is_dir():
            yield path, kinds.get(path.suffix.lower(), Kind.OTHER_FILE)
        elif not os.access(path, os.X_OK):
            yield path, Kind.UNREADABLE_FOLDER
        elif is_zarr(path):
            yield path, Kind.SLIDE
        elif is_mirax_data(path) or path.resolve() in seen:
            continue
        elif enter(path):
            yield from _below(path, enter, seen)
        else:
            yield path, Kind.UNENTERED_FOLDER


def is_mirax_data(folder: Path) -> bool:
    return (folder / "Slidedat.ini").exists()


def _natural(path: Path) -> tuple[list[int | str], str]:
    parts = re.split(r"([0-9]+)", path.name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name
