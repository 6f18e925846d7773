"""SVS, OME-TIFF and generic TIFF through tifffile: which pages are the slide."""

import logging
import struct
import threading
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from tifffile import PHOTOMETRIC, TiffFile, TiffFileError, TiffFrame, TiffPage, TiffPageSeries

from napari_wheresee.errors import cause_of
from napari_wheresee.slides import colour, tiff_metadata, vendors
from napari_wheresee.slides.source import (
    Format,
    RefusedError,
    Source,
    aligned,
    check_size,
    names_side_picture,
)
from napari_wheresee.slides.tiff_tiles import TiffTiles

_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")

# Its complaints about a bad file would follow our own sentence onto the terminal.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


def open_tiff(path: Path) -> Source:
    with ExitStack() as on_failure:
        try:
            tiff = on_failure.enter_context(TiffFile(path))
        except (TiffFileError, struct.error) as error:
            raise RefusedError(f"it is truncated or corrupt ({cause_of(error)})") from error
        if not tiff.pages:
            raise RefusedError("it is truncated or corrupt: its header leads to no image")
        check_size(tiff.pages.first.imagewidth, tiff.pages.first.imagelength)
        if tiff.is_ndpi or tiff.is_scn or _is_ventana(tiff.pages.first):
            return vendors.open_vendor(path)
        source = _source(tiff)
        on_failure.pop_all()
    return source


def _source(tiff: TiffFile) -> Source:
    images = [level for series in tiff.series for level in series.levels]
    # An OME-TIFF may also describe the images of its sibling files.
    images = [each for each in images if each.keyframe.parent is tiff]
    images = [image for image in images if not _is_side_picture(image)]
    if not images:
        raise RefusedError("it holds no slide of its own, at most a label, macro or thumbnail")
    main = max(images, key=lambda image: (image.keyframe.is_tiled, _area(image)))
    page = main.keyframe
    check_size(page.imagewidth, page.imagelength)
    lock = threading.Lock()
    reduced = [image for image in images if _is_level_of(image, main, tiff)]
    readers = [TiffTiles(_channel_pages(image), lock) for image in (main, *reduced)]
    if page.dtype != np.uint8:
        white = colour.white_level_of(readers[-1].level(), readers[-1].samples)
        for reader in readers:
            reader.white = white
    ome = tiff_metadata.ome_pixels(tiff, page)
    # Separate channels of more than 8 bits are how fluorescence cameras store theirs.
    deep_channels = page.photometric == PHOTOMETRIC.MINISBLACK and page.dtype != np.uint8
    fluorescence = tiff_metadata.names_fluorescence(ome) or (deep_channels and "C" in main.axes)

    def close() -> None:
        with lock:
            tiff.close()

    return Source(
        levels=aligned([reader.level() for reader in readers]),
        pixel_size=tiff_metadata.stated_pixel_size(tiff, page, ome),
        icc_profile=page.iccprofile,
        not_brightfield=(
            colour.FLUORESCENCE if fluorescence else colour.not_brightfield(readers[0].channels)
        ),
        close=close,
    )


def _is_ventana(page: TiffPage) -> bool:
    """Its tiles overlap, and have to be stitched."""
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


def _is_level_of(image: TiffPageSeries, main: TiffPageSeries, tiff: TiffFile) -> bool:
    page, base = image.keyframe, main.keyframe
    alike = (page.is_tiled, page.dtype, page.samplesperpixel) == (
        base.is_tiled,
        base.dtype,
        base.samplesperpixel,
    )
    listed = any(image is level for level in main.levels)
    # In an OME-TIFF another series is another image; elsewhere it may be a level unrecognised.
    related = listed if tiff.is_ome else page.is_tiled or page.is_reduced
    return alike and related and _area(image) < _area(main)


def _channel_pages(image: TiffPageSeries) -> list[TiffPage | TiffFrame]:
    """The pages of the first focal plane and time point."""
    page_axes = len(image.keyframe.shape)
    shape, axes = image.shape[:-page_axes], image.axes[:-page_axes]
    one_sample = image.keyframe.samplesperpixel == 1
    unnamed_triple = one_sample and shape == (3,) and axes in ("Q", "I", "S")
    stack = np.arange(len(image)).reshape(shape or -1)
    if unnamed_triple:
        indices = stack
    elif "C" in axes and one_sample:
        indices = stack[tuple(slice(None) if axis == "C" else 0 for axis in axes)]
    else:
        indices = stack.ravel()[:1]
    pages = [image[int(index)] for index in indices]
    present = [page for page in pages if page is not None and page.parent is image.keyframe.parent]
    if len(present) < len(pages):
        raise RefusedError("its channels are spread over several files")
    return present


FORMAT = Format(
    (".tif", ".tiff", ".btf", ".svs", ".ndpi", ".scn", ".bif"),
    lambda _, head: head.startswith(_SIGNATURES),
    open_tiff,
)
