"""The shapes layers in which regions are drawn, one for each purpose."""

from collections.abc import Sequence
from enum import StrEnum
from functools import partial
from typing import Any

import numpy as np
from napari.layers import Image, Shapes
from numpy.typing import NDArray
from psygnal import Signal

from napari_wheresee.drawing.palette import EVERY_CELL, REGION_COLOURS
from napari_wheresee.plugin.jobs import one_shot
from napari_wheresee.plugin.layers import styles
from napari_wheresee.plugin.layers.coordinates import View, outline_of, placement_of, to_data
from napari_wheresee.plugin.layers.overlays import Overlays, quietly
from napari_wheresee.plugin.napari_private import is_being_drawn
from napari_wheresee.regions import Region, as_one_path, enclosed_by, polygons_of, regions_from


class Purpose(StrEnum):
    """The value is its layer's name."""

    INCLUDE = "Regions to include"
    EXCLUDE = "Regions to exclude"
    EVERY_CELL = "Regions of tumour cells only"

    @classmethod
    def of(cls, region: Region) -> "Purpose":
        if not region.include:
            return cls.EXCLUDE
        return cls.EVERY_CELL if region.every_cell else cls.INCLUDE


_COLOURS = {
    Purpose.INCLUDE: REGION_COLOURS[True],
    Purpose.EXCLUDE: REGION_COLOURS[False],
    Purpose.EVERY_CELL: EVERY_CELL,
}

# napari takes seconds over more. What is scored keeps every vertex until the shape is edited.
_MOST_VERTICES = 4000
_EDGE_WEIGHT = 1.5


class RegionLayers:
    """Deleting a shape removes its region. Deleting a layer only takes them off the screen."""

    # All the regions, as they now are.
    edited = Signal(list)

    def __init__(self, viewer: Any, overlays: Overlays, image: Image, view: View) -> None:
        self._viewer, self._overlays, self._image, self._view = viewer, overlays, image, view
        self._shown: Sequence[Region] = ()
        # By a shape's vertices: the regions that it stands for.
        self._known: dict[tuple[Purpose, bytes], list[Region]] = {}
        self._touched: set[Purpose] = set()
        # napari is still in the middle of the drag when it says that the shape is there.
        self._later = one_shot(self._settled)
        self._width = overlays.edge_width
        # Whether the dock took up the pen, and so is to put it down after the next shape.
        self._one_shape = False

    def detach(self) -> None:
        self._later.stop()
        self.edited.disconnect()

    def show(self, regions: Sequence[Region]) -> None:
        if list(regions) != list(self._shown) and not self._touched:
            self._shown = regions
            for purpose in Purpose:
                self._fill(purpose)

    def start_drawing(self, purpose: Purpose) -> None:
        self._overlays.hide(False)
        if self._overlays.get(purpose.value) is None:
            self._add_layer(purpose)
            self._fill(purpose)
        layer = self._overlays.get(purpose.value)
        assert layer is not None
        layer.visible, self._viewer.layers.selection.active = True, layer
        layer.mode, self._one_shape = "add_polygon_lasso", True

    def stop_drawing(self) -> None:
        """Gives clicks and keys back to the review."""
        layer, self._one_shape = self._viewer.layers.selection.active, False
        if layer in self._overlays.layers:
            layer.mode = "pan_zoom"
            if isinstance(layer, Shapes):
                layer.selected_data = set()
            self._viewer.layers.selection.active = self._image
        self._read()

    def zoomed(self) -> None:
        if self._width != self._overlays.edge_width:
            self._width = self._overlays.edge_width
            for layer in filter(None, map(self._overlays.get, Purpose)):
                if not is_being_drawn(layer):
                    layer.edge_width = layer.current_edge_width = _EDGE_WEIGHT * self._width
                    layer.refresh()

    def _add_layer(self, purpose: Purpose) -> None:
        layer = Shapes(
            ndim=2,
            name=purpose.value,
            edge_color=_COLOURS[purpose],
            face_color="transparent",
            edge_width=_EDGE_WEIGHT * self._overlays.edge_width,
            opacity=1,
            metadata={styles.ROLE: purpose.value},
            **placement_of(self._image),
        )
        layer.events.data.connect(partial(self._noticed, purpose))
        self._overlays.adopt(purpose.value, layer)

    def _fill(self, purpose: Purpose) -> None:
        regions = [region for region in self._shown if Purpose.of(region) == purpose]
        if regions and self._overlays.get(purpose.value) is None:
            self._add_layer(purpose)
        if (layer := self._overlays.get(purpose.value)) is None:
            return
        crowded = sum(len(ring) for region in regions for ring in region.rings) > _MOST_VERTICES
        drawn = [(region, path) for region in regions for path in _paths(region, crowded)]
        with quietly(layer):
            layer.data = []
            if drawn:
                layer.add_polygons([path for _, path in drawn], edge_color=_COLOURS[purpose])
        for (region, _), vertices in zip(drawn, layer.data, strict=True):
            self._known[purpose, vertices.tobytes()] = [region]

    def _noticed(self, purpose: Purpose, event: Any) -> None:
        if event.action in ("added", "changed", "removed"):
            self._touched.add(purpose)
            self._later.start(0)

    def _settled(self) -> None:
        if self._one_shape:
            self.stop_drawing()
        else:
            self._read()

    def _read(self) -> None:
        regions, touched, self._touched = list(self._shown), self._touched, set()
        for purpose in touched:
            if (layer := self._overlays.get(purpose.value)) is not None:
                regions = [region for region in regions if Purpose.of(region) != purpose]
                drawn = (self._regions_of(layer, i, purpose) for i in range(len(layer.data)))
                regions += dict.fromkeys(region for each in drawn for region in each)
        if set(regions) != set(self._shown):
            self._shown = regions
            self.edited.emit(regions)

    def _regions_of(self, layer: Shapes, index: int, purpose: Purpose) -> list[Region]:
        key = purpose, layer.data[index].tobytes()
        if key not in self._known:
            outline = outline_of(layer, index, self._viewer, self._view)
            closed = layer.shape_type[index] not in ("line", "path")
            made = (purpose != Purpose.EXCLUDE, "", purpose == Purpose.EVERY_CELL)
            self._known[key] = regions_from(enclosed_by(outline.round(1)), *made) if closed else []
        return self._known[key]


def _paths(region: Region, crowded: bool) -> list[NDArray[np.float64]]:
    shape = region.shape.simplify(np.sqrt(region.shape.area) / 300) if crowded else region.shape
    return [to_data(as_one_path(polygon)) for polygon in polygons_of(shape)]
