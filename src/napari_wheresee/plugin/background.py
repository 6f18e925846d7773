"""Work that must not freeze the window."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from qtpy.QtCore import QTimer
from superqt.utils import ensure_main_thread

from napari_wheresee.errors import WhereSeeError, cause_of


def one_shot(action: Callable[[], object]) -> QTimer:
    """A timer that runs `action` once for each time that it is started."""
    timer = QTimer()
    timer.setSingleShot(True)
    timer.timeout.connect(action)
    return timer


class Background:
    """One thread, so that jobs run in order. Outcomes arrive on the main thread."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "wheresee")
        self._stopped = False

    def run(
        self,
        job: Callable[[], Any],
        done: Callable[[Any], object] = lambda _: None,
        failed: Callable[[str], object] = lambda _: None,
    ) -> None:
        @ensure_main_thread
        def deliver(future: Future[Any]) -> None:
            if self._stopped:
                return
            error = future.exception()
            if error is None:
                done(future.result())
            elif isinstance(error, WhereSeeError):
                failed(str(error))
            else:
                failed(f"Something went wrong: {cause_of(error)}.")

        self._thread.submit(job).add_done_callback(deliver)

    def stop(self) -> None:
        self._stopped = True
        self._thread.shutdown(wait=False, cancel_futures=True)
