"""A coarse picture over the slide, whose squares hold 0 or a place in a key of colours."""

from collections.abc import Sequence

import numpy as np
from napari.layers import Image, Labels

from napari_wheresee.plugin.layers import styles
from napari_wheresee.plugin.layers.coordinates import GRID, placement_of
from napari_wheresee.plugin.layers.overlays import Overlays


class KeyedMap:
    def __init__(self, overlays: Overlays, image: Image, name: str, opacity: float) -> None:
        self._overlays, self._image, self._name, self._opacity = overlays, image, name, opacity
        self._key: Sequence[tuple[str, str]] = ()

    @property
    def layer(self) -> Labels | None:
        return self._overlays.get(self._name)

    def prepare(self) -> bool:
        """Add an empty layer if there is none, and return whether it did. That takes 0.2 s."""
        if self.layer is not None:
            return False
        look = {"name": self._name, "opacity": self._opacity, "metadata": {styles.ROLE: self._name}}
        layer = Labels(np.zeros((1, 1), np.uint8), **look, **placement_of(self._image))
        self._key = ()
        layer.editable = False
        self._overlays.adopt(self._name, layer, lowest=True)
        return True

    def show(
        self, squares: np.ndarray, grid: Sequence[float], key: Sequence[tuple[str, str]]
    ) -> None:
        """Draw `squares`. `grid` is the first one's corner and size; `key`, names and colours."""
        self.prepare()
        layer = self.layer
        assert layer is not None
        if key != self._key:
            self._key, look = key, styles.keyed_cells(*zip(*key, strict=True))
            layer.colormap, layer.features = look["colormap"], look["features"]
        if (layer.metadata.get(GRID), layer.data.shape) != (grid, squares.shape):
            layer.data, layer.metadata[GRID] = squares.copy(), grid
            for name in ("scale", "translate"):
                setattr(layer, name, placement_of(self._image, grid)[name])
        else:
            self._fill(layer, squares)

    def clear(self) -> None:
        if (layer := self.layer) is not None:
            self._fill(layer, 0)

    def set_opacity(self, opacity: float) -> None:
        if opacity != self._opacity:
            self._overlays.set_opacity(self._name, opacity)
        self._opacity = opacity

    def _fill(self, layer: Labels, squares: np.ndarray | int) -> None:
        if (layer.data != squares).any():
            layer.data[...] = squares
            layer.refresh(extent=False, highlight=False, thumbnail=False)
