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

SWAP = "Shift-Y"
PREVIOUS_CELL, NEXT_CELL = "Shift-B", "Shift-D"
BRUSH_TUMOUR, BRUSH_OTHER, LEARN = "Shift-T", "Shift-X", "Shift-E"
# The keys that give a tile a class.
DIGITS = tuple("0123456789")

MEANINGS = {
    SCORE_TILE: "Score tile",
    SCORE_REGION: "Score region",
    SCORE_SLIDE: "Score slide",
    NEXT_TILE: "Next doubtful tile",
    f"{BACK} and {FORWARD}": "Previous and next glimpse",
    PLAY: "Play the glimpses",
    LOOK_HERE: "Add a glimpse at the pointer",
    STRIKE_OUT: "Strike out the current glimpse",
    ACCEPT: "Accept the tile's score",
    "0 to 3": "Give the tile that score",
    EXCLUDE: "Exclude the tile, or take it back in",
    REASON: "Type a reason",
    f"{NEXT_CELL} and {PREVIOUS_CELL}": "Next and previous deciding cell",
    f"{BRUSH_TUMOUR} and {BRUSH_OTHER}": "Brush tumour, and not tumour",
    LEARN: "Learn from the strokes",
    f"{UNDO} and {REDO}": "Undo and redo",
    HIDE: "Hide or show all overlays",
    "Arrows and Enter": "On the Array page, choose a core and sign it",
    SWAP: "Swap the slide with the one beside it",
    SIGN_OFF: "Go to the sign-off",
    NEXT_SLIDE: "Next slide",
}

Action = Callable[[], object]
Actions = dict[str, Action]

_HELD = Qt.KeyboardModifier


class Keys:
    def __init__(self, viewer: Any, actions: Actions) -> None:
        self._viewer, self._actions = viewer, actions
        self._claimed: Any = None
        self._bind(viewer, actions.keys() - DIGITS)

    def detach(self) -> None:
        self.claim_digits(None)
        _unbind(self._viewer, self._actions.keys() - DIGITS)

    def claim_digits(self, slide: Any) -> None:
        """Bind the digits on the slide's layer only, since on other layers they choose tools.

        They are bound even without a tile, since napari's 2 lets a drag move the slide.
        """
        if slide is not self._claimed:
            before, self._claimed = self._claimed, slide
            _unbind(before, DIGITS * (before is not None))
            self._bind(slide, DIGITS * (slide is not None))

    def handle(self, event: QKeyEvent) -> bool:
        """Act on a key pressed in the dock, whatever the layer, and return whether it is ours."""
        held, text = event.modifiers(), event.text()
        if held & (_HELD.ControlModifier | _HELD.AltModifier | _HELD.MetaModifier):
            return False
        shifted = held & _HELD.ShiftModifier and text.isalpha()
        key = f"Shift-{text.upper()}" if shifted else text.upper()
        if key not in self._actions:
            return False
        self._actions[key]()
        return True

    def _bind(self, target: Any, keys: Iterable[str]) -> None:
        for key in keys:
            target.bind_key(key, lambda _, key=key: _run(self._actions[key]), overwrite=True)


def _unbind(target: Any, keys: Iterable[str]) -> None:
    for key in keys:
        target.bind_key(key, None, overwrite=True)


def _run(action: Action) -> None:
    """Run `action` and drop its result, since napari would call whatever a binding returns."""
    action()
