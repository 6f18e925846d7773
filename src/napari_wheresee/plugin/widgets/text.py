"""The dock's plain label."""

from html import escape

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QLabel

WARNING_STYLE = "background: #ffe9a8; color: #3d2e00; padding: 3px; border-radius: 3px;"
SMALL_STYLE = "font-size: 8pt;"


def as_tooltip(text: str | None) -> str | None:
    """Escape the text, since Qt takes a tooltip for markup if it looks like any."""
    return text and f"<qt>{escape(text)}</qt>"


class Text(QLabel):
    """Wrapped plain text, since file names and captions are not markup. Hidden when empty."""

    def __init__(self, text: str = "", style: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(True)
        self.setIndent(0)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setStyleSheet(style)
        self.setText(text)
        if not text:
            self.hide()

    def display(self, text: str | None) -> None:
        self.setText(text or "")
        self.setVisible(bool(text))
