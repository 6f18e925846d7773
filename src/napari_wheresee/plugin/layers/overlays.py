"""The layers that lie on one slide, as ordinary napari layers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np
import pandas as pd
from napari.layers import Image, Labels, Layer, Points, Shapes
from napari.utils.colormaps.standardize_color import transform_color

from napari_wheresee.exporting.layers.tile_layers import (
    COLUMNS,
    EDGE_WEIGHTS,
    MASK,
    MASK_OPACITY,
    POINT_SHARE,
    POINTS,
    TILES,
    Item,
)
from napari_wheresee.plugin.layers import styles
from napari_wheresee.plugin.layers.coordinates import GRID, placement_of, to_data
from napari_wheresee.plugin.napari_private import add_unselected

REGIONS = "Captioned regions"

_CLEAR = "transparent"


class Overlays:
    """The layers on one slide, by role. `mark` goes into the metadata of each."""

    def __init__(self, viewer: Any, image: Image, mark: dict[str, Any]) -> None:
        self._viewer, self._image, self._mark = viewer, image, mark
        self._layers: dict[str, Layer] = {}
        self._drawn: dict[str, list[Item]] = {role: [] for role in COLUMNS}
        self.edge_width = self._strength = 1.0
        # Each layer's own opacity, before it is dimmed.
        self._opacities: dict[str, float] = {}
        self._lifted: set[str] = set()
        # The layers that are to come back, while all are hidden.
        self._hidden: list[Layer] | None = None
        self._reopened: list[Layer] = []

    @property
    def layers(self) -> list[Layer]:
        return list(self._present_layers().values())

    @property
    def with_reopened(self) -> list[Layer]:
        """The layers, and those that were read from a file while this slide was on show."""
        return [*self.layers, *(each for each in self._reopened if each in self._viewer.layers)]

    def take_in(self, reopened: Layer) -> None:
        self._reopened.append(reopened)

    @property
    def hidden(self) -> bool:
        return self._hidden is not None

    def hide(self, hidden: bool) -> None:
        if hidden != self.hidden:
            layers = self._hidden or [
                each for each in self.with_reopened if each.visible and hidden
            ]
            for layer in layers:
                layer.visible = not hidden
            self._hidden = layers if hidden else None

    def dim(self, strength: float) -> None:
        self._strength = strength
        for role, opacity in self._opacities.items():
            self.set_opacity(role, opacity)

    def set_opacity(self, role: str, opacity: float) -> None:
        if (layer := self._layers.get(role)) is not None:
            self._opacities[role] = opacity
            if layer.opacity != opacity * self._strength:
                layer.opacity = opacity * self._strength

    def note(self, key: str, value: object) -> None:
        """Put a value in the metadata of every layer, present and future."""
        self._mark[key] = value
        for layer in self._layers.values():
            layer.metadata[key] = value

    def prepare(self) -> bool:
        """Add one missing layer, if there is one. napari takes a tenth of a second over each."""
        role = next((role for role in COLUMNS if role not in self._present_layers()), None)
        if role:
            self.adopt(role, self._empty_layer(role))
        return role is not None

    def get(self, role: str) -> Layer | None:
        layer = self._layers.get(role)
        return layer if layer is not None and layer in self._viewer.layers else None

    def adopt(self, role: str, layer: Layer, lowest: bool = False, under: str = "") -> None:
        self._layers[role] = layer
        layer.metadata.update(self._mark)
        self.set_opacity(role, layer.opacity)
        if self._hidden is not None:
            layer.visible = False
            self._hidden.append(layer)
        layers, above = self._viewer.layers, self.get(under)
        index = None if above is None else layers.index(above)
        add_unselected(self._viewer, layer, layers.index(self._image) + 1 if lowest else index)

    def discard_empty(self) -> None:
        if empty := [layer for layer in self.layers if _is_empty(layer)]:
            # Or napari would collect the garbage after each.
            with self._viewer.layers.batched_update():
                for layer in empty:
                    self._viewer.layers.remove(layer)

    def show(self, tiles: Sequence[dict[str, list[Item]]]) -> None:
        """Draw the tiles' items. A deleted or edited layer is put right at the next change."""
        wanted = {role: [item for tile in tiles for item in tile[role]] for role in COLUMNS}
        if wanted == self._drawn:
            return
        while self.prepare():
            pass
        for role, items in wanted.items():
            layer, drawn = self._layers[role], self._drawn[role]
            if len(layer.data) != len(drawn):
                drawn = []
            elif items == drawn:
                continue
            alike = [old[:2] == new[:2] for old, new in zip(drawn, items, strict=False)]
            if role != TILES and len(items) == len(drawn) == sum(alike):
                _update_features(layer, _features(role, items))
                continue
            with without_events(layer):
                self._replace_from(role, layer, [*alike, False].index(False), items)
        self._drawn = wanted

    def lift_mask(self, lifted: bool) -> None:
        """Hide or restore the mask, which would darken the stain of a glimpse being judged."""
        self.lift(MASK, lifted)

    def lift(self, role: str, lifted: bool) -> None:
        """Hide one layer for a while, or restore it. One that the user has hidden stays hidden."""
        layer = self.get(role)
        if layer is None or self.hidden or not (layer.visible if lifted else role in self._lifted):
            return
        layer.visible = not lifted
        self._lifted = self._lifted | {role} if lifted else self._lifted - {role}

    def follow_image(self) -> None:
        for layer in self.layers:
            for name, value in placement_of(self._image, layer.metadata.get(GRID)).items():
                setattr(layer, name, value)

    def set_edge_width(self, width: float) -> None:
        if width != self.edge_width:
            self.edge_width = width
            for role, layer in self._present_layers().items():
                if EDGE_WEIGHTS.get(role) and len(layer.data):
                    layer.edge_width = width * EDGE_WEIGHTS[role]
                    layer.refresh()

    def show_numbers(self, shown: bool) -> None:
        if (points := self.get(POINTS)) is not None:
            points.text.visible = shown

    def _present_layers(self) -> dict[str, Layer]:
        """Return the layers that the user has not deleted, by role."""
        return {role: each for role, each in self._layers.items() if each in self._viewer.layers}

    def _empty_layer(self, role: str) -> Layer:
        common = {
            "name": role,
            "ndim": 2,
            "features": _features(role, []),
            "opacity": MASK_OPACITY if role == MASK else 1,
            "metadata": {styles.ROLE: role},
            **placement_of(self._image),
        }
        if role == POINTS:
            return Points(border_color="white", **styles.numbered_points("step", []), **common)
        return Shapes(**(styles.labelled_shapes("score") if role == TILES else {}), **common)

    def _replace_from(self, role: str, layer: Layer, kept: int, items: Sequence[Item]) -> None:
        boxes, colours = [i.box for i in items[kept:]], [i.colour for i in items[kept:]]
        with layer.block_thumbnail_update() if isinstance(layer, Shapes) else nullcontext():
            if len(layer.data) > kept:
                layer.remove(list(range(kept, len(layer.data))))
                # napari does not slice a hidden layer, and would look for points that are gone.
                if isinstance(layer, Points) and not layer.visible:
                    layer.set_view_slice()
            if boxes and isinstance(layer, Points):
                faces = transform_color([item.colour for item in items])
                layer.current_size = POINT_SHARE * boxes[0].width
                layer.data = np.concatenate([layer.data, to_data([box.centre for box in boxes])])
                if not layer.visible:
                    layer.set_view_slice()
                layer.face_color, layer.text.color = faces, styles.text_colours(faces)
            elif boxes:
                edges, fill = (_CLEAR, colours) if role == MASK else (colours, _CLEAR)
                corners = [to_data(box.corners) for box in boxes]
                width = self.edge_width * EDGE_WEIGHTS[role]
                layer.add_rectangles(corners, edge_color=edges, face_color=fill, edge_width=width)
                if role == TILES:
                    layer.text.translation = styles.label_offset(corners[-1])
        layer.features = _features(role, items)
        if role in (TILES, POINTS):
            layer.refresh_text()


def _is_empty(layer: Layer) -> bool:
    return GRID not in layer.metadata if isinstance(layer, Labels) else not len(layer.data)


def _features(role: str, items: Sequence[Item]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            name: np.array([item.features[name] for item in items], kind)
            for name, kind in COLUMNS[role].items()
        }
    )


def _update_features(layer: Layer, features: pd.DataFrame) -> None:
    """Change a layer's features in place, since setting them has napari rebuild the layer."""
    for name, column in features.items():
        layer.features[name] = column
    with without_events(layer):
        layer.events.features()


@contextmanager
def without_events(layer: Layer) -> Iterator[None]:
    """Change a layer without the events that cost more than drawing it.

    They have napari measure every layer, rebuild the shader of the unchanged selection
    highlight, and repaint the layer list.
    """
    events = layer.events
    with events.data.blocker(), events.highlight.blocker(), events.thumbnail.blocker():
        yield
