"""Reading Aperio ImageScope's XML."""

from xml.etree.ElementTree import Element

import numpy as np
import shapely
import shapely.affinity

from napari_wheresee.geometry.regions import Area, polygon_of
from napari_wheresee.importing.annotations import Annotation, check_annotations, points_of
from napari_wheresee.importing.pen_strokes import Points, closed_chains

ROOT = "Annotations"

_PEN, _RECTANGLE, _ELLIPSE = "0", "1", "2"
# Arrows, rulers and counters.
_MARKS = {"3", "4", "5"}


def annotations_in(root: Element) -> list[Annotation]:
    layers = [(each, each.findall("*/Region")) for each in root.iterfind("Annotation")]
    check_annotations(sum(len(regions) for _, regions in layers))
    return [
        each
        for layer, regions in layers
        for negative in (False, True)
        for each in _read_layer(layer.get("Name", ""), regions, negative)
    ]


def _read_layer(layer: str, regions: list[Element], negative: bool) -> list[Annotation]:
    regions = [each for each in regions if (each.get("NegativeROA") == "1") == negative]
    points = [points_of(each.iterfind("*/Vertex")) for each in regions]
    shapes = {at: _shape(points[at], each.get("Type")) for at, each in enumerate(regions)}
    texts = [*map(_text, regions)]
    pens = [at for at in shapes if regions[at].get("Type", _PEN) == _PEN and len(points[at]) > 1]
    for members, outline in closed_chains([points[at] for at in pens]):
        first, *others = (pens[each] for each in members)
        shapes[first] = polygon_of(outline)
        named = (texts[at] for at in (first, *others) if texts[at])
        texts[first] = ", ".join(dict.fromkeys(named))
        for at in others:
            del shapes[at]
    return [
        Annotation(shape, texts[at] or layer, negative=negative, groups=(layer,) * bool(layer))
        for at, shape in shapes.items()
    ]


def _text(region: Element) -> str:
    text = region.get("Text", "")
    return "" if text == "null" else text


def _shape(points: Points, kind: str | None) -> Area:
    if kind in _MARKS or len(points) < 2:
        return shapely.Polygon()
    if len(points) == 2 and kind == _RECTANGLE:
        return shapely.box(*points.min(axis=0), *points.max(axis=0))
    if len(points) == 2 and kind == _ELLIPSE:
        circle = shapely.Point(points.mean(axis=0)).buffer(1, quad_segs=32)
        return shapely.affinity.scale(circle, *np.ptp(points, axis=0) / 2)
    return polygon_of(points)
