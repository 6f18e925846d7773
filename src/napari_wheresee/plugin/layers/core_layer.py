"""A microarray's cores, the names of cores and regions, and the ring around a hot spot."""

from collections.abc import Iterable

import numpy as np
import shapely
from napari.layers import Image, Points

from napari_wheresee.drawing.palette import CORE, HOT_SPOT, MISSING_CORE
from napari_wheresee.exporting.layers.tile_layers import CORES
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.geometry.regions import Area, polygons_of
from napari_wheresee.microarray.cores import Core, Microarray
from napari_wheresee.plugin.layers.coordinates import placement_of, to_data
from napari_wheresee.plugin.layers.lines import Lines
from napari_wheresee.plugin.layers.overlays import Overlays
from napari_wheresee.review.region_list import Tags

NAMES, MISSING, CURRENT, HOT = "Names", "Missing cores", "Current core", "Hot spot"
# The empty second line lifts a name off the outline that it is placed on.
_ABOVE_LINE = "{name}\n "


class CoreLayer:
    def __init__(self, overlays: Overlays, image: Image) -> None:
        self._overlays, self._image = overlays, image
        self._lines = {
            name: Lines(overlays, image, name) for name in (CORES, MISSING, CURRENT, HOT)
        }
        self._drawn: dict[str, object] = {}

    def show(
        self, array: Microarray | None, current: Core | None, hot_spot: Box | None, tags: Tags
    ) -> None:
        width = self._overlays.edge_width
        cores = array.cores if array else ()
        if self._is_new(CORES, (cores, width)):
            outlines = map(array.outline_of, array.present) if array else ()
            self._draw(CORES, outlines, CORE, width / 2)
            self._draw(MISSING, (c.circle for c in cores if c.is_missing), MISSING_CORE, width / 2)
        # In the corner beside each circle, where there is seldom tissue.
        corners = [
            (c.name, (c.box.x + 0.07 * c.box.width, c.box.y + 0.07 * c.box.height)) for c in cores
        ]
        if self._is_new(NAMES, named := [*corners, *tags]):
            self._draw_names(named)
        if self._is_new(CURRENT, (current, cores, width)):
            outline = [array.outline_of(current)] if array and current else []
            self._draw(CURRENT, outline, CORE, 1.5 * width)
        if self._is_new(HOT, (hot_spot, width)):
            self._draw(HOT, [Core(0, hot_spot, (0, 0)).circle] if hot_spot else [], HOT_SPOT, width)

    def _is_new(self, name: str, what: object) -> bool:
        before, self._drawn[name] = self._drawn.get(name), what
        return what != before

    def _draw(self, name: str, shapes: Iterable[Area], colour: str, width: float) -> None:
        rings = (shapely.get_coordinates(p.exterior) for each in shapes for p in polygons_of(each))
        self._lines[name].show(rings, colour, width)

    def _draw_names(self, tags: Tags) -> None:
        places = to_data(np.reshape([place for _, place in tags], (-1, 2)))
        names = {"name": np.array([name for name, _ in tags], object)}
        if (layer := self._overlays.get(NAMES)) is not None:
            layer.data, layer.features = places, names
            layer.refresh_text()
        elif tags:
            look: dict[str, object] = {"face_color": "transparent", "border_color": "transparent"}
            look |= {"name": NAMES, "text": {"string": _ABOVE_LINE, "size": 9, "color": "black"}}
            layer = Points(places, features=names, **look, **placement_of(self._image))
            layer.editable = False
            self._overlays.adopt(NAMES, layer)
