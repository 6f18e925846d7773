"""The viewer's slides. The current one is the one on show: the topmost visible RGB image."""

from collections.abc import Callable
from typing import Any

from magicgui.widgets import ComboBox
from napari.layers import Image, Layer

from napari_wheresee.errors import WhereSeeError
from napari_wheresee.plugin.background import one_shot
from napari_wheresee.plugin.layers.slide_layers import is_scorable, opened_slide
from napari_wheresee.plugin.session import SlideSession

_PLACEMENT_EVENTS = {"scale", "translate", "rotate", "shear", "affine", "units"}
_LIST_EVENTS = {"inserted", "removed", "moved", "reordered", "visible", "name"}


class Shelf:
    def __init__(
        self,
        viewer: Any,
        choice: ComboBox,
        changed: Callable[[SlideSession | None], object],
        leaving: Callable[[], object],
        failed: Callable[[str], object],
    ) -> None:
        self._viewer, self._choice = viewer, choice
        self._changed, self._leaving, self._failed = changed, leaving, failed
        self._sessions: dict[Image, SlideSession] = {}
        self._current: SlideSession | None = None
        self._listed: list[tuple[str, Image]] = []
        self._moved: set[Layer] = set()
        self._repainted: set[Layer] = set()
        self._hidden: dict[SlideSession, list[Layer]] = {}
        # Layers must not be added or removed while napari is in the middle of doing so.
        self._later = one_shot(self.review)
        viewer.layers.events.connect(self._noticed)
        choice.choices = self._choices
        choice.native.activated.connect(self._bring_forward)

    def detach(self) -> None:
        for session in self._sessions.values():
            session.close()
        self._later.stop()
        self._viewer.layers.events.disconnect(self._noticed)

    def review(self) -> None:
        """Catch up with the layer list."""
        self._later.stop()
        images = self._images()
        for layer in [
            each for each in self._sessions if each not in images or each in self._repainted
        ]:
            # What is being typed belongs in the review that is about to close.
            self._leaving()
            self._put_away(self._sessions.pop(layer))
        moved, self._moved, self._repainted = self._moved, set(), set()
        for layer in moved & self._sessions.keys():
            self._sessions[layer].follow_layer()
        top = self._on_show(images)
        previous, self._current = self._current, self._session_for(top)
        if (choices := self._choices(None)) != self._listed:
            self._listed = choices
            self._choice.reset_choices()
            self._choice.visible = len(choices) > 1
        if top is not None and top is not self._choice.value:
            self._choice.value = top
        if self._current is not previous:
            self._swap_overlays(previous)
            self._show_alone(top)
        if self._current is not previous or top in moved:
            self._changed(self._current)

    def _on_show(self, images: list[Image]) -> Image | None:
        if visible := [layer for layer in images if layer.visible]:
            return visible[-1]
        # With every slide hidden to look at the overlays alone, work goes on where it was.
        if self._current and self._current.layer in images:
            return self._current.layer
        return images[-1] if images else None

    def _images(self) -> list[Image]:
        return [layer for layer in self._viewer.layers if is_scorable(layer)]

    def _choices(self, _widget: object) -> list[tuple[str, Image]]:
        return [(layer.name, layer) for layer in self._images()]

    def _session_for(self, layer: Image | None) -> SlideSession | None:
        if layer is not None and layer not in self._sessions:
            try:
                self._sessions[layer] = SlideSession(self._viewer, layer)
            except WhereSeeError as error:
                self._failed(str(error))
        return self._sessions.get(layer)

    def _noticed(self, event: Any) -> None:
        layer = event.sources[0]
        if event.type in _PLACEMENT_EVENTS | {"data"} and isinstance(layer, Image):
            (self._repainted if event.type == "data" else self._moved).add(layer)
        elif event.type not in _LIST_EVENTS:
            return
        self._later.start(0)

    def _bring_forward(self, _index: int) -> None:
        chosen = self._choice.value
        for layer in self._images():
            layer.visible = layer is chosen
        self._viewer.layers.selection.active = chosen

    def _show_alone(self, top: Image | None) -> None:
        """Files share an origin, so a larger slide would show around a smaller one."""
        for layer in self._images():
            if layer is top or opened_slide(layer):
                layer.visible = layer is top

    def _put_away(self, session: SlideSession) -> None:
        """Its overlays stay in the list, to be saved or deleted, under the slide's name."""
        session.close()
        session.overlays.discard_empty()
        for layer in session.overlays.layers:
            layer.name = f"{layer.name} of {session.layer.name}"
            layer.visible = False
        self._hidden.pop(session, None)

    def _swap_overlays(self, previous: SlideSession | None) -> None:
        """One slide's evidence must never be seen on top of another slide."""
        if previous and previous in self._sessions.values():
            previous.overlays.discard_empty()
            self._hidden[previous] = [each for each in previous.overlays.layers if each.visible]
            for layer in self._hidden[previous]:
                layer.visible = False
        if self._current:
            for layer in self._hidden.pop(self._current, []):
                layer.visible = True
