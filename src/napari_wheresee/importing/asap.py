"""Reading ASAP's XML."""

from xml.etree.ElementTree import Element

import shapely

from napari_wheresee.exporting import asap
from napari_wheresee.geometry.regions import polygon_of
from napari_wheresee.importing.annotations import Annotation, check_annotations, points_of

ROOT = asap.ROOT

_AREAS = {"polygon", "rectangle", "spline"}
_DEEPEST = 16


def annotations_in(root: Element, every_kind: bool = False) -> list[Annotation]:
    parents = {group.get("Name"): group.get("PartOfGroup") for group in root.iter("Group")}
    ranks = {name: rank for rank, name in enumerate(asap.PARENTS.values(), 1)}

    def rank(element: Element) -> int:
        return ranks.get(parents.get(element.get("PartOfGroup")) or "", 0)

    elements = list(root.iter("Annotation"))
    best = min(map(rank, elements), default=0)
    chosen = [element for element in elements if every_kind or rank(element) == best]
    check_annotations(len(chosen))
    is_own = best > 0 or "format_version" in root.attrib
    found = (_annotation(element, parents) for element in chosen)
    return [each._replace(is_own=is_own, is_scored_tile=best > 0) for each in found]


def _annotation(element: Element, parents: dict[str | None, str | None]) -> Annotation:
    vertices = sorted(element.iterfind("*/Coordinate"), key=lambda each: int(each.get("Order", 0)))
    points, group = points_of(vertices), element.get("PartOfGroup", "None")
    is_area = element.get("Type", "polygon").lower() in _AREAS
    shape, lineage = polygon_of(points) if is_area else shapely.Polygon(), [group]
    # The limit also stops at groups that contain one another.
    while (parent := parents.get(lineage[-1])) not in (None, "None") and len(lineage) < _DEEPEST:
        lineage.append(parent or "")
    kind = "" if group == "None" else group
    name, colour = element.get("Name", ""), element.get("Color", "")
    return Annotation(shape, kind, name, groups=tuple(lineage[1:]), colour=colour)
