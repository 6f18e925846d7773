"""Writing ASAP's XML. It has no holes, so an outline goes in to each hole and back."""

import re
from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from napari_wheresee.common.files import write_text
from napari_wheresee.exporting.format import Format, Request
from napari_wheresee.exporting.result_fields import result_fields
from napari_wheresee.exporting.shapes import FORMAT_VERSION, Shape, shapes_of
from napari_wheresee.geometry.regions import as_one_path, polygons_of

ROOT = "ASAP_Annotations"

# The groups that scored tiles and glimpses are filed under.
PARENTS = {"tile": "WhereSee tiles", "glimpse": "WhereSee glimpses"}
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def _write(request: Request) -> None:
    about = {"format_version": str(FORMAT_VERSION)} | result_fields(request.findings)
    root = Element(ROOT, _as_xml(about))
    annotations, groups = SubElement(root, "Annotations"), SubElement(root, "AnnotationGroups")
    shapes = list(shapes_of(request.findings))
    for shape in shapes:
        for polygon in polygons_of(shape.outline):
            named = {"Name": shape.name, "Type": "Polygon", "PartOfGroup": shape.kind}
            outline = _add(annotations, "Annotation", named | {"Color": shape.colour})
            coordinates = SubElement(outline, "Coordinates")
            for order, (x, y) in enumerate(as_one_path(polygon).tolist()):
                SubElement(coordinates, "Coordinate", Order=str(order), X=repr(x), Y=repr(y))
    for name, (parent, colour) in _groups(shapes).items():
        group = _add(groups, "Group", {"Name": name, "PartOfGroup": parent, "Color": colour})
        SubElement(group, "Attributes")
    indent(root, "\t")
    write_text(request.path, f'<?xml version="1.0"?>\n{tostring(root, "unicode")}\n')


def _groups(shapes: Iterable[Shape]) -> dict[str, tuple[str, str]]:
    groups = dict.fromkeys(PARENTS.values(), ("None", "#808080"))
    return groups | {
        shape.kind: (PARENTS.get(shape.role, "None"), shape.colour) for shape in shapes
    }


def _add(parent: Element, tag: str, attributes: dict[str, str]) -> Element:
    return SubElement(parent, tag, _as_xml(attributes))


def _as_xml(attributes: dict[str, str]) -> dict[str, str]:
    return {name: _NOT_IN_XML.sub("?", text) for name, text in attributes.items()}


FORMAT = Format(".xml", "ASAP XML", _write, holds_regions=True)
