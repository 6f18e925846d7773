"""The viewer's slides. The current one is the one on show: the topmost visible RGB image."""

from pathlib import Path
from typing import Any
from weakref import WeakSet

from napari.layers import Image, Layer
from psygnal import Signal

from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.plugin.jobs import one_shot
from napari_wheresee.plugin.layers.reopened import ORIGIN
from napari_wheresee.plugin.layers.slide_layers import is_scorable, opened_slide
from napari_wheresee.plugin.session import SlideSession
from napari_wheresee.review.reviewer import SHARED, Reader

_PLACEMENT_EVENTS = {"scale", "translate", "rotate", "shear", "affine", "units"}
_LIST_EVENTS = {"inserted", "removed", "moved", "reordered", "visible", "name"}


class OpenSlides:
    # The new session, or None. Also sent when the current slide has been moved or rescaled.
    current_changed = Signal(object)
    closing_one = Signal(SlideSession)
    # The slides' names have changed.
    listed = Signal()
    failed = Signal(str)

    def __init__(self, viewer: Any) -> None:
        self._viewer, self.reader = viewer, SHARED
        self._sessions: dict[Image, SlideSession] = {}
        self._current: SlideSession | None = None
        self.names: list[str] = []
        self._moved: set[Layer] = set()
        self._repainted: set[Layer] = set()
        self._hidden: dict[SlideSession, list[Layer]] = {}
        self._handed_out: WeakSet[Layer] = WeakSet()
        # Layers must not be added or removed while napari is in the middle of doing so.
        self._later = one_shot(self.catch_up)
        viewer.layers.events.connect(self._note_change)

    def bring_forward(self, index: int) -> None:
        images = self._images()
        for layer in images:
            layer.visible = layer is images[index]
        self._viewer.layers.selection.active = images[index]

    @property
    def sessions(self) -> list[SlideSession]:
        return [*self._sessions.values()]

    @property
    def paths(self) -> list[Path | None]:
        """Each slide's file, in the order of `names`."""
        return [slide.path if (slide := opened_slide(each)) else None for each in self._images()]

    def read_as(self, reader: Reader) -> None:
        for session in self._sessions.values():
            session.editor.check_saved()
        self.reader = reader
        for session in self._sessions.values():
            session.read_as(reader)

    def close(self) -> None:
        for session in self._sessions.values():
            self.closing_one.emit(session)
            session.close()
        self._later.stop()
        self._viewer.layers.events.disconnect(self._note_change)

    def catch_up(self) -> None:
        """Bring the sessions and the current slide up to date with the layer list."""
        self._later.stop()
        images = self._images()
        self._repainted |= {k for k, each in self._sessions.items() if each.slide.reader.closed}
        ended = [each for each in self._sessions if each not in images or each in self._repainted]
        for layer in ended:
            self.closing_one.emit(self._sessions[layer])
            self._put_away(self._sessions.pop(layer))
        moved, self._moved, self._repainted = self._moved, set(), set()
        for layer in moved & self._sessions.keys():
            self._sessions[layer].follow_layer()
        top = self._image_on_show(images)
        previous, self._current = self._current, self._session_for(top)
        if (names := [layer.name for layer in images]) != self.names:
            self.names = names
            self.listed.emit()
        if self._current is not previous:
            self._swap_overlays(previous)
            self._show_alone(top)
        self._hand_out_reopened()
        if self._current is not previous or top in moved:
            self.current_changed.emit(self._current)

    def _hand_out_reopened(self) -> None:
        """Give layers read from a file to the slide on show, to come and go with its overlays."""
        if self._current:
            for layer in self._viewer.layers:
                if ORIGIN in layer.metadata and layer not in self._handed_out:
                    self._handed_out.add(layer)
                    self._current.overlays.take_in(layer)

    def _image_on_show(self, images: list[Image]) -> Image | None:
        if visible := [layer for layer in images if layer.visible]:
            return visible[-1]
        # With every slide hidden to look at the overlays alone, work goes on where it was.
        if self._current and self._current.layer in images:
            return self._current.layer
        return images[-1] if images else None

    def _images(self) -> list[Image]:
        return [layer for layer in self._viewer.layers if is_scorable(layer)]

    def _session_for(self, layer: Image | None) -> SlideSession | None:
        if layer is not None and layer not in self._sessions:
            try:
                self._sessions[layer] = SlideSession(self._viewer, layer, self.reader)
            except WhereSeeError as error:
                self.failed.emit(str(error))
        return self._sessions.get(layer)

    def _note_change(self, event: Any) -> None:
        layer = event.sources[0]
        if event.type in _PLACEMENT_EVENTS | {"data"} and isinstance(layer, Image):
            (self._repainted if event.type == "data" else self._moved).add(layer)
        elif event.type not in _LIST_EVENTS:
            return
        self._later.start(0)

    def _show_alone(self, top: Image | None) -> None:
        """Hide the other slide files. They share an origin, so a larger one would show around."""
        for layer in self._images():
            if layer is top or opened_slide(layer):
                layer.visible = layer is top

    def _put_away(self, session: SlideSession) -> None:
        """Close a session. Its overlays stay, hidden and named after it, to be saved or deleted."""
        session.close()
        session.overlays.discard_empty()
        for layer in session.overlays.layers:
            layer.name = f"{layer.name} of {session.layer.name}"
        for layer in session.overlays.with_reopened:
            layer.visible = False
        self._hidden.pop(session, None)

    def _swap_overlays(self, previous: SlideSession | None) -> None:
        """Hide the last slide's overlays and show this one's: none may lie on another slide."""
        if previous and previous in self._sessions.values():
            overlays = previous.overlays
            overlays.discard_empty()
            self._hidden[previous] = [each for each in overlays.with_reopened if each.visible]
            for layer in self._hidden[previous]:
                layer.visible = False
        if self._current:
            for layer in self._hidden.pop(self._current, []):
                layer.visible = True
