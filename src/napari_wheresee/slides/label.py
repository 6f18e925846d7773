"""The picture of a slide's label, where its file holds one."""

import re
from pathlib import Path

import numpy as np
import openslide
import tifffile

from napari_wheresee.slides.scenes import file_of
from napari_wheresee.slides.source import RGB
from napari_wheresee.slides.vendors import has_own_layout, slide_file_for

_NAMED = re.compile(r"^\s*label\b", re.IGNORECASE | re.MULTILINE)
_MOST_PIXELS, _MOST_PAGES = 25_000_000, 50


def read_label(slide: Path) -> RGB | None:
    """Return the label, or None if it is absent or unreadable: the slide does not need it."""
    path = file_of(slide)
    try:
        path = slide_file_for(path) or path if path.is_dir() else path
        return _read_vendor_label(path) if has_own_layout(path) else _read_tiff_label(path)
    except Exception:  # each reader and codec has error classes of its own
        return None


def _read_vendor_label(path: Path) -> RGB | None:
    with openslide.OpenSlide(path) as handle:
        sides = (handle.properties[f"openslide.associated.label.{s}"] for s in ("width", "height"))
        if np.prod([*map(int, sides)]) > _MOST_PIXELS:
            return None
        return np.asarray(handle.associated_images["label"].convert("RGB"))


def _read_tiff_label(path: Path) -> RGB | None:
    with tifffile.TiffFile(path) as tiff:
        pages = [each.aspage() for each in tiff.pages[:_MOST_PAGES]]
        # tifffile names an SVS's pages by their position, which can be wrong.
        named = [s.keyframe for s in tiff.series if s.kind != "svs" and _NAMED.match(s.name)]
        for page in (*named, *(each for each in pages if _NAMED.search(each.description[:200]))):
            is_rgb = page.axes == "YXS" and page.dtype == np.uint8 and page.shape[2] >= 3
            if is_rgb and page.imagewidth * page.imagelength <= _MOST_PIXELS:
                return np.asarray(page.asarray()[..., :3])
    return None
