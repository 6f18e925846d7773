"""SVS, OME-TIFF and generic TIFF through tifffile: which pages are the slide."""

import logging
import math
import struct
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import ParseError

import numpy as np
from tifffile import PHOTOMETRIC, TiffFile, TiffFrame, TiffPage, TiffPageSeries

from napari_wheresee.common.errors import cause_of
from napari_wheresee.slides import colour, tiff_metadata, vendors
from napari_wheresee.slides.channels import as_declared
from napari_wheresee.slides.planes import sharpest
from napari_wheresee.slides.scenes import Scene, Scenes
from napari_wheresee.slides.source import (
    Format,
    Level,
    RefusedError,
    Source,
    align_levels,
    check_planes,
    check_size,
    names_side_picture,
    place_level,
    scene_number,
)
from napari_wheresee.slides.tiff_tiles import TiffTiles

_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_MOST_PHILIPS_SAMPLES = 2**26
_OF_EVERY_LEVEL = ("is_tiled", "dtype", "samplesperpixel")
_MISREADINGS = (
    *(ValueError, LookupError, TypeError, AttributeError, ArithmeticError, AssertionError),
    *(RuntimeError, ParseError, struct.error),
)

# Its complaints about a bad file would follow our own sentence onto the terminal.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


class _Image(NamedTuple):
    """One scene: its levels from the finest, and its place along any axes but focus and colour."""

    levels: list[TiffPageSeries]
    place: int


def open_tiff(path: Path, scene: int | None) -> Source:
    with ExitStack() as on_failure, _refuse_bad_header():
        tiff = on_failure.enter_context(TiffFile(path))
        if _needs_openslide(tiff, path):
            return vendors.open_vendor(path, scene)
        _check_pages(tiff)
        try:
            source = _source(tiff, scene)
        except (RefusedError, *_MISREADINGS):
            # Philips leaves out tiles in ways that only OpenSlide knows.
            if tiff.is_philips and _is_whole(tiff):
                return vendors.open_vendor(path, scene)
            raise
        on_failure.pop_all()
    return source


def scenes_in(path: Path) -> Scenes:
    with _refuse_bad_header(), TiffFile(path) as tiff:
        if _needs_openslide(tiff, path) or tiff.is_svs or tiff.is_philips:
            return Scenes()
        _check_pages(tiff)
        return _images(tiff)[1]


@contextmanager
def _refuse_bad_header() -> Iterator[None]:
    """Refuse a file whose damaged header makes tifffile fail, which it can in many ways."""
    try:
        yield
    except _MISREADINGS as error:
        raise RefusedError(f"it is truncated or corrupt ({cause_of(error)})") from error


def _needs_openslide(tiff: TiffFile, path: Path) -> bool:
    """Whether the file's tiles overlap, or lie in a layout of the scanner's own."""
    if not tiff.pages:
        raise RefusedError("it is truncated or corrupt: its header leads to no image")
    first = tiff.pages.first
    check_size(first.imagewidth, first.imagelength)
    return bool(tiff.is_ndpi or tiff.is_scn or _is_ventana(first) or vendors.has_own_layout(path))


def _is_whole(tiff: TiffFile) -> bool:
    ends = (np.add(page.dataoffsets, page.databytecounts).max() for page in tiff.pages)
    return bool(max(ends) <= tiff.filehandle.size)


def _check_pages(tiff: TiffFile) -> None:
    """Refuse a circle of pages, which hangs tifffile, and huge tiles, which abort OpenSlide."""
    seen = set()
    for page in tiff.pages:
        if page.offset in seen:
            raise RefusedError("it is corrupt: its header lists the same image again and again")
        seen.add(page.offset)
        if tiff.is_philips and math.prod(page.chunks) > _MOST_PHILIPS_SAMPLES:
            raise RefusedError("it is corrupt: its header claims tiles of an impossible size")


def _images(tiff: TiffFile) -> tuple[list[_Image], Scenes]:
    pictures = [level for series in tiff.series for level in series.levels]
    # An OME-TIFF may also describe the images of its sibling files.
    pictures = [each for each in pictures if each.keyframe.parent is tiff]
    pictures = [each for each in pictures if not _is_side_picture(each)]
    if not pictures:
        raise RefusedError("it holds no slide of its own, at most a label, macro or thumbnail")
    check_planes(len(pictures))
    left = sorted(pictures, key=lambda each: (each.keyframe.is_tiled, _area(each)), reverse=True)
    main, images = left[0], []
    while left:
        base, *left = left
        levels = [base, *(each for each in left if _is_level_of(each, base, tiff))]
        left = [each for each in left if each not in levels and _is_scan_beside(each, main, tiff)]
        images += [_Image(levels, place) for place in range(len(_stack(base)))]
    images.sort(key=lambda image: pictures.index(image.levels[0]))
    pages = [image.levels[0].keyframe for image in images]
    names = [image.levels[0].name or "" for image in images]
    listed = (
        Scene(name, p.imagewidth, p.imagelength) for name, p in zip(names, pages, strict=True)
    )
    return images, Scenes(tuple(listed), 1 + [each.levels[0] for each in images].index(main))


