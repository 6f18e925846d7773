"""The pixel size and the colour profile of the current slide."""

from typing import TYPE_CHECKING

from napari_wheresee.errors import WhereSeeError
from napari_wheresee.geometry import Box
from napari_wheresee.plugin.desk import Desk
from napari_wheresee.plugin.layers.slide_layers import reopen

if TYPE_CHECKING:
    from napari_wheresee.plugin.dock import Dock


class SlideSettings:
    def __init__(self, desk: Desk, dock: "Dock") -> None:
        self._desk, self._dock = desk, dock
        dock.profile.changed.connect(self._profile_toggled)
        dock.mpp.native.editingFinished.connect(self.apply_mpp)
        dock.mpp.native.returnPressed.connect(dock.setFocus)

    def show(self) -> None:
        session, dock = self._desk.session, self._dock
        dock.mpp.value = _as_typed(session.slide.mpp if session else None)
        dock.settings.setVisible(session is not None)
        if session and session.slide.mpp is None:
            dock.mpp.native.setFocus()
        profile = session.slide.profile_applied if session else None
        with dock.profile.changed.blocked():
            dock.profile.value, dock.profile.visible = bool(profile), profile is not None

    def apply_mpp(self) -> bool:
        """Apply the field if it was changed. False if it holds no usable size."""
        desk, session, text = self._desk, self._desk.session, self._dock.mpp.value.strip()
        if session is None or text == _as_typed(session.slide.mpp):
            return True
        try:
            self.set_mpp(float(text.replace(",", ".")))
            session.remember_mpp()
        except ValueError:
            desk.say(f"The pixel size must be a number, such as 0.25, not {text!r}.")
            return False
        except WhereSeeError as error:
            desk.say(str(error))
            return False
        return True

    def set_mpp(self, mpp: float) -> None:
        desk, session = self._desk, self._desk.session
        assert session is not None
        centre, scale = session.view.centre, session.layer.scale[-1]
        session.set_mpp(mpp)
        # The picture stays where it is while the world is rescaled under it.
        middle, _ = session.view.framing(Box.around(*centre, 2, 2).corners, 1)
        desk.flight.jump(middle, desk.viewer.scene.camera.zoom * abs(scale) / mpp)
        desk.catch_up()

    def _profile_toggled(self, apply: bool) -> None:
        try:
            if self._desk.session:
                reopen(self._desk.session.layer, apply)
        except WhereSeeError as error:
            self.show()
            self._desk.say(str(error))


def _as_typed(mpp: float | None) -> str:
    return f"{mpp:.4g}" if mpp else ""
