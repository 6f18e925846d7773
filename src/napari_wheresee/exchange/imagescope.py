"""Reading Aperio ImageScope's XML."""

from xml.etree.ElementTree import Element

import numpy as np
import shapely
import shapely.affinity

from napari_wheresee.exchange.annotations import Annotation, points_of
from napari_wheresee.regions import Area, enclosed_by

ROOT = "Annotations"

_RECTANGLE, _ELLIPSE = "1", "2"
# Arrows, rulers and counters.
_MARKS = {"3", "4", "5"}


def annotations_in(root: Element) -> list[Annotation]:
    return [
        Annotation(
            _shape(region),
            # A region's own text says more than the name of its layer.
            kind=_text(region) or layer.get("Name", ""),
            negative=region.get("NegativeROA") == "1",
        )
        for layer in root.iter("Annotation")
        for region in layer.iter("Region")
    ]


def _text(region: Element) -> str:
    text = region.get("Text", "")
    return "" if text == "null" else text


def _shape(region: Element) -> Area:
    points, kind = points_of(region.iter("Vertex")), region.get("Type")
    if kind in _MARKS or len(points) < 2:
        return shapely.Polygon()
    if len(points) == 2 and kind == _RECTANGLE:
        return shapely.box(*points.min(axis=0), *points.max(axis=0))
    if len(points) == 2 and kind == _ELLIPSE:
        circle = shapely.Point(points.mean(axis=0)).buffer(1, quad_segs=32)
        return shapely.affinity.scale(circle, *np.ptp(points, axis=0) / 2)
    return enclosed_by(points)
