"""Calibrate: fitting a profile to the tray's signed slides, and putting it in force."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from qtpy.QtCore import QUrl
from qtpy.QtGui import QDesktopServices
from qtpy.QtWidgets import QLabel, QWidget

from napari_wheresee.assays.cut_offs import Profile
from napari_wheresee.assays.profiles import find_saved, path_for
from napari_wheresee.cohort.worklist import Worklist
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.progress import Progress
from napari_wheresee.models.chosen import ChosenModel
from napari_wheresee.plugin import dialogs
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.forms import Form, form_field
from napari_wheresee.plugin.widgets.layouts import button, column, on_click
from napari_wheresee.plugin.widgets.progress_row import SlideWork
from napari_wheresee.plugin.widgets.text import SMALL_STYLE, Text

# A profile, the path of its validation page, and a summary of that page.
Saved = tuple[Profile, Path, list[str]]


@dataclass
class Calibrating:
    name: str = form_field("The profile's name", "For example, the antibody and the scanner.")


class CalibratePanel(QWidget):
    def __init__(self, state: DockState) -> None:
        super().__init__()
        self._state = state
        self._page: Path | None = None
        self.start = button("Calibrate", "Teach it your laboratory from this tray's signed slides.")
        self.read = button("Validation", "Open the printable page in your browser.")
        self.outcome = Text(style=SMALL_STYLE)
        self.progress = SlideWork(
            state.job("calibrate"), self.outcome.display, self.start, self.read
        )
        self.form = Form(Calibrating, [QLabel("Profile"), "name", self.start, self.read])
        self.setLayout(column(self.form, self.progress, self.outcome))
        self.read.hide()
        on_click(self.start, self._start)
        on_click(self.read, self._open_page)

    def refresh(self) -> None:
        assay, usual = self._state.model.assay, self._state.usual.profile
        marker = assay.marker if assay else ""
        own = usual.name if usual and usual.marker == marker else ""
        self.form["name"].setPlaceholderText(own or f"Our {marker}")

    def _start(self) -> None:
        state = self._state
        state.leaving.emit()
        with state.acting():
            if state.tray is None:
                raise WhereSeeError("Open a folder, and sign five or more of its slides.")
            name = self.form.value.name.strip() or self.form["name"].placeholderText()
            path = path_for(name)
            if not find_saved(name) or dialogs.ask_to_confirm(self, f"Replace the profile {name}?"):
                self.outcome.display(None)
                work = partial(_calibrate, state.tray, state.model, name, path)
                self.progress.run("Calibrating…", work, self._put_in_force)

    def _put_in_force(self, saved: Saved) -> None:
        profile, self._page, lines = saved
        self.outcome.display(
            "\n".join([f"{profile.name} is in force for the slides that you open next.", *lines])
        )
        self.read.show()
        with self._state.acting():
            self._state.profile_chosen.emit(profile)

    def _open_page(self) -> None:
        if self._page and not QDesktopServices.openUrl(QUrl.fromLocalFile(str(self._page))):
            self._state.show_problem(f"No browser could be started. The page is {self._page}.")


def _calibrate(
    tray: Worklist, model: ChosenModel, name: str, path: Path, progress: Progress
) -> Saved:
    from napari_wheresee.calibration import page, sources  # slow to import

    calibrated = sources.calibrate_tray(tray, model.loaded, name, progress)
    progress("Writing the page", 1, 1)
    return calibrated.profile, sources.save(calibrated, path), page.summary(calibrated.validation)
