"""Choosing a format by content, and turning its failures into one sentence."""

import logging
import os
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import numpy as np

from napari_wheresee.common.errors import SlideError, WhereSeeError, cause_of
from napari_wheresee.common.files import cache_folder, make_printable
from napari_wheresee.common.logs import explain_error
from napari_wheresee.slides import ome_zarr, picture, pixel_size, tiff, vendors
from napari_wheresee.slides.arrays import array_source
from napari_wheresee.slides.identity import content_of
from napari_wheresee.slides.remembered import recall_mpp
from napari_wheresee.slides.scenes import file_and_scene, file_of
from napari_wheresee.slides.slide import Slide
from napari_wheresee.slides.source import Format, RefusedError, scene_number
from napari_wheresee.slides.unreadable import way_forward

# The first that recognises a file opens it. A format is one module here and one line below.
FORMATS: tuple[Format, ...] = (
    ome_zarr.FORMAT,
    vendors.FORMAT,
    tiff.FORMAT,
    picture.FORMAT,
)

_HEAD_BYTES = 132
# Raise it when a file comes to give other pixels, so that kept levels are not reused.
_READING = 2

log = logging.getLogger(__name__)


def open_slide(
    path: str | os.PathLike[str] | np.ndarray, mpp: float | None = None, icc: bool = True
) -> Slide:
    """Open a slide, or an array of rows × columns × RGB, for use in a `with` block.

    `mpp` (µm per pixel) overrides a size typed into the dock earlier, which overrides the
    file's own. `icc` converts an embedded colour profile to sRGB. Of a file with several
    images this opens the largest, and `a.tif#2` the second.
    """
    if isinstance(path, np.ndarray):
        return _open_array(path, mpp)
    path = Path(path)
    if path.name in ome_zarr.MARKERS:
        # A file dialog cannot choose the folder itself.
        path = path.parent
    if mpp is not None:
        pixel_size.check_pixel_size(mpp)
    try:
        file, scene = file_and_scene(path)
        kind = _format_of(file)
        if scene:
            scene_number(kind.scenes(file), scene)
        source = kind.open(file, scene)
        path = source.scenes.path(file, scene)
        name = make_printable(path.name or path.resolve().name)
        levels_folder = cache(partial(_levels_folder, path, icc))
        slide = Slide(source, name, path, icc, levels_folder)
        if given := mpp or recall_mpp(path):
            slide.pixel_size = pixel_size.check_pixel_size(given)
    except WhereSeeError:
        raise
    except (RefusedError, OSError) as error:
        raise SlideError(f"Cannot open {path}: {cause_of(error)}.") from error
    except Exception as error:  # a parser can fail in any way, and so can we
        raise SlideError(explain_error(error, f"open {path}")) from error
    log.info("Opened %s: %d × %d pixels of %s µm.", path, slide.width, slide.height, slide.mpp)
    return slide


def _open_array(pixels: np.ndarray, mpp: float | None) -> Slide:
    try:
        if pixels.ndim != 3 or pixels.shape[2] not in (3, 4) or pixels.dtype.kind not in "uif":
            raise RefusedError(
                f"it must be numbers in rows × columns × RGB, not {pixels.dtype} in {pixels.shape}"
            )
        if pixels.dtype.kind == "i" and pixels.size and 0 <= pixels.min() <= pixels.max() <= 255:
            pixels = pixels.astype(np.uint8)
        slide = Slide(array_source([pixels], alpha=pixels.shape[2] == 4), "the array")
    except RefusedError as error:
        raise SlideError(f"Cannot open the array: {error}.") from error
    slide.pixel_size = None if mpp is None else pixel_size.check_pixel_size(mpp)
    return slide


def is_slide_folder(path: Path) -> bool:
    return any(each.recognises(path, b"") for each in FORMATS)


def _levels_folder(path: Path, icc: bool) -> Path:
    edition = f"{content_of(path)}-{file_of(path).stat().st_mtime_ns}-{'icc' if icc else 'raw'}"
    return cache_folder() / "levels" / f"{edition}-{_READING}"


def scenes_at(path: Path) -> list[Path]:
    """Return every image of a file. One that cannot be opened is listed, to fail when used."""
    with suppress(Exception):
        return _format_of(path).scenes(path).paths(path)
    return [path]


def is_readable_kind(path: Path) -> bool:
    with suppress(RefusedError, OSError):
        return bool(_format_of(path))
    return False


def _format_of(path: Path) -> Format:
    head = b""
    if not path.is_dir():
        with path.open("rb") as file:
            if not (head := file.read(_HEAD_BYTES)):
                raise RefusedError("the file is empty")
    # A VSI file is a TIFF of previews, which must not be scored in place of the slide.
    for each in FORMATS if path.suffix.lower() != ".vsi" else ():
        if each.recognises(path, head):
            return each
    if head:
        raise RefusedError(
            way_forward(path) or "it is not a slide or picture in a format that can be read"
        )
    raise RefusedError("it is a folder that holds no OME-Zarr, DICOM or MIRAX slide")
