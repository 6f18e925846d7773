"""Choosing a backend by content, and turning its failures into one sentence."""

import os
from pathlib import Path

from napari_wheresee.errors import SlideError, WhereSeeError, cause_of
from napari_wheresee.files import cache_folder, printable
from napari_wheresee.slides import picture, pixel_size, remembered, tiff, vendors
from napari_wheresee.slides.slide import Slide
from napari_wheresee.slides.source import RefusedError, Source

_ZARR_MARKERS = ("zarr.json", ".zgroup", ".zattrs")


def open_slide(path: str | os.PathLike[str], mpp: float | None = None, icc: bool = True) -> Slide:
    """Open a slide, for use in a `with` block.

    `mpp` (µm per pixel) overrides a size typed into the dock earlier, which overrides the
    file's own. `icc` converts an embedded colour profile to sRGB.
    """
    path = Path(path)
    if path.name in _ZARR_MARKERS:
        # A file dialog cannot choose the folder itself.
        path = path.parent
    if mpp is not None:
        pixel_size.checked(mpp)
    try:
        source = _open_source(path)
        fingerprint = remembered.fingerprint(path)
        edition = f"{fingerprint}-{path.stat().st_mtime_ns}-{'icc' if icc else 'raw'}"
        name = printable(path.name or path.resolve().name)
        slide = Slide(source, name, path, icc, cache_folder() / "levels" / edition)
    except WhereSeeError:
        raise
    except (RefusedError, OSError) as error:
        raise SlideError(f"Cannot open {path}: {cause_of(error)}.") from error
    except Exception as error:  # a parser can fail in any way on a broken header
        raise SlideError(f"Cannot open {path}: it is corrupt ({cause_of(error)}).") from error
    slide.fingerprint = fingerprint
    if given := mpp or remembered.recall_mpp(fingerprint):
        slide.pixel_size = pixel_size.checked(given)
    return slide


def is_slide_folder(path: Path) -> bool:
    return is_zarr(path) or vendors.slide_file_for(path) is not None


def is_zarr(folder: Path) -> bool:
    return any((folder / marker).exists() for marker in _ZARR_MARKERS)


def _open_source(path: Path) -> Source:
    if path.is_dir():
        if is_zarr(path):
            from napari_wheresee.slides.ome_zarr import open_ome_zarr  # zarr is slow to import

            return open_ome_zarr(path)
        if not (member := vendors.slide_file_for(path)):
            raise RefusedError("it is a folder that holds no OME-Zarr, DICOM or MIRAX slide")
        return vendors.open_vendor(member, whole_folder=True)
    with path.open("rb") as file:
        head = file.read(132)
    if not head:
        raise RefusedError("the file is empty")
    if vendors.is_dicom(head) or path.suffix.lower() == ".mrxs":
        return vendors.open_vendor(path)
    if head.startswith(tiff.SIGNATURES):
        return tiff.open_tiff(path)
    if head.startswith(picture.SIGNATURES):
        return picture.open_picture(path)
    raise RefusedError("it is not a slide or picture in a format that can be read")
