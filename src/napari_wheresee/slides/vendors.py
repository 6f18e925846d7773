"""DICOM, MIRAX, NDPI, Leica and Ventana slides, whose layouts OpenSlide knows best."""

import re
import threading
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

import numpy as np
import openslide

from napari_wheresee.slides import colour, pixel_size
from napari_wheresee.slides.source import (
    RGB,
    Format,
    Level,
    PixelSize,
    RefusedError,
    Source,
    check_size,
)

_TILE = 256
_DICOM_HEADER_BYTES = 2**16
# The tag SeriesInstanceUID, its type and its length, and then its value.
_SERIES = re.compile(rb"\x20\0\x0e\0(?:UI..|..\0\0)([0-9.]+)", re.DOTALL)


def is_dicom(head: bytes) -> bool:
    return head[128:132] == b"DICM"


def slide_file_for(folder: Path) -> Path | None:
    """The file by which to open a folder of DICOM files, or a MIRAX slide's data folder."""
    if (folder / "Slidedat.ini").exists():
        return folder.with_name(f"{folder.name}.mrxs")
    return next(iter(_dicom_files(folder)), None)


def dicom_series(slide: Path) -> list[Path]:
    """The files of a DICOM slide, given one of them or their folder. Other slides have none."""
    folder, own = (slide, None) if slide.is_dir() else (slide.parent, _series_of(slide))
    if folder != slide and own is None:
        return []
    found = [path for path in folder.iterdir() if (of := _series_of(path)) and own in (None, of)]
    # Not by name, which may be changed.
    return sorted(found, key=lambda path: (path.stat().st_size, path.name))


def _series_of(path: Path) -> bytes | None:
    with suppress(OSError), path.open("rb") as file:
        if is_dicom(file.read(132)):
            # Series that it refers to come before its own.
            return next(reversed(_SERIES.findall(file.read(_DICOM_HEADER_BYTES))), None)
    return None


def _dicom_files(folder: Path) -> list[Path]:
    found = []
    for path in sorted(folder.iterdir()):
        with suppress(OSError), path.open("rb") as file:
            if is_dicom(file.read(132)) and openslide.OpenSlide.detect_format(path):
                found.append(path)
    return found


def open_vendor(path: Path) -> Source:
    if whole_folder := path.is_dir():
        path = slide_file_for(path) or path
    try:
        with ExitStack() as on_failure:
            reader = _Reader(path)
            on_failure.callback(reader.close)
            if whole_folder:
                _check_one_series(path.parent, reader.handle.properties)
            source = _source(reader)
            on_failure.pop_all()
    except openslide.OpenSlideUnsupportedFormatError as error:
        if path.suffix.lower() == ".mrxs":
            raise RefusedError(f"its data folder {path.stem} is missing or incomplete") from error
        raise RefusedError("it is corrupt, or not a whole-slide image") from error
    except openslide.OpenSlideError as error:
        raise RefusedError(f"it is corrupt or of an unsupported kind ({error})") from error
    return source


def _check_one_series(folder: Path, facts: Mapping[str, str]) -> None:
    """Opening the first of two slides in silence could score the wrong patient."""
    if series := facts.get("dicom.SeriesInstanceUID"):
        for path in _dicom_files(folder):
            with path.open("rb") as file:
                if series.encode() not in file.read(2**20):
                    raise RefusedError("it holds more than one slide; open one of its files")


def _source(reader: "_Reader") -> Source:
    handle, facts = reader.handle, reader.handle.properties
    check_size(*handle.dimensions)
    levels = []
    for index, (width, height) in enumerate(handle.level_dimensions):
        stated = (
            int(facts.get(f"openslide.level[{index}].tile-{s}", 0)) for s in ("width", "height")
        )
        across, down = (side if 128 <= side <= 1024 else _TILE for side in stated)
        factor = handle.level_downsamples[index]
        decode = partial(reader.tile, index, factor, (across, down))
        levels.append(Level(width, height, across, down, decode, (factor, factor)))
    left, top = (int(facts.get(f"openslide.bounds-{axis}", 0)) for axis in "xy")
    return Source(
        levels=levels,
        pixel_size=_pixel_size(facts),
        icc_profile=handle.read_region((0, 0), 0, (0, 0)).info.get("icc_profile"),
        bounds_offset=(left, top),
        close=reader.close,
    )


def _pixel_size(facts: Mapping[str, str]) -> PixelSize | None:
    x, y = (pixel_size.in_microns(facts.get(f"openslide.mpp-{axis}")) for axis in "xy")
    power = facts.get("openslide.objective-power")
    return pixel_size.believable(x, y) or pixel_size.from_objective(power)


class _Reader:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._closed = False
        self.handle = openslide.OpenSlide(path)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self.handle.close()

    def tile(self, level: int, factor: float, size: tuple[int, int], column: int, row: int) -> RGB:
        corner = (round(column * size[0] * factor), round(row * size[1] * factor))
        with self._lock:
            if self._closed:
                raise OSError("it has been closed")
            try:
                return colour.to_rgb(
                    np.asarray(self.handle.read_region(corner, level, size)), alpha=True
                )
            except openslide.OpenSlideError:
                # After one error a handle refuses every read.
                self._reopen()
                raise

    def _reopen(self) -> None:
        try:
            fresh = openslide.OpenSlide(self._path)
        except openslide.OpenSlideError as error:
            raise OSError("the file has gone or changed since it was opened") from error
        self.handle.close()
        self.handle = fresh


def _recognises(path: Path, head: bytes) -> bool:
    return is_dicom(head) or path.suffix.lower() == ".mrxs" if head else bool(slide_file_for(path))


FORMAT = Format((".mrxs",), _recognises, open_vendor)
