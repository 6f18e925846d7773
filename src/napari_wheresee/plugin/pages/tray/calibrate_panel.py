"""Calibrate: fitting a profile to the tray's signed slides, and putting it in force."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qtpy.QtCore import QUrl
from qtpy.QtGui import QDesktopServices
from qtpy.QtWidgets import QWidget

from napari_wheresee.assays.cut_offs import Profile
from napari_wheresee.assays.profiles import path_for, saved_under
from napari_wheresee.cohort.worklist import Worklist
from napari_wheresee.errors import WhereSeeError
from napari_wheresee.plugin import dialogs
from napari_wheresee.plugin.chosen_model import ChosenModel
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.layouts import button, column, on_click, row
from napari_wheresee.plugin.widgets.progress_row import ProgressRow
from napari_wheresee.plugin.widgets.text import SMALL_STYLE, Text
from napari_wheresee.progress import Progress

if TYPE_CHECKING:
    from napari_wheresee.calibration.calibrating import Calibrated

_QUESTION = "Name the profile, for example after the antibody and the scanner:"
_NOT_SAVED = "No profile was saved."


class CalibratePanel(QWidget):
    def __init__(self, state: DockState) -> None:
        super().__init__()
        self._state, self._job = state, state.job("calibrate")
        self._page: Path | None = None
        self.start = button("Calibrate", "Teach it your laboratory from this tray's signed slides.")
        self.read = button("Validation", "Open the printable page in your browser.")
        self.progress, self.outcome = ProgressRow(), Text(style=SMALL_STYLE)
        self.setLayout(column(row((self.start, 1), self.read), self.progress, self.outcome))
        self.read.hide()
        on_click(self.start, self._start)
        on_click(self.read, self._open_page)
        on_click(self.progress.cancel, self._job.cancel)

    def _start(self) -> None:
        state = self._state
        state.leaving.emit()
        with state.acting():
            if state.tray is None:
                raise WhereSeeError("Open a folder, and sign five or more of its slides.")
            self._run(partial(_calibrate, state.tray, state.model), self._ask_for_name)

    def _run(self, work: Callable[[Progress], Any], done: Callable[[Any], None]) -> None:
        self.start.setEnabled(False)
        self.read.hide()
        self.outcome.say(None)
        self.progress.begin("Calibrating…")
        self._job.start(work, done, self._end, self._advance, partial(self._end, _NOT_SAVED))

    def _advance(self, stage: str, done: int, total: int, _figures: object = None) -> None:
        self.outcome.say(f"{stage}…")
        self.progress.advance(done, total, "slides")

    def _ask_for_name(self, calibrated: "Calibrated") -> None:
        usual = self._state.usual.profile
        name = usual.name if usual and usual.marker == calibrated.profile.marker else ""
        name = name or f"Our {calibrated.profile.marker}"
        self._end(None)
        while given := dialogs.ask_for_name(self, _QUESTION, name):
            with self._state.acting():
                path, name = path_for(given), given
                if not saved_under(name) or dialogs.agrees(self, f"Replace the profile {name}?"):
                    self._run(partial(_save, calibrated.named(name), path), self._put_in_force)
                    return
        self._end(_NOT_SAVED)

    def _put_in_force(self, saved: tuple[Profile, Path, list[str]]) -> None:
        profile, self._page, lines = saved
        self._end(
            "\n".join([f"{profile.name} is in force for the slides that you open next.", *lines])
        )
        self.read.show()
        with self._state.acting():
            self._state.profile_chosen.emit(profile)

    def _end(self, words: str | None) -> None:
        self.progress.hide()
        self.start.setEnabled(True)
        self.outcome.say(words)

    def _open_page(self) -> None:
        if self._page and not QDesktopServices.openUrl(QUrl.fromLocalFile(str(self._page))):
            self._state.say(f"No browser could be started. The page is {self._page}.")


def _calibrate(tray: Worklist, model: ChosenModel, progress: Progress) -> "Calibrated":
    from napari_wheresee.calibration.sources import calibrate_tray  # slow to import

    return calibrate_tray(tray, model.loaded, "", progress)


def _save(calibrated: "Calibrated", path: Path, _: Progress) -> tuple[Profile, Path, list[str]]:
    from napari_wheresee.calibration import page, sources

    return calibrated.profile, sources.save(calibrated, path), page.summary(calibrated.validation)
