"""Regions from another program's annotations."""

import os
import re
from pathlib import Path
from typing import NamedTuple

import shapely
import shapely.affinity

from napari_wheresee.errors import WhereSeeError, cause_of
from napari_wheresee.exchange import asap, imagescope, qupath
from napari_wheresee.exchange.annotations import MAX_BYTES, MAX_REGIONS, Annotation, parse_xml
from napari_wheresee.regions import Region, regions_from
from napari_wheresee.slides import Slide

SUFFIXES = (".geojson", ".json", ".xml")

_LEFT_OUT = re.compile(r"(?<![a-z])(exclu(de|ded|sions?)|ignored?)(?![a-z])")
_NOT_INVASIVE = re.compile(r"(?<![a-z])([dl]cis|in[ _-]?situ|controls?|art[ei]facts?)(?![a-z])")
_INVASIVE = re.compile(r"(?<!non)(?<!non[ -])invasive")
_EVERY_CELL = "every cell"


class Imported(NamedTuple):
    regions: list[Region]
    warnings: list[str]


def read_regions(path: str | os.PathLike[str], slide: Slide) -> list[Region]:
    """The regions of a QuPath, ASAP or ImageScope file, placed on the slide."""
    return placed(read_annotations(Path(path)), slide.source.bounds_offset).regions


def read_annotations(path: Path) -> list[Annotation]:
    """At least one of them encloses an area."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise ValueError(f"it is larger than the limit of {MAX_BYTES // 2**20} MB")
        annotations = _parsed(content)
        if not annotations:
            raise ValueError("it holds no annotations")
        if len(annotations) > MAX_REGIONS:
            raise ValueError(f"it holds more than the limit of {MAX_REGIONS:,} annotations")
        if not any(each.shape.area for each in annotations):
            raise ValueError("it holds only points or lines, which are not regions")
    except (OSError, ValueError, RecursionError, shapely.errors.ShapelyError) as error:
        raise WhereSeeError(f"Cannot use {path}: {cause_of(error)}.") from error
    return annotations


def placed(annotations: list[Annotation], bounds_offset: tuple[int, int]) -> Imported:
    regions = []
    for each in annotations:
        offset = bounds_offset if each.from_bounds else (0, 0)
        shape = shapely.affinity.translate(each.shape, *offset)
        left_out = each.negative or _is_left_out(each.kind or each.name)
        label = each.kind or each.name
        every_cell = not left_out and _EVERY_CELL in label.casefold()
        regions += regions_from(shape, not left_out, label, every_cell)
    warnings = []
    if flat := sum(not each.shape.area for each in annotations):
        warnings.append(f"Points and lines are not regions: {flat} left out.")
    kinds = {a.kind for a in annotations if a.shape.area} & {
        r.name for r in regions if r.include and not r.every_cell
    }
    if len(kinds - {""}) > 1:
        warnings.append(f"All these classes are scored: {', '.join(sorted(kinds - {''})[:8])}.")
    return Imported(regions, warnings)


def _parsed(content: bytes) -> list[Annotation]:
    # Byte order marks, and the zeros of UTF-16.
    start = content[:4096].lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:1]
    if start in (b"{", b"["):
        return qupath.annotations_in(content)
    if start != b"<":
        raise ValueError("it is neither GeoJSON nor XML" if content.strip() else "it is empty")
    root = parse_xml(content)
    if root.tag == asap.ROOT:
        return asap.annotations_in(root)
    if root.tag == imagescope.ROOT:
        return imagescope.annotations_in(root)
    raise ValueError("it is XML, but not of ASAP or ImageScope")


def _is_left_out(label: str) -> bool:
    label = label.casefold()
    return bool(
        _LEFT_OUT.search(label) or (_NOT_INVASIVE.search(label) and not _INVASIVE.search(label))
    )
