"""The slides in a folder."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path

from napari_wheresee.common.errors import SlideError, cause_of
from napari_wheresee.slides import dicom, picture
from napari_wheresee.slides.ome_zarr import is_zarr
from napari_wheresee.slides.opening import FORMATS, is_readable_kind, scenes_at
from napari_wheresee.slides.scenes import file_of, scene_mark
from napari_wheresee.slides.unreadable import way_forward
from napari_wheresee.slides.vendors import parts_of

PICTURES = set(picture.FORMAT.suffixes)
SUFFIXES = {suffix for each in FORMATS for suffix in each.suffixes}
# A DICOM file opens when it is named, but in a folder it is only a part of its series.
IMAGE_SUFFIXES = SUFFIXES | {".dcm"}


class Kind(Enum):
    # Includes slides of a kind that cannot be read, so that they are reported and not skipped.
    SLIDE = auto()
    # One of a slide's several files, or a thumbnail beside DICOM files.
    PART = auto()
    OTHER_FILE = auto()
    UNREADABLE_FOLDER = auto()
    UNENTERED_FOLDER = auto()


# An unreadable folder is listed, so that it fails like a bad file and does not vanish.
_LISTED = {Kind.SLIDE, Kind.UNREADABLE_FOLDER}


def slides_at(path: Path) -> list[Path]:
    """Return every image of the slide, or of all slides in the folder and below it."""
    return [scene for file in slide_files_at(path) for scene in scenes_at(file)]


def slide_files_at(path: Path) -> list[Path]:
    """Return the slide itself, or all in the folder and below it, with 2 sorted before 10."""
    if not path.is_dir() or is_zarr(path) or is_mirax_data(path):
        return [path]
    if found := [each for each, kind in walk(path).items() if kind in _LISTED]:
        return found
    raise SlideError(f"Cannot open {path}: it is a folder that holds no slides.")


def names_of(slide: Path) -> list[str]:
    """Return a slide's names, the fullest first: with its ending, and without."""
    file = file_of(slide)
    names = [file.name]
    if file.suffix.lower() in IMAGE_SUFFIXES:
        names += [file.stem, re.sub(r"\.ome$", "", file.stem, flags=re.IGNORECASE)]
    return [name + scene_mark(slide) for name in dict.fromkeys(names)]


def is_image(path: Path) -> bool:
    """Whether a file is an image and is not hidden, judging by its name alone."""
    return not path.name.startswith(".") and path.suffix.lower() in IMAGE_SUFFIXES


def members_of(folder: Path) -> list[Path]:
    """Return all in a folder that is not hidden, with 2 sorted before 10."""
    try:
        return sorted((p for p in folder.iterdir() if p.name[0] != "."), key=_sort_key)
    except OSError as error:
        raise SlideError(f"Cannot open {folder}: {cause_of(error)}.") from error


def walk(folder: Path, enter: Callable[[Path], bool] = Path.is_dir) -> dict[Path, Kind]:
    """Return the kind of each path in the folder, and in those below it that `enter` allows. The
    insides of OME-Zarr and MIRAX slides are left out."""
    return dict(_walk_below(folder, enter, set()))


def _walk_below(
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
    files = _kinds_of([path for path in members if not path.is_dir()])
    if len(series := dicom.slides_in(folder) if Kind.OTHER_FILE in files.values() else []) == 1:
        yield folder, Kind.SLIDE
    files |= _kinds_in_series([*files], series)
    for path in members:
        if path in files:
            yield path, files[path]
        elif not os.access(path, os.X_OK):
            yield path, Kind.UNREADABLE_FOLDER
        elif is_zarr(path):
            yield path, Kind.SLIDE
        elif is_mirax_data(path) or path.resolve() in seen:
            continue
        elif enter(path):
            yield from _walk_below(path, enter, seen)
        else:
            yield path, Kind.UNENTERED_FOLDER


def _kinds_in_series(files: list[Path], series: Sequence[Collection[Path]]) -> dict[Path, Kind]:
    """Mark DICOM files and pictures as parts. Of several series, each one's largest is a slide."""
    parts = [p for own in series for p in files if p in own or p.suffix.lower() in PICTURES]
    largest = [max(own, key=lambda path: path.stat().st_size) for own in series if series[1:]]
    return dict.fromkeys(parts, Kind.PART) | dict.fromkeys(largest, Kind.SLIDE)


def _kinds_of(files: list[Path]) -> dict[Path, Kind]:
    """Judge files by their endings, or else by content unless they are named after a slide."""
    named = {p for p in files if p.suffix.lower() in SUFFIXES or way_forward(p)}
    stems, parts = {path.stem for path in named}, set[Path]()
    for path in named:
        with suppress(OSError):
            parts.update(parts_of(path))

    def kind_of(path: Path) -> Kind:
        if path in parts or path in named:
            return Kind.PART if path in parts else Kind.SLIDE
        is_companion = {path.stem, Path(path.stem).stem} & stems or not path.is_file()
        is_slide = not is_companion and is_readable_kind(path) and not dicom.series_of(path)
        return Kind.SLIDE if is_slide else Kind.OTHER_FILE

    return {path: kind_of(path) for path in files}


def is_mirax_data(folder: Path) -> bool:
    return (folder / "Slidedat.ini").exists()


def _sort_key(path: Path) -> tuple[list[int | str], str]:
    parts = re.split(r"([0-9]+)", path.name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name
