"""ASAP's XML, in and out. It knows no holes, so a path goes in to each and back."""

import re
from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import shapely

from napari_wheresee.exchange.annotations import Annotation, check_annotations, points_of
from napari_wheresee.exchange.format import Format, Request
from napari_wheresee.exchange.marks import FORMAT_VERSION, Mark, marks_of
from napari_wheresee.exchange.result_fields import result_fields
from napari_wheresee.files import write_text
from napari_wheresee.regions import as_one_path, polygon_of, polygons_of

ROOT = "ASAP_Annotations"

_AREAS = {"polygon", "rectangle", "spline"}
# The groups that scored tiles and glimpses are filed under.
_PARENTS = {"tile": "WhereSee tiles", "glimpse": "WhereSee glimpses"}
_DEEPEST = 16
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def annotations_in(root: Element, every_kind: bool = False) -> list[Annotation]:
    parents = {group.get("Name"): group.get("PartOfGroup") for group in root.iter("Group")}
    ranks = {name: rank for rank, name in enumerate(_PARENTS.values(), 1)}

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
    # The limit also ends a ring of groups.
    while (parent := parents.get(lineage[-1])) not in (None, "None") and len(lineage) < _DEEPEST:
        lineage.append(parent or "")
    kind = "" if group == "None" else group
    name, colour = element.get("Name", ""), element.get("Color", "")
    return Annotation(shape, kind, name, groups=tuple(lineage[1:]), colour=colour)


def _write(request: Request) -> None:
    about = {"format_version": str(FORMAT_VERSION)} | result_fields(request.findings)
    root = Element(ROOT, _as_xml(about))
    annotations, groups = SubElement(root, "Annotations"), SubElement(root, "AnnotationGroups")
    marks = list(marks_of(request.findings))
    for mark in marks:
        for polygon in polygons_of(mark.shape):
            named = {"Name": mark.name, "Type": "Polygon", "PartOfGroup": mark.kind}
            outline = _add(annotations, "Annotation", named | {"Color": mark.colour})
            coordinates = SubElement(outline, "Coordinates")
            for order, (x, y) in enumerate(as_one_path(polygon).tolist()):
                SubElement(coordinates, "Coordinate", Order=str(order), X=repr(x), Y=repr(y))
    for name, (parent, colour) in _groups(marks).items():
        group = _add(groups, "Group", {"Name": name, "PartOfGroup": parent, "Color": colour})
        SubElement(group, "Attributes")
    indent(root, "\t")
    write_text(request.path, f'<?xml version="1.0"?>\n{tostring(root, "unicode")}\n')


def _groups(marks: Iterable[Mark]) -> dict[str, tuple[str, str]]:
    groups = dict.fromkeys(_PARENTS.values(), ("None", "#808080"))
    return groups | {mark.kind: (_PARENTS.get(mark.role, "None"), mark.colour) for mark in marks}


def _add(parent: Element, tag: str, attributes: dict[str, str]) -> Element:
    return SubElement(parent, tag, _as_xml(attributes))


def _as_xml(attributes: dict[str, str]) -> dict[str, str]:
    return {name: _NOT_IN_XML.sub("?", text) for name, text in attributes.items()}


FORMAT = Format(".xml", "ASAP XML", _write, holds_regions=True)
