"""Work that must not freeze the window."""

import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from qtpy.QtCore import QTimer
from superqt.utils import ensure_main_thread

from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.logs import explain_error
from napari_wheresee.common.progress import Progress, unreported


def one_shot(action: Callable[[], object]) -> QTimer:
    """Return a timer that runs `action` once for each time that it is started."""
    timer = QTimer()
    timer.setSingleShot(True)
    timer.timeout.connect(action)
    return timer


def new_thread() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1, "wheresee")


class Job:
    """One task, such as "score the tile", which can be started again and again.

    Starting it cancels the run before. Every callback comes on the main thread.
    """

    def __init__(self, task: str, thread: ThreadPoolExecutor | None = None) -> None:
        self._task, self._thread = task, thread or new_thread()
        self._cancelled, self._closed = threading.Event(), False
        # Whether an answer is awaited, and how many runs have yet to end, cancelled ones included.
        self.busy, self.unfinished = False, 0

    def start(
        self,
        work: Callable[[Progress], Any],
        done: Callable[[Any], object] = unreported,
        failed: Callable[[str], object] = unreported,
        progressed: Progress = unreported,
        stopped: Callable[[], object] = unreported,
    ) -> None:
        """Run `work` in the background.

        Once cancelled, it ends at its next report of progress, and only `stopped` is called.
        """
        self.cancel()
        cancelled = self._cancelled = threading.Event()

        @ensure_main_thread
        def show(stage: str, steps: int, total: int) -> None:
            if not cancelled.is_set():
                progressed(stage, steps, total)

        def progress(
            stage: str, steps: int, total: int, _figures: Mapping[str, float] | None = None
        ) -> None:
            if cancelled.is_set():
                raise WhereSeeError("Cancelled.")
            if progressed is not unreported:
                show(stage, steps, total)

        @ensure_main_thread
        def deliver(future: Future[Any]) -> None:
            self.unfinished -= 1
            if self._closed:
                return
            if cancelled.is_set():
                stopped()
                return
            self.busy = False
            if error := future.exception():
                failed(explain_error(error, self._task))
            else:
                done(future.result())

        future = self._thread.submit(lambda: None if cancelled.is_set() else work(progress))
        self.busy, self.unfinished = True, self.unfinished + 1
        future.add_done_callback(deliver)

    def cancel(self) -> None:
        self._cancelled.set()
        self.busy = False

    def close(self) -> None:
        """Cancel the job for good. No callback comes after this, so its widgets may be deleted."""
        self.cancel()
        self._closed = True
        self._thread.shutdown(wait=False, cancel_futures=True)
