"""The shapes layer in which regions are drawn and reshaped."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from napari.layers import Image, Shapes
from numpy.typing import NDArray
from psygnal import Signal

from napari_wheresee.drawing.palette import class_colour, region_colour
from napari_wheresee.geometry.regions import (
    Region,
    RegionClass,
    as_one_path,
    enclosed_by,
    polygons_of,
    regions_from,
)
from napari_wheresee.plugin.jobs import one_shot
from napari_wheresee.plugin.layers import styles
from napari_wheresee.plugin.layers.coordinates import View, outline_of, placement_of, to_data
from napari_wheresee.plugin.layers.overlays import Overlays, without_events
from napari_wheresee.plugin.napari_private import is_being_drawn

REGION_LAYER = "Regions"

# napari takes seconds to draw more. What is scored keeps every vertex until the shape is edited.
_MOST_VERTICES = 4000
_EDGE_WEIGHT = 1.5


class RegionLayer:
    """The editable regions. Deleting a shape removes one; deleting the layer only hides them."""

    # All the regions, as they now are.
    edited = Signal(list)

    def __init__(self, viewer: Any, overlays: Overlays, image: Image, view: View) -> None:
        self._viewer, self._overlays, self._image, self._view = viewer, overlays, image, view
        self._shown: Sequence[Region] | None = ()
        # Each shape's vertices, and the region that it stands for.
        self._drawn: list[tuple[bytes, Region]] = []
        # napari is still in the middle of the drag when it says that the shape is there.
        self._later = one_shot(self._finish_edit)
        self._width, self._kind = overlays.edge_width, RegionClass.INVASIVE
        # Whether drawing is to stop after the next change, and whether a change is still unread.
        self._is_once = self._is_touched = False

    def detach(self) -> None:
        self._later.stop()
        self.edited.disconnect()

    @property
    def has_mouse(self) -> bool:
        layer = self._overlays.get(REGION_LAYER)
        return layer is not None and layer.mode != "pan_zoom"

    def show(self, regions: Sequence[Region]) -> None:
        if regions != self._shown and not self._is_touched:
            self._shown = regions
            if regions or self._overlays.get(REGION_LAYER) is not None:
                self._fill(self._layer())

    def start_drawing(self, kind: RegionClass) -> None:
        layer, self._kind = self._activate_layer(), kind
        layer.mode, layer.selected_data = "add_polygon_lasso", set()
        layer.current_edge_color = class_colour(kind)

    def reshape(self, region: Region) -> None:
        layer = self._activate_layer()
        layer.mode, self._is_once = "direct", False
        layer.selected_data = {at for at, (_, each) in enumerate(self._drawn) if each == region}

    def stop_drawing(self) -> None:
        """Stop drawing or reshaping, and give clicks and keys back to the review."""
        layer, self._is_once = self._viewer.layers.selection.active, False
        if layer in self._overlays.layers:
            layer.mode = "pan_zoom"
            if isinstance(layer, Shapes):
                layer.selected_data = set()
            self._viewer.layers.selection.active = self._image
        self._read()

    def zoomed(self) -> None:
        layer, width = self._overlays.get(REGION_LAYER), self._overlays.edge_width
        if width != self._width and layer is not None and not is_being_drawn(layer):
            self._width = width
            layer.edge_width = layer.current_edge_width = _EDGE_WEIGHT * width
            layer.refresh()

    def _activate_layer(self) -> Shapes:
        self._overlays.hide(False)
        if self._overlays.get(REGION_LAYER) is None:
            self._fill(self._layer())
        layer, self._is_once = self._layer(), True
        layer.visible, self._viewer.layers.selection.active = True, layer
        return layer

    def _layer(self) -> Shapes:
        if self._overlays.get(REGION_LAYER) is None:
            self._width = self._overlays.edge_width
            look = {"face_color": "transparent", "edge_width": _EDGE_WEIGHT * self._width}
            look |= {"name": REGION_LAYER, "opacity": 1, "metadata": {styles.ROLE: REGION_LAYER}}
            layer = Shapes(ndim=2, **look, **placement_of(self._image))
            layer.events.data.connect(self._note_edit)
            self._overlays.adopt(REGION_LAYER, layer)
        return self._overlays.get(REGION_LAYER)

    def _fill(self, layer: Shapes) -> None:
        regions = self._shown or ()
        crowded = sum(len(ring) for region in regions for ring in region.rings) > _MOST_VERTICES
        drawn = [(region, path) for region in regions for path in _paths(region, crowded)]
        selected = set(layer.selected_data) if len(layer.data) == len(drawn) else set()
        with without_events(layer):
            layer.data = []
            if drawn:
                colours = [region_colour(region) for region, _ in drawn]
                layer.add_polygons([path for _, path in drawn], edge_color=colours)
        layer.selected_data = selected if layer.mode in ("direct", "select") else set()
        layer.features = {
            "name": np.array([region.name for region, _ in drawn], object),
            "class": np.array([region.class_name for region, _ in drawn], object),
        }
        self._drawn = [(v.tobytes(), each) for v, (each, _) in zip(layer.data, drawn, strict=True)]

    def _note_edit(self, event: Any) -> None:
        if event.action in ("added", "changed", "removed"):
            self._is_touched = True
            self._later.start(0)

    def _finish_edit(self) -> None:
        if self._is_once:
            self.stop_drawing()
        else:
            self._read()

    def _read(self) -> None:
        layer = self._overlays.get(REGION_LAYER)
        is_touched, self._is_touched = self._is_touched, False
        if layer is None or not is_touched:
            return
        present = [vertices.tobytes() for vertices in layer.data]
        regions = [region for key, region in self._drawn if key in present]
        is_reshaped, known = len(present) == len(self._drawn), dict(self._drawn)
        for index, key in enumerate(present):
            if key not in known and layer.shape_type[index] not in ("line", "path"):
                shape = enclosed_by(outline_of(layer, index, self._viewer, self._view).round(1))
                new = [each.classed(self._kind) for each in regions_from(shape)]
                regions[index:index] = (
                    self._drawn[index][1].with_shape(shape) if is_reshaped else new
                )
        # It is drawn afresh from the review, which may refuse the change.
        self._shown = None
        self.edited.emit([*dict.fromkeys(regions)])


def _paths(region: Region, crowded: bool) -> list[NDArray[np.float64]]:
    shape = region.shape.simplify(np.sqrt(region.shape.area) / 300) if crowded else region.shape
    return [to_data(as_one_path(polygon)) for polygon in polygons_of(shape)]
