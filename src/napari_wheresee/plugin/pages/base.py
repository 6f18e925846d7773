"""What the dock asks of a page."""

from typing import ClassVar

from qtpy.QtWidgets import QWidget

from napari_wheresee.plugin.keys import Actions
from napari_wheresee.plugin.state import DockState


class Page(QWidget):
    title: ClassVar[str]
    # Whether it is put away during a blind read.
    shows_answers: ClassVar[bool] = True
    # The menu's words for a page that appears only when it is needed or asked for.
    on_request: ClassVar[str] = ""

    def __init__(self, state: DockState) -> None:
        super().__init__()
        self.state, self.is_asked_for = state, False

    @property
    def is_needed(self) -> bool:
        return not self.on_request and self.state.session is not None

    @property
    def tab(self) -> str:
        return self.title

    def keys(self) -> Actions:
        """Return the page's keys that work whichever page is on show."""
        return {}

    def keys_on_show(self) -> Actions:
        """Return the keys that take the place of other pages' while this page is on show."""
        return {}

    def refresh(self) -> None:
        """Bring the page up to date. It is called after any change while the page is on show."""

    def come_forward(self) -> None:
        self.is_asked_for = bool(self.on_request)
        self.state.page_wanted.emit(self)
