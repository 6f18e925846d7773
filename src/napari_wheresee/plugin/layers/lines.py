"""A layer of plain lines, of which napari draws thousands where shapes would be slow."""

from collections.abc import Iterable

import numpy as np
from napari.layers import Image, Vectors
from numpy.typing import ArrayLike

from napari_wheresee.plugin.layers.coordinates import placement_of, to_data
from napari_wheresee.plugin.layers.overlays import Overlays
from napari_wheresee.plugin.napari_private import changing_at_once


class Lines:
    def __init__(self, overlays: Overlays, image: Image, name: str, under: str = "") -> None:
        self._overlays, self._image, self._name = overlays, image, name
        self._under = under
        self._colour: str | list[str] = ""

    def show(
        self, paths: Iterable[ArrayLike], colour: str | list[str] = "", width: float = 1
    ) -> None:
        """Draw paths of level-0 (x, y) in place of the last. A list has a colour for each step."""
        points = (to_data(np.reshape(each, (-1, 2))) for each in paths)
        steps = (np.stack([each[:-1], np.diff(each, axis=0)], axis=1) for each in points)
        vectors = np.concatenate([np.zeros((0, 2, 2)), *steps])
        if (layer := self._overlays.get(self._name)) is not None:
            looks_alike = (layer.edge_width, colour) == (width, self._colour) or not len(vectors)
            if looks_alike and np.array_equal(layer.data, vectors):
                return
            with changing_at_once(layer):
                layer.data, layer.edge_width = vectors, width
                if len(vectors):
                    layer.edge_color = colour
        elif len(vectors):
            look = {"edge_color": colour, "edge_width": width, "vector_style": "line", "opacity": 1}
            layer = Vectors(vectors, name=self._name, **look, **placement_of(self._image))
            self._overlays.adopt(self._name, layer, under=self._under)
        self._colour = colour
