"""Asking the user for a region: the shape that is selected, or one that they now draw."""

from collections.abc import Callable
from typing import Any

from napari.layers import Shapes
from numpy.typing import NDArray

from napari_wheresee.plugin.jobs import one_shot
from napari_wheresee.plugin.layers import styles
from napari_wheresee.plugin.layers.coordinates import outline_of, placement_of
from napari_wheresee.plugin.session import SlideSession

DRAWING = "Region to caption"


class RegionPicker:
    def __init__(self, viewer: Any, picked: Callable[[NDArray], object]) -> None:
        self._viewer, self._picked = viewer, picked
        self._drawing: tuple[Shapes, SlideSession] | None = None
        # napari is still in the middle of the drag when it says that the shape is there.
        self._later = one_shot(self._drawn)

    def pick(self, session: SlideSession) -> None:
        active = self._viewer.layers.selection.active
        if isinstance(active, Shapes) and active.ndim == 2 and len(active.selected_data) == 1:
            self._picked(outline_of(active, min(active.selected_data), self._viewer, session.view))
            return
        layer = Shapes(
            ndim=2,
            name=DRAWING,
            edge_color="black",
            face_color="transparent",
            edge_width=styles.edge_width(session.view.screen_pixel),
            metadata={styles.ROLE: styles.OUTLINE},
            **placement_of(session.layer),
        )
        self._drawing = layer, session
        self._viewer.add_layer(layer).mode = "add_rectangle"
        layer.events.data.connect(self._changed)

    def stop(self) -> None:
        self._later.stop()
        if self._drawing:
            (layer, session), self._drawing = self._drawing, None
            if layer in self._viewer.layers:
                self._viewer.layers.remove(layer)
            if session.layer in self._viewer.layers:
                self._viewer.layers.selection.active = session.layer

    def _changed(self, event: Any) -> None:
        if event.action == "added":
            self._later.start(0)

    def _drawn(self) -> None:
        if self._drawing and len(self._drawing[0].data):
            outline = outline_of(self._drawing[0], -1, self._viewer, self._drawing[1].view)
            self.stop()
            self._picked(outline)
