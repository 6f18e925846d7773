"""The review's keys. napari binds none of them, but for the digits: see `Keys.claim_digits`."""

from collections.abc import Callable, Iterable
from typing import Any

from qtpy.QtCore import Qt
from qtpy.QtGui import QKeyEvent

SCORE_TILE, SCORE_REGION, SCORE_SLIDE = "Shift-S", "Shift-R", "Shift-W"
BACK, FORWARD, PLAY, HIDE = ",", ".", "J", "H"
LOOK_HERE, STRIKE_OUT = "G", "W"
ACCEPT, EXCLUDE, REASON = "K", "Q", "Shift-C"
UNDO, REDO = "U", "Shift-U"
NEXT_TILE, NEXT_SLIDE, SIGN_OFF = "N", "Shift-N", "Shift-O"

# Those of the classes. Each works only while a tile that has its class is on show.
DIGITS = tuple("0123456789")

Actions = dict[str, Callable[[], object]]

_HELD = Qt.KeyboardModifier


class Keys:
    def __init__(self, viewer: Any, actions: Actions) -> None:
        self._viewer, self._actions = viewer, actions
        self._claimed: tuple[Any, int] = (None, 0)
        self._bind(viewer, actions.keys() - DIGITS)

    def detach(self) -> None:
        self.claim_digits(None, 0)
        _unbind(self._viewer, self._actions.keys() - DIGITS)

    def claim_digits(self, slide: Any, count: int) -> None:
        """Digits choose a layer's tools, so they are taken on the slide's own layer only."""
        if (slide, count) != self._claimed:
            (before, taken), self._claimed = self._claimed, (slide, count)
            _unbind(before, DIGITS[:taken])
            self._bind(slide, DIGITS[:count])

    def handle(self, event: QKeyEvent) -> bool:
        """For keys pressed in the dock, where the selected layer does not matter."""
        held, text = event.modifiers(), event.text()
        if held & (_HELD.ControlModifier | _HELD.AltModifier | _HELD.MetaModifier):
            return False
        shifted = held & _HELD.ShiftModifier and text.isalpha()
        key = f"Shift-{text.upper()}" if shifted else text.upper()
        if key not in self._actions or (key in DIGITS and self._claimed[0] is None):
            return False
        self._actions[key]()
        return True

    def _bind(self, target: Any, keys: Iterable[str]) -> None:
        for key in keys:
            target.bind_key(key, lambda _, key=key: _run(self._actions[key]), overwrite=True)


def _unbind(target: Any, keys: Iterable[str]) -> None:
    for key in keys:
        target.bind_key(key, None, overwrite=True)


def _run(action: Callable[[], object]) -> None:
    """napari would call whatever a binding returns."""
    action()
