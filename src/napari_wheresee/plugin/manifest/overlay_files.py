"""The writer and reader of .wheresee files named in the manifest."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.exporting.layers.overlay_file import (
    SUFFIX,
    OverlayFile,
    StoredLayer,
    StoredMap,
    read_overlays,
    write_overlays,
)
from napari_wheresee.exporting.layers.tile_layers import MAP_OPACITY
from napari_wheresee.plugin.layers import styles
from napari_wheresee.plugin.layers.coordinates import from_data, to_data
from napari_wheresee.plugin.layers.reopened import MADE_FOR, ORIGIN, RESULT, Origin
from napari_wheresee.plugin.layers.slide_layers import LayerData
from napari_wheresee.plugin.manifest.reader import Paths, Reader, as_paths, or_message
from napari_wheresee.review.stamp import SlideStamp

_PLACEMENT = ("scale", "translate", "rotate", "shear", "affine")
# What napari calls our forms, edge colours and sizes.
_STYLE_NAMES = {
    "points": ("symbol", "border_color", "size"),
    "shapes": ("shape_type", "edge_color", "edge_width"),
}


def write_layers(path: str, layers: list[LayerData]) -> list[str]:
    slide = _slide_of(layers)
    layers = [each for each in layers if each[1]["metadata"].get(MADE_FOR) in (slide, None)]
    stored = [
        _stored_map(data, state) if kind == "labels" else _stored_layer(data, state, kind)
        for data, state, kind in layers
        if (kind in _STYLE_NAMES or (kind == "labels" and "colour" in state["features"]))
        and len(data)
        and state["metadata"].get(styles.ROLE) != styles.OUTLINE
    ]
    if not stored:
        raise WhereSeeError("There are no points or shapes to save; score a tile first.")
    target = Path(path if path.lower().endswith(SUFFIX) else path + SUFFIX)
    own = [state["metadata"] for _, state, _ in layers if state["metadata"].get(MADE_FOR) == slide]
    # Those of the review come before any that were reopened, which may be older.
    results = [
        each[RESULT] for each in sorted(own, key=lambda each: ORIGIN in each) if RESULT in each
    ]
    write_overlays(target, stored, slide, next(iter(results), {}))
    return [str(target)]


def _slide_of(layers: list[LayerData]) -> SlideStamp | None:
    """Return the slide that the layers were made for, or of several the one on show."""
    made_for = [(state["metadata"].get(MADE_FOR), state["visible"]) for _, state, _ in layers]
    slides = {slide for slide, _ in made_for if slide}
    if len(slides) > 1:
        slides = {slide for slide, is_shown in made_for if slide and is_shown}
        if len(slides) != 1:
            raise WhereSeeError("These layers are of several slides. Show those of one only.")
    return next(iter(slides), None)


def get_overlay_reader(path: Paths) -> Reader | None:
    return _read if as_paths(path)[0].is_file() else None


def _read(path: Paths) -> list[LayerData]:
    return or_message(
        lambda: [layer for each in as_paths(path) for layer in layers_of(read_overlays(each), each)]
    )


def layers_of(stored: OverlayFile, path: Path) -> list[LayerData]:
    known = {MADE_FOR: stored.slide, ORIGIN: Origin(path.name), RESULT: stored.result}
    layers = map(restore_layer, stored.layers)
    return [(data, state | {"metadata": dict(known)}, kind) for data, state, kind in layers]


def _common_fields(state: dict[str, Any]) -> dict[str, Any]:
    placement = {name: np.asarray(state[name]).tolist() for name in _PLACEMENT}
    look = {name: state[name] for name in ("name", "opacity", "visible")}
    return placement | look | {"units": [str(unit) for unit in state["units"]]}


def _stored_map(cells: Any, state: dict[str, Any]) -> StoredMap:
    names, colours = (list(state["features"][column][1:]) for column in ("score", "colour"))
    common = _common_fields(state)
    # The map fades in a close-up, and would reopen unseen.
    if not state["opacity"]:
        common |= {"opacity": MAP_OPACITY, "visible": True}
    return StoredMap.of(np.asarray(cells, np.uint8), names=names, colours=colours, **common)


def _stored_layer(data: Any, state: dict[str, Any], kind: Any) -> StoredLayer:
    if state["ndim"] != 2:
        raise WhereSeeError(f"Cannot save {state['name']} as overlays: it is not two-dimensional.")
    forms, edges, sizes = (state[name] for name in _STYLE_NAMES[kind])
    string = state["text"]["string"]
    return StoredLayer(
        kind=kind,
        items=[from_data(np.atleast_2d(item)).tolist() for item in data],
        features={
            str(name): json.loads(column.to_json(orient="values", double_precision=15))
            for name, column in state["features"].items()
        },
        **_common_fields(state),
        forms=[str(form) for form in forms],
        face_colours=np.asarray(state["face_color"]).tolist(),
        edge_colours=np.asarray(edges).tolist(),
        sizes=np.asarray(sizes).tolist(),
        label=string.get("feature"),
    )


def restore_layer(layer: StoredLayer | StoredMap) -> LayerData:
    arguments = layer.model_dump(include={"name", "units", "opacity", "visible", *_PLACEMENT})
    if isinstance(layer, StoredMap):
        return layer.cells, arguments | styles.keyed_cells(layer.names, layer.colours), "labels"
    arguments |= {"features": pd.DataFrame(layer.features), "ndim": 2}
    items = [to_data(item) for item in layer.items]
    if items:
        style = (layer.forms, np.array(layer.edge_colours), layer.sizes)
        arguments |= dict(zip(_STYLE_NAMES[layer.kind], style, strict=True))
        arguments["face_color"] = np.array(layer.face_colours)
    if layer.label and layer.label in layer.features and items:
        if layer.kind == "points":
            arguments |= styles.numbered_points(layer.label, layer.face_colours)
        else:
            arguments |= styles.labelled_shapes(layer.label, styles.label_offset(items[0]))
    data = np.reshape(items, (-1, 2)) if layer.kind == "points" else items
    return data, arguments, layer.kind
