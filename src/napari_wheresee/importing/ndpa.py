"""Reading Hamamatsu NDP.view's NDPA, which counts nanometres from the middle of the glass."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element

import numpy as np
import shapely

from napari_wheresee.geometry.regions import Area, polygon_of
from napari_wheresee.importing.annotations import Annotation, check_annotations, check_coordinates
from napari_wheresee.importing.pen_strokes import Points, closed_chains

ROOT = "annotations"


def annotations_in(root: Element) -> list[Annotation]:
    views = [
        (view, each)
        for view in root.iterfind("ndpviewstate")
        for each in view.iterfind("annotation")
    ]
    check_annotations(len(views))
    found, lines = {}, {}
    for at, (view, drawn) in enumerate(views):
        if not view.findtext("coordformat", "nano").strip().startswith("nano"):
            raise ValueError("its positions are not in nanometres")
        points = _numbers(drawn.iterfind("pointlist/point"), "x", "y")
        if drawn.findtext("closed", "1").strip() == "0" and len(points) > 1:
            lines[at] = points
        shape = shapely.Polygon() if at in lines else _shape(drawn, points)
        title, details = (view.findtext(tag, "").strip() for tag in ("title", "details"))
        found[at] = Annotation(shape, title, details, on_glass=True)
    places = [*lines]
    for members, outline in closed_chains([*lines.values()]):
        strokes = [found.pop(places[each]) for each in members]
        titled = max(strokes, key=lambda each: bool(each.kind))
        found[places[members[0]]] = titled._replace(shape=polygon_of(outline))
    return [*found.values()]


def _shape(drawn: Element, points: Points) -> Area:
    if drawn.get("type") == "circle":
        ((x, y, radius),) = _numbers([drawn], "x", "y", "radius")
        return shapely.Point(x, y).buffer(radius, quad_segs=32)
    return polygon_of(points)


def _numbers(elements: Iterable[Element], *tags: str) -> Points:
    try:
        rows = [[float(each.findtext(tag, "")) for tag in tags] for each in elements]
    except ValueError as error:
        raise ValueError(f"a position lacks a number for {' or '.join(tags)}") from error
    return check_coordinates(np.reshape(rows, (-1, len(tags))))
