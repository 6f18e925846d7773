"""The layer that shows which tile would be scored."""

from typing import Any

from napari.layers import Image, Shapes

from napari_wheresee.geometry.boxes import Box
from napari_wheresee.plugin.layers import styles
from napari_wheresee.plugin.layers.coordinates import placement_of, to_data
from napari_wheresee.plugin.layers.overlays import without_events
from napari_wheresee.plugin.napari_private import add_unselected

NAME = "Current tile"


class Outline:
    def __init__(self, viewer: Any) -> None:
        self._viewer = viewer
        self._layer: Shapes | None = None
        self._hidden = False
        self._drawn: tuple[Box, float] | None = None

    def show(self, box: Box, image: Image, edge_width: float) -> None:
        if self._layer is None:
            self._layer = Shapes(
                [to_data(box.corners)],
                name=NAME,
                edge_color="#202020",
                face_color="transparent",
                edge_width=edge_width,
                opacity=1,
                visible=not self._hidden,
                metadata={styles.ROLE: styles.OUTLINE},
                **placement_of(image),
            )
            self._layer.editable = False
            add_unselected(self._viewer, self._layer)
        elif (box, edge_width) != self._drawn and self._layer in self._viewer.layers:
            self._layer.text.visible = False
            with without_events(self._layer):
                self._layer.edge_width = edge_width
                self._layer.data = [to_data(box.corners)]
        self._drawn = (box, edge_width)

    def hide(self, hidden: bool) -> None:
        if hidden != self._hidden and self._layer is not None:
            self._layer.visible = not hidden
        self._hidden = hidden

    def preload(self, characters: str) -> None:
        """Draw text invisibly. The canvas takes 10 ms over each character that is new to it."""
        if self._layer is not None:
            self._layer.text = {"string": {"constant": characters}, "color": "transparent"}

    def remove(self) -> None:
        layer, self._layer = self._layer, None
        if layer is not None and layer in self._viewer.layers:
            self._viewer.layers.remove(layer)

    def restore(self) -> None:
        """If the user deleted the layer, let the next `show` make it again."""
        if self._layer not in self._viewer.layers:
            self._layer = None
