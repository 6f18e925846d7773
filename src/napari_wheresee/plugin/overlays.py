"""The scored tiles of one slide, as ordinary napari layers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from napari.layers import Image, Layer, Points, Shapes
from napari.utils.colormaps.standardize_color import transform_color

from napari_wheresee.geometry import Box
from napari_wheresee.plugin import styles
from napari_wheresee.plugin.coordinates import GRID, placement_of, to_data
from napari_wheresee.scoring.palette import glimpse_colour, score_colour
from napari_wheresee.scoring.results import TileResult

MASK, TILES, BOXES, POINTS = "Inhibition of return", "Scored tiles", "Glimpse boxes", "Glimpses"
REGIONS = "Captioned regions"
NOT_SCORED = "?"

_MASK_OPACITY = 0.2
_MASK_COLOUR = "#30486e"
_CLEAR = "transparent"
_STEP_COLUMNS = {"tile": int, "step": int, "score": object}
# From the bottom layer to the top, with the columns of each.
_COLUMNS: dict[str, dict[str, type]] = {
    MASK: _STEP_COLUMNS,
    TILES: {"tile": int, "score": object, "confidence": float}
    | dict.fromkeys(("caption", "original_caption", "reason", "warnings"), object),
    BOXES: _STEP_COLUMNS | {"field": object},
    POINTS: _STEP_COLUMNS,
}
_EDGE_WEIGHTS = {MASK: 0, TILES: 2, BOXES: 1}


class _Item(NamedTuple):
    box: Box
    colour: str
    features: dict[str, Any]


class Overlays:
    def __init__(self, viewer: Any, image: Image) -> None:
        self._viewer, self._image = viewer, image
        self._layers: dict[str, Layer] = {}
        self._edge_width = 1.0
        self._mask_lifted = False

    @property
    def layers(self) -> list[Layer]:
        return list(self._present().values())

    def prepare(self) -> bool:
        """Add one missing layer, if there is one. napari takes a tenth of a second over each."""
        role = next((role for role in _COLUMNS if role not in self._present()), None)
        if role:
            self.adopt(role, self._empty_layer(role))
        return role is not None

    def get(self, role: str) -> Layer | None:
        return self._present().get(role)

    def adopt(self, role: str, layer: Layer) -> None:
        self._layers[role] = layer
        add_unselected(self._viewer, layer)

    def set_caption(self, role: str, number: int, caption: str) -> None:
        """Of a tile or a region. The original stays in its own column."""
        if (layer := self.get(role)) is not None:
            features = layer.features.copy()
            features.loc[features["tile" if role == TILES else "region"] == number, "caption"] = (
                caption
            )
            layer.features = features

    def discard_empty(self) -> None:
        for layer in self.layers:
            if not len(layer.data):
                self._viewer.layers.remove(layer)

    def add(self, number: int, tile: TileResult, field_names: Sequence[str]) -> None:
        while self.prepare():
            pass
        for role, items in _items(number, tile, field_names).items():
            layer = self._layers[role]
            if items and number not in list(layer.features.get("tile", ())):
                with quietly(layer):
                    self._append(role, layer, items)
        self.lift_mask(False)

    def lift_mask(self, lifted: bool) -> None:
        """Its shade would darken the stain of a glimpse that is being judged."""
        mask = self.get(MASK)
        if mask is not None and (mask.visible if lifted else self._mask_lifted):
            mask.visible, self._mask_lifted = not lifted, lifted

    def follow_image(self) -> None:
        for layer in self.layers:
            for name, value in placement_of(self._image, layer.metadata.get(GRID)).items():
                setattr(layer, name, value)

    def set_edge_width(self, width: float) -> None:
        if width != self._edge_width:
            self._edge_width = width
            for role, layer in self._present().items():
                if _EDGE_WEIGHTS.get(role) and len(layer.data):
                    layer.edge_width = width * _EDGE_WEIGHTS[role]
                    layer.refresh()

    def show_numbers(self, shown: bool) -> None:
        if (points := self.get(POINTS)) is not None:
            points.text.visible = shown

    def _present(self) -> dict[str, Layer]:
        """The user may have deleted some."""
        return {role: each for role, each in self._layers.items() if each in self._viewer.layers}

    def _empty_layer(self, role: str) -> Layer:
        columns = {name: pd.Series(dtype=kind) for name, kind in _COLUMNS[role].items()}
        common = {
            "name": role,
            "ndim": 2,
            "features": pd.DataFrame(columns),
            "opacity": _MASK_OPACITY if role == MASK else 1,
            "metadata": {styles.ROLE: role},
            **placement_of(self._image),
        }
        if role == POINTS:
            return Points(border_color="white", **styles.numbered_points("step", []), **common)
        return Shapes(**(styles.labelled_shapes("score") if role == TILES else {}), **common)

    def _append(self, role: str, layer: Layer, items: Sequence[_Item]) -> None:
        boxes, colours, rows = map(list, zip(*items, strict=True))
        count = len(layer.data)
        added = pd.DataFrame(rows)
        features = pd.concat([layer.features, added], ignore_index=True) if count else added
        if isinstance(layer, Points):
            faces = np.concatenate([layer.face_color[:count], transform_color(colours)])
            layer.current_size = 0.55 * boxes[0].width
            layer.data = np.concatenate([layer.data, _centres(boxes)])
            layer.face_color, layer.text.color = faces, styles.text_colours(faces)
        else:
            edges, fill = (_CLEAR, colours) if role == MASK else (colours, _CLEAR)
            corners, width = _corners(boxes), self._edge_width * _EDGE_WEIGHTS[role]
            with layer.block_thumbnail_update():
                layer.add_rectangles(corners, edge_color=edges, face_color=fill, edge_width=width)
            if role == TILES:
                layer.text.translation = styles.label_offset(corners[0])
        layer.features = features
        if role in (TILES, POINTS):
            layer.refresh_text()


@contextmanager
def quietly(layer: Layer) -> Iterator[None]:
    """Change a layer without the events that cost more than drawing it.

    They have napari measure every layer, rebuild the shader of the unchanged selection
    highlight, and repaint the layer list.
    """
    events = layer.events
    with events.data.blocker(), events.highlight.blocker(), events.thumbnail.blocker():
        yield


def add_unselected(viewer: Any, layer: Layer) -> None:
    """If it were selected, the next click or key would edit it."""
    selected = viewer.layers.selection.active
    viewer.layers.append(layer)
    viewer.layers.selection.active = selected


def _centres(boxes: Sequence[Box]) -> np.ndarray:
    return to_data([box.centre for box in boxes])


def _corners(boxes: Sequence[Box]) -> list[np.ndarray]:
    return [to_data(box.corners) for box in boxes]


def _items(number: int, tile: TileResult, field_names: Sequence[str]) -> dict[str, list[_Item]]:
    about = {"tile": number, "score": tile.score or NOT_SCORED}
    details = {
        "confidence": np.nan if tile.confidence is None else tile.confidence,
        "caption": tile.caption or "",
        "original_caption": tile.caption or "",
        "reason": tile.reason or "",
        "warnings": " ".join(tile.warnings),
    }
    items: dict[str, list[_Item]] = {role: [] for role in _COLUMNS}
    items[TILES].append(
        _Item(tile.box, score_colour(tile.score, tile.probabilities), about | details)
    )
    for step, glimpse in enumerate(tile.glimpses, 1):
        colour, row = glimpse_colour(step), {"tile": number, "step": step} | about
        items[MASK].append(_Item(glimpse.inhibited, _MASK_COLOUR, row))
        for name, box in zip(field_names, glimpse.boxes, strict=True):
            items[BOXES].append(_Item(box, colour, row | {"field": name}))
        items[POINTS].append(_Item(glimpse.boxes[0], colour, row))
    return items
