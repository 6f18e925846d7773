"""A list to choose from that leaves letters to the review's keys."""

from qtpy.QtGui import QKeyEvent, QWheelEvent
from qtpy.QtWidgets import QComboBox


class Choices(QComboBox):
    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        # Qt would jump to the entry that starts with the letter.
        if event and event.text().isalpha():
            event.ignore()
        else:
            super().keyPressEvent(event)

    def wheelEvent(self, event: QWheelEvent | None) -> None:
        # Scrolling the page must not change a result.
        if event:
            event.ignore()
