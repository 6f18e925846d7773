"""The review's keys. napari binds none of them, but for the digits: see `Keys.claim_digits`."""

from collections.abc import Callable
from typing import Any

from qtpy.QtCore import Qt
from qtpy.QtGui import QKeyEvent

SCORE_TILE, SCORE_REGION, SCORE_SLIDE = "Shift-S", "Shift-R", "Shift-W"
BACK, FORWARD, PLAY, HIDE = ",", ".", "J", "H"
LOOK_HERE, STRIKE_OUT = "G", "W"
ACCEPT, EXCLUDE, REASON, UNDO = "K", "Q", "Shift-C", "U"
NEXT_TILE, NEXT_SLIDE, SIGN_OFF = "N", "Shift-N", "Shift-O"

_DIGITS = "0123456789"
_HELD = Qt.KeyboardModifier


class Keys:
    def __init__(
        self, viewer: Any, actions: dict[str, Callable[[], object]], grade: Callable[[int], object]
    ) -> None:
        self._viewer, self._actions, self._grade = viewer, actions, grade
        self._claimed: tuple[Any, int] = (None, 0)
        for key, action in actions.items():
            viewer.bind_key(key, lambda _, action=action: _run(action), overwrite=True)

    def detach(self) -> None:
        self.claim_digits(None, 0)
        for key in self._actions:
            self._viewer.bind_key(key, None, overwrite=True)

    def claim_digits(self, slide: Any, count: int) -> None:
        """Digits choose a layer's tools, so they are taken on the slide's own layer only."""
        if (slide, count) != self._claimed:
            before, self._claimed = self._claimed, (slide, count)
            for digit in _DIGITS[: before[1]] if before[0] is not None else ():
                before[0].bind_key(digit, None, overwrite=True)
            for digit in _DIGITS[:count] if slide is not None else ():
                slide.bind_key(digit, lambda _, d=digit: self._pressed_digit(d), overwrite=True)

    def handle(self, event: QKeyEvent) -> bool:
        """For keys pressed in the dock, where the selected layer does not matter."""
        held, text = event.modifiers(), event.text()
        if not text or held & (_HELD.ControlModifier | _HELD.AltModifier | _HELD.MetaModifier):
            return False
        shifted = held & _HELD.ShiftModifier and text.isalpha()
        if action := self._actions.get(f"Shift-{text.upper()}" if shifted else text.upper()):
            action()
        elif text in _DIGITS and self._claimed[0] is not None:
            self._pressed_digit(text)
        else:
            return False
        return True

    def _pressed_digit(self, digit: str) -> None:
        self._grade(int(digit))


def _run(action: Callable[[], object]) -> None:
    """napari would call whatever a binding returns."""
    action()
