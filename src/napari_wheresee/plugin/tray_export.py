"""Export all: every slide's report and annotations, written in the background."""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from functools import partial
from pathlib import Path

from superqt.utils import ensure_main_thread

from napari_wheresee.cohort.exporting import NAME, export_stored
from napari_wheresee.cohort.worklist import Results
from napari_wheresee.plugin.background import Background
from napari_wheresee.plugin.widgets.layouts import button, on_click
from napari_wheresee.plugin.widgets.progress_row import ProgressRow


class TrayExport:
    def __init__(self, say: Callable[[str | None], object]) -> None:
        self._say, self._background, self._cancelled = say, Background(), threading.Event()
        self.start = button("Export all…", "A report and QuPath annotations for every slide.")
        self.progress = ProgressRow()
        on_click(self.progress.cancel, self._cancelled.set)

    def detach(self) -> None:
        self._cancelled.set()
        self._background.stop()

    def run(self, slides: list[Path], results: Results, folder: Path) -> None:
        self._cancelled.clear()
        self._say(None)
        self.start.setEnabled(False)
        self.progress.begin("Exporting…")
        self._background.run(partial(self._write, slides, results, folder), self._end, self._end)

    def _write(self, slides: list[Path], results: Results, folder: Path) -> str:
        """Off the main thread. Returns what to tell the user."""

        @ensure_main_thread
        def show(done: int, total: int) -> None:
            if not self._cancelled.is_set():
                self.progress.advance(done, total, "slides")

        def report(done: int, total: int) -> None:
            if self._cancelled.is_set():
                raise CancelledError
            show(done, total)

        patterns = [folder / f"{NAME}-wheresee{suffix}" for suffix in (".html", ".geojson")]
        written, problems = 0, []
        try:
            for outcome in export_stored(slides, patterns, results, report=report):
                if isinstance(outcome, Path):
                    written += 1
                else:
                    problems.append(outcome)
        except CancelledError:
            return f"Cancelled. Wrote {written} files."
        left_out = f" Slides left out: {len(problems)}. {problems[0]}" if problems else ""
        return f"Wrote {written} files.{left_out}"

    def _end(self, words: str) -> None:
        self.progress.hide()
        self.start.setEnabled(True)
        self._say(words)
