"""A bar with the time left, and a button that cancels."""

import time

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QProgressBar, QPushButton, QWidget

from napari_wheresee.plugin.widgets.layouts import row


class ProgressRow(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.bar, self.cancel = QProgressBar(), QPushButton("Cancel")
        self.bar.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setLayout(row((self.bar, 1), self.cancel))
        # The time and the count from which the pace is judged.
        self._first: tuple[float, int] | None = None
        self.hide()

    def begin(self, words: str) -> None:
        self._first = None
        self.bar.setValue(0)
        self.bar.setFormat(words)
        self.show()

    def advance(self, done: int, total: int, unit: str) -> None:
        now, left = time.monotonic(), ""
        if self._first is None or done < self._first[1]:
            self._first = now, done
        elif done > self._first[1]:
            seconds = (total - done) * (now - self._first[0]) / (done - self._first[1])
            left = f", {seconds / 60:.0f} min left" if seconds > 90 else f", {seconds:.0f} s left"
        self.bar.setValue(100 * done // max(total, 1))
        self.bar.setFormat(f"{done} of {total} {unit}{left}")
