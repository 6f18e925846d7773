"""A review as plain shapes with names and colours, for other programs' annotation files."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from shapely import Polygon

from napari_wheresee.drawing.palette import (
    CONTROL,
    CORE,
    EXCLUDED,
    NO_TUMOUR,
    class_colour,
    glimpse_colour,
    region_colour,
    score_colour,
)
from napari_wheresee.exporting.region_labels import LABELS, label_of
from napari_wheresee.geometry.regions import Area, RegionClass, polygons_of, rectangle
from napari_wheresee.microarray.cores import Core
from napari_wheresee.review.entry import Entry
from napari_wheresee.review.findings import Findings
from napari_wheresee.scoring.results.reasons import Code

FORMAT_VERSION = 1


class Shape(NamedTuple):
    role: Literal["region", "tile", "glimpse", "core"]
    outline: Area
    name: str
    kind: str
    colour: str
    entry: Entry | None = None
    step: int = 0
    core: Core | None = None


def shapes_of(findings: Findings) -> Iterator[Shape]:
    for entry in findings.entries:
        on_image = entry.box.clipped(findings.bounds)
        if not (on_image.width and on_image.height):
            continue
        name, shape = f"Tile {entry.number}", findings.tiles.part_of(entry) or rectangle(on_image)
        yield Shape("tile", shape, name, *class_and_colour(entry), entry)
        for step, glimpse in enumerate(entry.shown.glimpses, 1):
            label = f"{name}, glimpse {step}", f"Glimpse {step}", glimpse_colour(step)
            yield Shape("glimpse", rectangle(glimpse.boxes[0]), *label, entry, step)
    for number, region in enumerate(findings.regions, 1):
        name = region.name or f"Region {number}"
        yield Shape("region", region.shape, name, label_of(region), region_colour(region))
    for core in findings.review.array.cores if findings.review.array else ():
        yield Shape("core", core.circle, core.name, "Core", CORE, core=core)
    look = LABELS[RegionClass.CONTROL], class_colour(RegionClass.CONTROL)
    for control in (each for each in findings.controls if not each.piece.is_drawn):
        yield Shape("region", control.piece.shape, control.piece.name or control.verdict, *look)


def tumour_polygons(findings: Findings) -> list[Polygon]:
    """Return the polygons of the tumour's outline, the largest first."""
    tumour = findings.tumour
    return sorted(polygons_of(tumour.outline()), key=lambda each: -each.area) if tumour else []


def class_and_colour(entry: Entry) -> tuple[str, str]:
    if entry.is_excluded:
        return "Excluded", EXCLUDED
    if entry.in_control:
        return "Control", CONTROL
    if entry.score is None and entry.shown.lacks_score_for(Code.NO_TUMOUR):
        return "No tumour", NO_TUMOUR
    return entry.score or "Not scored", score_colour(entry.score, entry.basis.scores)
