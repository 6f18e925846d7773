"""A review as plain shapes with names and colours, for other programs' annotation files."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from napari_wheresee.regions import Area, rectangle
from napari_wheresee.review.findings import Entry, Findings
from napari_wheresee.scoring.palette import EXCLUDED, REGION_COLOURS, glimpse_colour, score_colour

FORMAT_VERSION = 1


class Mark(NamedTuple):
    role: Literal["region", "tile", "glimpse"]
    shape: Area
    name: str
    kind: str
    colour: str
    entry: Entry | None = None
    step: int = 0


def marks_of(findings: Findings) -> Iterator[Mark]:
    for entry in findings.entries:
        on_image = entry.box.clipped(findings.bounds)
        if not (on_image.width and on_image.height):
            continue
        name, shape = f"Tile {entry.number}", findings.part_of(entry) or rectangle(on_image)
        yield Mark("tile", shape, name, *standing_of(entry), entry)
        for step, glimpse in enumerate(entry.shown.glimpses, 1):
            label = f"{name}, glimpse {step}", f"Glimpse {step}", glimpse_colour(step)
            yield Mark("glimpse", rectangle(glimpse.boxes[0]), *label, entry, step)
    for number, region in enumerate(findings.review.regions, 1):
        # QuPath's own classes for a region of interest and for what is to be left out.
        kind = "Region*" if region.include else "Ignore*"
        name = region.name or f"Region {number}"
        yield Mark("region", region.shape, name, kind, REGION_COLOURS[region.include])


def standing_of(entry: Entry) -> tuple[str, str]:
    """Its class and colour."""
    if entry.state == "excluded":
        return "Excluded", EXCLUDED
    return entry.score or "Not scored", score_colour(entry.score, entry.basis.model.classes)
