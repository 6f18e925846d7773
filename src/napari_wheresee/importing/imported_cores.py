"""A microarray from the cores among another program's annotations."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely.affinity

from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.geometry.regions import box_around
from napari_wheresee.importing.annotations import Annotation
from napari_wheresee.microarray.cores import CaseMap, Core, Microarray
from napari_wheresee.microarray.lattice import lattice_of
from napari_wheresee.microarray.names import MOST_LINES, Place, place_of
from napari_wheresee.slides import Slide

_RENAMED = "The imported names are not like B3, so the cores are named from the top left."


def imported_cores(annotations: Sequence[Annotation], slide: Slide) -> Microarray | None:
    """Return the microarray that the annotations' cores form, or None if they have no core."""
    found = [(each, each.core) for each in annotations if each.core and each.shape.area]
    if not found:
        return None
    offset = slide.source.bounds_offset
    boxes = [box_around(shapely.affinity.translate(each.shape, *offset)) for each, _ in found]
    there = [box for box, (_, label) in zip(boxes, found, strict=True) if not label.is_missing]
    if not there or any(0 in box.clipped(slide.bounds)[2:] for box in there):
        problem = "some lie outside it" if there else "all of them are marked as missing"
        raise WhereSeeError(f"Cannot use these cores for {slide.name}: {problem}.")
    # QuPath can also put the number first.
    named = [place_of(re.sub(r"^(\d+)\W*([A-Za-z]+)$", r"\2\1", each.name)) for each, _ in found]
    places = [place for place in named if place]
    is_named = len(set(places)) == len(found)
    cores = [
        Core(number + 1, boxes[number], place, found[number][1].is_missing)
        for number, place in enumerate(places if is_named else _infer_places(boxes))
    ]
    array = Microarray.of(cores, [] if is_named else [_RENAMED])
    cases = {c.name: label.case for c, (_, label) in zip(cores, found, strict=True) if label.case}
    return replace(array, case_map=CaseMap(*array.shape, cases) if cases else None)


def _infer_places(boxes: Sequence[Box]) -> list[Place]:
    centres = np.array([box.centre for box in boxes])
    if len(np.unique(centres, axis=0)) == len(boxes) <= MOST_LINES**2 // 4:
        lattice = lattice_of(centres, boxes[0].width)
        if len(lattice.points) == len(boxes) and lattice.places.max() < MOST_LINES:
            by_centre = dict(zip(map(tuple, lattice.points), lattice.places.tolist(), strict=True))
            return [(by_centre[box.centre][1], by_centre[box.centre][0]) for box in boxes]
    raise WhereSeeError("The imported cores have no names like B3, and lie in no grid.")
