"""Regions from another program's annotations."""

import gzip
import logging
import os
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely

from napari_wheresee.common.errors import WhereSeeError, cause_of
from napari_wheresee.exporting.region_labels import as_labelled
from napari_wheresee.geometry.regions import (
    Area,
    Region,
    RegionClass,
    even_odd,
    regions_from,
    surface,
)
from napari_wheresee.importing import asap, imagescope, ndpa, qupath
from napari_wheresee.importing.annotations import MAX_BYTES, Annotation, check_vertices, parse_xml
from napari_wheresee.importing.crossings import check_crossings
from napari_wheresee.importing.region_classes import (
    Use,
    Uses,
    check_answered,
    check_uses,
    own_name,
    remarks,
    taken_for,
)
from napari_wheresee.slides import Slide

SUFFIXES = (".geojson", ".geojson.gz", ".geojson.zip", ".zip", ".xml", ".ndpa", ".json", ".json.gz")

_XML_READERS = {each.ROOT: each.annotations_in for each in (asap, imagescope, ndpa)}
_UNPACKING = (EOFError, zlib.error, zipfile.BadZipFile, gzip.BadGzipFile, RuntimeError)

log = logging.getLogger(__name__)


class Imported(NamedTuple):
    regions: list[Region]
    warnings: list[str]
    # What each class was taken for, or None if a person has yet to say.
    uses: Mapping[str, Use | None]


def read_regions(
    path: str | os.PathLike[str], slide: Slide, classes: Mapping[str, str] | None = None
) -> list[Region]:
    """The regions of a QuPath, ASAP, ImageScope or NDP.view file, placed on the slide.

    `classes` says of any class whether to "include", "exclude" or "ignore" it. A class that is
    not known, and that would otherwise be scored, raises `WhereSeeError` unless it is listed there.
    """
    regions, warnings, _ = place_regions(
        read_annotations(Path(path)), slide, check_uses(classes or {})
    )
    for warning in warnings:
        log.warning("%s: %s", path, warning)
    return regions


def read_annotations(path: Path) -> list[Annotation]:
    """Return a file's annotations with valid shapes, of which at least one encloses an area."""
    try:
        if not (annotations := _parse(unpack(path))):
            raise ValueError("it holds no annotations")
        parts = [_polygons(each.shape) for each in annotations]
        check_vertices(sum(shapely.get_num_coordinates([each.shape for each in annotations])))
        check_crossings([polygon for own in parts for polygon in own])
        annotations = [a._replace(shape=_mend(p)) for a, p in zip(annotations, parts, strict=True)]
        if not any(each.shape.area for each in annotations):
            raise ValueError("it holds only points or lines, which are not regions")
    except (OSError, ValueError, RecursionError, shapely.errors.ShapelyError) as error:
        raise WhereSeeError(f"Cannot use {path}: {cause_of(error)}.") from error
    return annotations


def place_regions(
    annotations: Sequence[Annotation],
    slide: Slide,
    said: Uses | None = None,
    answers: Mapping[str, RegionClass] | None = None,
) -> Imported:
    """Return the annotations as regions on the slide.

    An unknown class is refused, unless the caller can ask and gives the `answers` so far.
    """
    given = {k: Use.INCLUDE if v.counts else Use.EXCLUDE for k, v in (answers or {}).items()}
    areas, said = [each for each in annotations if each.shape.area], {**(said or {}), **given}
    flat = len(annotations) - len(areas)
    warnings = [f"Points and lines are not regions: {flat} left out."] * bool(flat)
    if not areas:
        return Imported([], warnings, {})
    regions, taken = [], taken_for(areas, said)
    if answers is None:
        check_answered(taken, slide.name)
    uses: dict[str, Use | None] = {}
    for each, (label, use, every_cell, shape, kind) in zip(areas, taken, strict=True):
        if use in (Use.INCLUDE, Use.EXCLUDE):
            include = use is Use.INCLUDE
            kind = (answers or {}).get(label, kind)
            kind = kind if kind and kind.counts == include else None
            on_slide = _place_on_slide(each._replace(shape=shape), slide)
            plain = regions_from(on_slide, include, own_name(each), every_cell and include)
            regions += [as_labelled(replace(part, kind=kind), label) for part in plain]
        # Of one class, some regions may lie inside the tumour and others beside it.
        if use is None or uses.get(label, Use.IGNORE) is Use.IGNORE:
            uses[label] = use
    return Imported(regions, [*warnings, *remarks(areas, taken, said)], uses)


def _place_on_slide(annotation: Annotation, slide: Slide) -> Area:
    source = slide.source
    if not annotation.on_glass:
        offset = source.bounds_offset if annotation.from_bounds else (0, 0)
        return shapely.transform(annotation.shape, lambda points: points + offset)
    if not (source.centre_on_glass and source.pixel_size):
        raise WhereSeeError(
            f"Cannot place NDPA regions on {slide.name}: it does not say where it lay on the "
            "glass. Use the Hamamatsu scan that they were drawn on."
        )
    centre, nanometres = source.centre_on_glass, 1000 * np.array(source.pixel_size)
    return shapely.transform(
        annotation.shape, lambda at: (at - centre) / nanometres + slide.bounds.centre
    )


def _polygons(shape: Area) -> list[shapely.Polygon]:
    """Return a shape's polygons, even those whose area is zero because they cross themselves."""
    if isinstance(shape, shapely.Polygon):
        return [] if shape.is_empty else [shape]
    return [polygon for part in getattr(shape, "geoms", ()) for polygon in _polygons(part)]


def _mend(polygons: list[shapely.Polygon]) -> Area:
    shapes = [*map(even_odd, polygons)]
    return shapes[0] if len(shapes) == 1 else surface(shapely.union_all(shapes))


def unpack(path: Path) -> bytes:
    """Return a file's content, unpacked if it is gzip or zip. Reading stops at the size limit."""
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    try:
        if content.startswith(b"\x1f\x8b"):
            with gzip.open(path) as packed:
                content = packed.read(MAX_BYTES + 1)
        elif content.startswith(b"PK") and len(content) <= MAX_BYTES:
            with zipfile.ZipFile(path) as archive, archive.open(_only_member(archive)) as member:
                content = member.read(MAX_BYTES + 1)
    except _UNPACKING as error:
        raise ValueError(f"it cannot be unpacked ({cause_of(error)})") from error
    if len(content) > MAX_BYTES:
        raise ValueError(f"it is larger than the limit of {MAX_BYTES // 2**20} MB")
    return content


def _only_member(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    # Skip folders, and the hidden files that macOS adds.
    files = [m for m in archive.infolist() if m.filename.rpartition("/")[2][:1] not in ("", ".")]
    files = [each for each in files if each.filename.lower().endswith(SUFFIXES)] or files
    if len(files) != 1:
        raise ValueError(f"it holds {len(files)} files; unzip the one that you mean")
    # Python unpacks the other kinds whole, whatever their size.
    if files[0].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("it is not an ordinary zip; unzip it first")
    return files[0]


def _parse(content: bytes) -> list[Annotation]:
    # Skip byte order marks, and the zeros of UTF-16.
    start = content[:4096].lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:1]
    if start in (b"{", b"["):
        return qupath.annotations_in(content)
    if start != b"<":
        raise ValueError("it is neither GeoJSON nor XML" if content.strip() else "it is empty")
    if (root := parse_xml(content)).tag not in _XML_READERS:
        raise ValueError("it is XML, but not of ASAP or ImageScope, nor of NDP.view")
    return _XML_READERS[root.tag](root)
