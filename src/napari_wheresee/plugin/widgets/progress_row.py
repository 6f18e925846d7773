"""A bar with the time left, and a button that cancels."""

import time
from collections.abc import Callable
from typing import Any

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QProgressBar, QPushButton, QWidget

from napari_wheresee.common.progress import Progress
from napari_wheresee.plugin.jobs import Job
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


class SlideWork(ProgressRow):
    """A job on many slides, with its bar. Its buttons are off while it runs."""

    def __init__(self, job: Job, ended: Callable[[str], object], *buttons: QPushButton) -> None:
        super().__init__()
        self._job, self._ended, self._buttons = job, ended, buttons
        self.cancel.clicked.connect(job.cancel)

    def run(
        self, words: str, work: Callable[[Progress], Any], done: Callable[[Any], object]
    ) -> None:
        """Start `work`. If it fails or is cancelled, `ended` is told so and `done` is not."""

        def end(action: Callable[[Any], object], answer: Any) -> None:
            self._set_running(False)
            action(answer)

        self._set_running(True)
        self.begin(words)
        self._job.start(
            work,
            lambda answer: end(done, answer),
            lambda problem: end(self._ended, problem),
            lambda _stage, steps, total, *_: self.advance(steps, total, "slides"),
            lambda: end(self._ended, "Cancelled."),
        )

    def _set_running(self, is_running: bool) -> None:
        self.setVisible(is_running)
        for each in self._buttons:
            each.setEnabled(not is_running)
