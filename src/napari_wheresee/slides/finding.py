"""The slides in a folder."""

import re
from collections.abc import Iterator
from pathlib import Path

from napari_wheresee.errors import SlideError, cause_of
from napari_wheresee.slides.ome_zarr import is_zarr
from napari_wheresee.slides.vendors import slide_file_for

PICTURES = {".jpg", ".jpeg", ".png", ".bmp", ".webp"}
SUFFIXES = PICTURES | {".tif", ".tiff", ".btf", ".zarr", ".svs", ".ndpi", ".scn", ".bif"}
SUFFIXES |= {".mrxs", ".vms"}
# Listed too, so that they are tried and reported, and not passed over.
_DOUBTFUL = {".qptiff", ".vsi", ".czi", ".isyntax"}


def slides_at(path: Path) -> list[Path]:
    """The slide itself, or all in the folder and below it, in the order that people count in."""
    if not path.is_dir() or is_zarr(path) or _is_mirax_data(path):
        return [path]
    if found := list(_below(path, set())):
        return found
    raise SlideError(f"Cannot open {path}: it is a folder that holds no slides.")


def _below(folder: Path, seen: set[Path]) -> Iterator[Path]:
    seen.add(folder.resolve())
    try:
        members = sorted((p for p in folder.iterdir() if p.name[0] != "."), key=_natural)
    except OSError as error:
        if len(seen) == 1:
            raise SlideError(f"Cannot open {folder}: {cause_of(error)}.") from error
        # Listed, so that it fails like a bad file and does not vanish.
        yield folder
        return
    wanted = SUFFIXES | _DOUBTFUL
    if any(p.suffix.lower() not in SUFFIXES for p in members) and slide_file_for(folder):
        # Beside DICOM files, a picture is a thumbnail.
        wanted -= PICTURES
        yield folder
    for path in members:
        if not path.is_dir():
            if path.suffix.lower() in wanted:
                yield path
        elif is_zarr(path):
            yield path
        elif not _is_mirax_data(path) and path.resolve() not in seen:
            yield from _below(path, seen)


def _is_mirax_data(folder: Path) -> bool:
    return (folder / "Slidedat.ini").exists()


def _natural(path: Path) -> tuple[list[int | str], str]:
    parts = re.split(r"([0-9]+)", path.name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name
