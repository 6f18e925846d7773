"""A layer of plain lines, of which napari draws thousands where shapes would be slow."""

import numpy as np
from napari.layers import Image, Vectors
from numpy.typing import ArrayLike, NDArray

from napari_wheresee.plugin.layers.coordinates import placement_of, to_data
from napari_wheresee.plugin.layers.overlays import Overlays
from napari_wheresee.plugin.napari_private import changing_at_once


def segments_of(points: ArrayLike) -> NDArray[np.float64]:
    """Of a path, as `Lines.show` takes them."""
    path = np.asarray(points, float)
    return np.stack([path[:-1], path[1:]], axis=1)


class Lines:
    def __init__(self, overlays: Overlays, image: Image, name: str, under: str = "") -> None:
        self._overlays, self._image, self._name = overlays, image, name
        self._colour, self._under = "", under

    def show(self, segments: NDArray[np.float64], colour: str, width: float) -> None:
        """Segments × two ends × level-0 (x, y)."""
        starts, ends = to_data(segments).swapaxes(0, 1)
        vectors = np.stack([starts, ends - starts], axis=1)
        if (layer := self._overlays.get(self._name)) is not None:
            if (layer.edge_width, colour) == (width, self._colour) and np.array_equal(
                layer.data, vectors
            ):
                return
            self._colour = colour
            with changing_at_once(layer):
                layer.data, layer.edge_width = vectors, width
                if len(vectors):
                    layer.edge_color = colour
        elif len(vectors):
            look = {"edge_color": colour, "edge_width": width, "vector_style": "line", "opacity": 1}
            layer = Vectors(vectors, name=self._name, **look, **placement_of(self._image))
            self._overlays.adopt(self._name, layer, under=self._under)

    def clear(self) -> None:
        if (layer := self._overlays.get(self._name)) is not None and len(layer.data):
            with changing_at_once(layer):
                layer.data = np.zeros((0, 2, 2))
