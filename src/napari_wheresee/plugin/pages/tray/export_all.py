"""Export all: every slide's report and annotations, written in the background."""

from pathlib import Path

from napari_wheresee.cases.exporting import NAME, export_stored
from napari_wheresee.cohort.worklist import Worklist
from napari_wheresee.common.progress import Progress
from napari_wheresee.plugin import dialogs
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.layouts import button, on_click
from napari_wheresee.plugin.widgets.progress_row import SlideWork

_ENDINGS = ("-wheresee.html", "-wheresee.geojson")


class ExportAll:
    def __init__(self, state: DockState) -> None:
        self._state = state
        # Each file that was written and each problem, added to by the job's thread.
        self._outcomes: list[Path | str] = []
        self.start = button("Export all…", "A report and QuPath annotations for every slide.")
        self.progress = SlideWork(state.job("export the tray"), self._end, self.start)
        on_click(self.start, self._ask)

    def _ask(self) -> None:
        self._state.leaving.emit()
        tray = self._state.tray
        if tray and (
            folder := dialogs.ask_for_folder(self.start, "Export every slide to", tray.folder)
        ):
            earlier = len([path for ending in _ENDINGS for path in folder.glob(f"*{ending}")])
            question = (
                f"That folder holds {earlier} earlier exports. Replace those of these slides?"
            )
            if not earlier or dialogs.ask_to_confirm(self.start, question):
                self._state.show_problem(None)
                self.progress.run("Exporting…", lambda p: self._write(tray, folder, p), self._end)

    def _write(self, tray: Worklist, folder: Path, progress: Progress) -> None:
        patterns = [folder / f"{NAME}{ending}" for ending in _ENDINGS]
        reader = self._state.slides.reader.name
        self._outcomes.extend(export_stored(tray.slides, patterns, tray, False, progress, reader))

    def _end(self, cause: str | None) -> None:
        outcomes, self._outcomes = self._outcomes, []
        problems = [each for each in outcomes if isinstance(each, str)]
        written = f"Wrote {len(outcomes) - len(problems)} files."
        left_out = f"Slides left out: {len(problems)}. {problems[0]}" if problems else None
        say = self._state.show_problem if cause or problems else self._state.show_news
        say(" ".join(filter(None, (cause, written, left_out))))