def _source(tiff: TiffFile, scene: int | None) -> Source:
    images, scenes = _images(tiff)
    levels, place = images[scene_number(scenes, scene) - 1]
    main, page, lock = levels[0], levels[0].keyframe, threading.Lock()
    check_size(page.imagewidth, page.imagelength)

    def reader(level: TiffPageSeries, plane: int) -> TiffTiles:
        return TiffTiles(_pages(level, _stack(level)[place, plane]), lock)

    planes = [reader(main, plane) for plane in range(_stack(main).shape[1])]
    levels = [each for each in levels if _stack(each).shape == _stack(main).shape]
    white = 255.0
    if page.dtype != np.uint8:
        coarsest = reader(levels[-1], 0)
        white = colour.white_level_of(coarsest.level(), coarsest.samples)
    for each in planes:
        each.white = white
    plane, notes = sharpest([each.level() for each in planes])
    readers = [planes[plane], *(reader(level, plane) for level in levels[1:])]
    for each in readers:
        each.white = white
    ome = tiff_metadata.ome_pixels(tiff, main)

    def close() -> None:
        with lock:
            tiff.close()

    has_dyes = tiff_metadata.names_fluorescence(ome)
    source = Source(
        levels=align_levels([each.level() for each in readers]),
        pixel_size=tiff_metadata.stated_pixel_size(tiff, page, ome),
        icc_profile=page.iccprofile,
        not_brightfield=colour.FLUORESCENCE
        if has_dyes
        else colour.not_brightfield(readers[0].channels),
        close=close,
        scenes=scenes,
        notes=notes,
    )
    # Separate channels of more than 8 bits are how fluorescence cameras store theirs.
    is_deep = page.photometric == PHOTOMETRIC.MINISBLACK and page.dtype != np.uint8
    return as_declared(source, tiff_metadata.channels_of(tiff, ome), is_deep and "C" in main.axes)


def _is_ventana(page: TiffPage) -> bool:
    """Whether it is a Ventana scan, whose tiles overlap and have to be stitched."""
    packet = page.tags.valueof("XMP", b"")
    return b"<iScan" in (packet.encode() if isinstance(packet, str) else packet)


def _area(image: TiffPageSeries) -> int:
    return image.keyframe.imagewidth * image.keyframe.imagelength


def _is_side_picture(image: TiffPageSeries) -> bool:
    page = image.keyframe
    # tifffile names an SVS's pages by position, which is wrong when the label comes first.
    name = "" if image.kind == "svs" else image.name
    texts = (name, page.description[:200], str(page.tags.valueof("PageName", "")))
    return any(map(names_side_picture, texts))


def _are_alike(one: TiffPageSeries, other: TiffPageSeries) -> bool:
    return all(getattr(one.keyframe, n) == getattr(other.keyframe, n) for n in _OF_EVERY_LEVEL)


def _is_level_of(image: TiffPageSeries, main: TiffPageSeries, tiff: TiffFile) -> bool:
    page, base = image.keyframe, main.keyframe
    if not (_are_alike(image, main) and _area(image) < _area(main)):
        return False
    # In an OME-TIFF another series is another image; elsewhere it may be a level unrecognised.
    if tiff.is_ome:
        return image in main.levels
    if not (page.is_tiled or page.is_reduced):
        return False
    sizes = (
        (p.imagewidth, p.imagelength, p.tilewidth or 1, p.tilelength or 1) for p in (base, page)
    )
    finest, other = (Level(*size, lambda *_: None) for size in sizes)
    return place_level(other, finest) is not None


def _is_scan_beside(image: TiffPageSeries, main: TiffPageSeries, tiff: TiffFile) -> bool:
    """Whether it is a further scan. A scanner's TIFF has one, and the rest may show the label."""
    page, first = image.keyframe, tiff.pages.first
    is_series = any(image is each for each in tiff.series)
    if tiff.is_ome:
        return is_series or not page.is_reduced
    is_scanners = first.is_svs or first.is_philips or first.is_qpi or first.is_bif
    return _are_alike(image, main) and not (is_scanners or page.is_reduced)


def _stack(image: TiffPageSeries) -> np.ndarray:
    """Return the indices of an image's pages, as scenes × focal planes × channels."""
    page_axes = len(image.keyframe.shape)
    shape, axes = image.shape[:-page_axes], image.axes[:-page_axes]
    check_planes(math.prod(shape) // (shape[axes.index("C")] if "C" in axes else 1))
    one_sample = image.keyframe.samplesperpixel == 1
    if one_sample and shape == (3,) and axes in ("Q", "I", "S"):
        axes = "C"
    # Grey pages are no scans of their own, and nor are channels that are each in colour.
    inner = "ZC" if one_sample else "Z"
    stack = np.arange(len(image)).reshape(shape or ())
    kept = "".join(a for a in axes if a in inner or (a != "C" and (not one_sample or "C" in axes)))
    stack = stack[tuple(slice(None) if axis in kept else 0 for axis in axes)]
    order = sorted(range(len(kept)), key=lambda at: inner.find(kept[at]))
    sizes = dict(zip(kept, np.shape(stack), strict=True))
    return np.transpose(stack, order).reshape(-1, sizes.get("Z", 1), sizes.get("C", 1))


def _pages(image: TiffPageSeries, indices: np.ndarray) -> list[TiffPage | TiffFrame]:
    pages = [image[int(index)] for index in indices]
    present = [page for page in pages if page is not None and page.parent is image.keyframe.parent]
    if len(present) < len(pages):
        raise RefusedError("its channels or planes are spread over several files")
    return present


FORMAT = Format(
    (
        ".tif",
        ".tiff",
        ".tf2",
        ".tf8",
        ".btf",
        ".ptif",
        ".qptiff",
        ".svs",
        ".avs",
        ".ndpi",
        ".scn",
        ".bif",
    ),
    lambda _, head: head.startswith(_SIGNATURES),
    open_tiff,
    scenes_in,
)
