"""What the parts of the dock share: the slide, the model, the tile on show, and the camera."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from napari_wheresee.errors import WhereSeeError
from napari_wheresee.geometry import Box
from napari_wheresee.plugin.background import Background
from napari_wheresee.plugin.chosen_model import ChosenModel
from napari_wheresee.plugin.flight import Flight
from napari_wheresee.plugin.session import SlideSession
from napari_wheresee.review.findings import Entry
from napari_wheresee.scoring.score_map import Basis

TILE_MARGIN = 1.15


class Desk:
    """`say` shows a problem."""

    def __init__(
        self, viewer: Any, model: ChosenModel, say: Callable[[str | None], object]
    ) -> None:
        self.viewer, self.model, self.say = viewer, model, say
        self.session: SlideSession | None = None
        self.background = Background()
        self.flight = Flight(viewer.scene.camera)
        # Brings `session` up to date with the layer list.
        self.catch_up: Callable[[], object] = bool
        # Keeps the tile's outline in one place.
        self.pin: Callable[[tuple[float, float]], object] = bool
        # Called after any change, and before another tile or slide is shown.
        self.on_change: list[Callable[[], object]] = []
        self.on_leaving: list[Callable[[], object]] = []
        # Called when the user has asked for a tile.
        self.on_show: list[Callable[[], object]] = []

    @property
    def entry(self) -> Entry | None:
        session = self.session
        return session.findings.entry_of(session.shown) if session and session.shown else None

    @property
    def basis(self) -> Basis | None:
        """What a tile would be scored with now."""
        model, session = self.model, self.session
        return Basis.of(session.slide, model.config, model.hash, model.method) if session else None

    def outdated(self, then: Basis | None, what: str) -> str | None:
        """Why `what` would not be scored in the same way now."""
        if then is None or (now := self.basis) is None:
            return None
        if then.pixel_size != now.pixel_size:
            return f"This {what} was scored at another pixel size; score it again."
        if then.model_hash != now.model_hash:
            return f"This {what} was scored by another model, {then.model.name}."
        if then.icc != now.icc:
            return f"This {what} was scored with the other setting of the colour profile."
        if then.assay and then.assay != now.assay:
            return f"This {what} was scored as {then.assay.title}; score it again for this assay."
        if now.method.finder and not then.method.finder:
            return f"This {what} was scored without counting cells; score it again to count them."
        if then.method != now.method:
            return f"This {what} was scored by an earlier method; score it again."
        return None

    def changed(self) -> None:
        if self.session and self.session.layer in self.viewer.layers:
            self.session.draw()
        for listener in self.on_change:
            listener()

    @contextmanager
    def acting(self) -> Iterator[None]:
        """Around whatever the user asks for."""
        self.say(None)
        try:
            yield
        except WhereSeeError as error:
            self.say(str(error))
        self.changed()

    def leave(self) -> None:
        for listener in self.on_leaving:
            listener()

    def show(self, box: Box | None, fly: bool = False) -> None:
        self.leave()
        if self.session:
            self.session.shown, self.session.step = box, None
            self.session.overlays.lift_mask(False)
            if box and fly:
                self.fly_to(box)
        self.changed()
        for listener in self.on_show if box else ():
            listener()

    def frame_slide(self) -> None:
        if session := self.session:
            self.flight.jump(*session.view.framing(session.slide.bounds.corners, 1.05))

    def fly_to(self, box: Box, margin: float = TILE_MARGIN) -> None:
        if session := self.session:
            # The outline stays on the tile whose evidence is being looked at.
            centre = (session.shown or box).centre
            self.pin(centre)
            framing = session.view.framing(box.corners, margin)
            self.flight.to(*framing, arrived=lambda: self.pin(centre))
