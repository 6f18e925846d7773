"""Which DICOM files make one slide, and the pixel spacing of its levels."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import openslide

_HEADER_BYTES = 2**16
# The tag SeriesInstanceUID, its type and its length, and then its value.
_SERIES = re.compile(rb"\x20\0\x0e\0(?:UI..|..\0\0)([0-9.]+)", re.DOTALL)


def is_dicom(head: bytes) -> bool:
    return head[128:132] == b"DICM"


def slides_in(folder: Path) -> list[list[Path]]:
    """Return the files of each whole-slide series in a folder."""
    found = defaultdict(list)
    for path in sorted(folder.iterdir()):
        if (series := series_of(path)) and openslide.OpenSlide.detect_format(path):
            found[series].append(path)
    return [*found.values()]


def series_files(slide: Path) -> list[Path]:
    """Return a DICOM slide's files, given one of them or their folder. Other slides have none."""
    folder, own = (slide, None) if slide.is_dir() else (slide.parent, series_of(slide))
    if folder != slide and own is None:
        return []
    found = [path for path in folder.iterdir() if (of := series_of(path)) and own in (None, of)]
    # Not by name, which may be changed.
    return sorted(found, key=lambda path: (path.stat().st_size, path.name))


def series_of(path: Path) -> bytes | None:
    if not path.is_file():
        return None
    with suppress(OSError), path.open("rb") as file:
        if is_dicom(file.read(132)):
            # Series that it refers to come before its own.
            return next(reversed(_SERIES.findall(file.read(_HEADER_BYTES))), None)
    return None


def spacings(slide: Path) -> Iterator[tuple[tuple[int, int], tuple[float, float]]]:
    """Yield each level's size and the width and height of its pixels, where it states them."""
    import pydicom  # slow to import

    wanted = ["TotalPixelMatrixColumns", "TotalPixelMatrixRows", "SharedFunctionalGroupsSequence"]
    for path in series_files(slide):
        # OpenSlide has opened the series, so pydicom's complaints about details are of no use.
        with (
            suppress(AttributeError, LookupError, TypeError, ValueError),
            warnings.catch_warnings(action="ignore"),
        ):
            file = pydicom.dcmread(
                path, stop_before_pixels=True, specific_tags=[*wanted, "ImageType"]
            )
            down, across = (
                file.SharedFunctionalGroupsSequence[0].PixelMeasuresSequence[0].PixelSpacing
            )
            size = file.TotalPixelMatrixColumns, file.TotalPixelMatrixRows
            if {"LABEL", "OVERVIEW"}.isdisjoint(file.ImageType) and min(across, down) > 0:
                yield size, (float(across), float(down))
