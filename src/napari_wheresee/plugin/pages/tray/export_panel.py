"""Export all: every slide's report and annotations, written in the background."""

from functools import partial
from pathlib import Path

from napari_wheresee.cohort.exporting import NAME, export_stored
from napari_wheresee.cohort.results import Results
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.layouts import button, on_click
from napari_wheresee.plugin.widgets.progress_row import ProgressRow
from napari_wheresee.progress import Progress

_ENDINGS = ("-wheresee.html", "-wheresee.geojson")


def exports_in(folder: Path) -> list[Path]:
    return [path for ending in _ENDINGS for path in folder.glob(f"*{ending}")]


class ExportPanel:
    def __init__(self, state: DockState) -> None:
        self._state, self._job = state, state.job("export the tray")
        # Each file that was written and each problem, added to by the job's thread.
        self._outcomes: list[Path | str] = []
        self.start = button("Export all…", "A report and QuPath annotations for every slide.")
        self.progress = ProgressRow()
        on_click(self.progress.cancel, self._job.cancel)

    def run(self, slides: list[Path], results: Results, folder: Path) -> None:
        self._outcomes.clear()
        self._state.say(None)
        self.start.setEnabled(False)
        self.progress.begin("Exporting…")
        self._job.start(
            partial(self._write, slides, results, folder),
            self._end,
            self._end,
            lambda _, done, total, *__: self.progress.advance(done, total, "slides"),
            partial(self._end, "Cancelled."),
        )

    def _write(
        self, slides: list[Path], results: Results, folder: Path, progress: Progress
    ) -> None:
        patterns = [folder / f"{NAME}{ending}" for ending in _ENDINGS]
        for outcome in export_stored(slides, patterns, results, progress=progress):
            self._outcomes.append(outcome)

    def _end(self, cause: str | None) -> None:
        self.progress.hide()
        self.start.setEnabled(True)
        problems = [each for each in self._outcomes if isinstance(each, str)]
        written = f"Wrote {len(self._outcomes) - len(problems)} files."
        left_out = f"Slides left out: {len(problems)}. {problems[0]}" if problems else None
        say = self._state.say if cause or problems else self._state.tell
        say(" ".join(filter(None, (cause, written, left_out))))
