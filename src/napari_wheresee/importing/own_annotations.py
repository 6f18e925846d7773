"""A GeoJSON or XML file that WhereSee exported, as layers to look at."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from pydantic import TypeAdapter

from napari_wheresee.common.errors import WhereSeeError, cause_of
from napari_wheresee.exporting.layers.cell_layers import CELL_LAYER, rgba
from napari_wheresee.exporting.layers.overlay_file import OverlayFile, StoredLayer, placement_at
from napari_wheresee.exporting.layers.tile_layers import BOXES, CORES, POINT_SHARE, POINTS, TILES
from napari_wheresee.geometry.regions import polygons_of
from napari_wheresee.importing import asap, qupath
from napari_wheresee.importing.annotations import Annotation, parse_xml
from napari_wheresee.importing.region_files import unpack
from napari_wheresee.review.stamp import SlideStamp
from napari_wheresee.slides import Slide

_REGIONS, _GREY = "Exported regions", "#808080"
_LABELS = {TILES: "class", POINTS: "step", CORES: "name"}


def read_as_layers(path: Path, slide: Slide | None) -> OverlayFile:
    """Return the file's annotations as layers, in pixels of `slide`."""
    try:
        if is_json := (content := unpack(path)).startswith(b"{"):
            annotations = qupath.annotations_in(content, every_kind=True)
        else:
            annotations = asap.annotations_in(parse_xml(content), every_kind=True)
        stamp = json.loads(content).get("slide") if is_json else None
        made_for = TypeAdapter(SlideStamp | None).validate_python(stamp)
    except (OSError, ValueError, RecursionError, shapely.errors.ShapelyError) as error:
        raise WhereSeeError(f"Cannot show {path}: {cause_of(error)}.") from error
    # QuPath counts from the corner of the scanned area.
    offset = slide.source.bounds_offset if slide and is_json else (0, 0)
    by_layer = defaultdict[str, list[Annotation]](list)
    for each in annotations:
        for polygon in polygons_of(shapely.transform(each.shape, lambda at: at + offset)):
            by_layer[_layer_of(each)].append(each._replace(shape=polygon))
    if BOXES in by_layer:
        by_layer[POINTS] = by_layer[BOXES]
    return OverlayFile(slide=made_for, layers=[_layer(name, own) for name, own in by_layer.items()])


def _layer_of(annotation: Annotation) -> str:
    if re.fullmatch(r"Tile \d+(, glimpse \d+)?", annotation.name):
        return BOXES if "glimpse" in annotation.name else TILES
    if annotation.kind == "Other" or annotation.kind.startswith("Tumor: "):
        return CELL_LAYER
    return CORES if annotation.core or annotation.kind == "Core" else _REGIONS


def _layer(name: str, own: Sequence[Annotation]) -> StoredLayer:
    is_points = name in (POINTS, CELL_LAYER)
    drawn = [
        (each, ring)
        for each in own
        for ring in (each.shape.exterior, *(() if is_points else each.shape.interiors))
    ]
    colours = [
        rgba(e.colour if re.fullmatch("#[0-9a-fA-F]{6}", e.colour) else _GREY) for e, _ in drawn
    ]
    widths = np.array([ring.bounds[2] - ring.bounds[0] for _, ring in drawn])
    features = {
        "name": [each.name for each, _ in drawn],
        "class": [each.kind for each, _ in drawn],
        "caption": [each.caption for each, _ in drawn],
    }
    if name == POINTS:
        features["step"] = [each.name.split()[-1] for each, _ in drawn]
    look: dict[str, Any] = {"edge_colours": colours, "features": features}
    if is_points:
        look |= {"kind": "points", "forms": ["disc"] * len(drawn), "face_colours": colours}
        look |= {"items": [ring.centroid.coords[:] for _, ring in drawn]}
        look["sizes"] = (POINT_SHARE * widths).tolist()
    else:
        look |= {"kind": "shapes", "forms": ["polygon"] * len(drawn)}
        look |= {"items": [ring.coords[:-1] for _, ring in drawn]}
        look["face_colours"] = [[0] * 4] * len(drawn)
        look["sizes"] = (widths / 100).clip(2, 20).tolist()
    style = {"name": name, "opacity": 1, "visible": True, "label": _LABELS.get(name)}
    return StoredLayer.model_validate(look | style | placement_at(None))
