"""Lays out the Study page, and reads the study's reviews in the background."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from qtpy.QtCore import QUrl
from qtpy.QtGui import QDesktopServices

from napari_wheresee.cohort.worklist import Worklist
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.progress import Progress
from napari_wheresee.plugin import dialogs, keys
from napari_wheresee.plugin.pages.base import Page
from napari_wheresee.plugin.pages.study.consensus_panel import ConsensusPanel
from napari_wheresee.plugin.pages.study.reader_panel import ReaderPanel
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.layouts import button, column, on_click, row
from napari_wheresee.plugin.widgets.progress_row import SlideWork
from napari_wheresee.study.gathering import specimens_of
from napari_wheresee.study.specimens import Specimen, problems_of

Specimens = list[Specimen]


class StudyPage(Page):
    title, shows_answers, on_request = "Study", False, "Run a study"

    def __init__(self, state: DockState) -> None:
        super().__init__(state)
        self.reader = ReaderPanel(state)
        self.consensus = ConsensusPanel(state, lambda: self._study().results)
        self.compare = button("Disagreements", "List where the readers' results differ.")
        self.agreement = button("Agreement…", "Kappa, ICC and plots, as a page and as JSON.")
        self.table = button("Table…", "Every slide, core and case, as xlsx or CSV.")
        self._job = state.job("read the study")
        self.progress = SlideWork(
            self._job, state.show_problem, self.compare, self.agreement, self.table
        )
        buttons = row(self.compare, self.agreement, self.table)
        self.setLayout(column(self.reader, buttons, self.progress, (self.consensus, 1000), None))
        on_click(self.compare, lambda: self._start(list, self.consensus.list_among))
        on_click(self.agreement, self._ask_for_agreement)
        on_click(self.table, self._ask_for_table)
        state.reader_changed.connect(self._job.cancel)

    @property
    def is_needed(self) -> bool:
        tray = self.state.tray
        return bool(self.state.slides.reader.name or (tray and tray.has_readers))

    def keys_on_show(self) -> keys.Actions:
        if not self.reader.is_signing:
            return {}
        digits = {each: partial(self.reader.form.type_digit, int(each)) for each in keys.DIGITS}
        return {**digits, keys.ACCEPT: self.reader.sign_off}

    def refresh(self) -> None:
        self.reader.refresh()
        self.consensus.refresh()
        for each in (self.compare, self.agreement, self.table):
            each.setVisible(not self.state.is_hidden)

    def _study(self) -> Worklist:
        """Return the tray, or a list of the slide on show alone if that is in no tray."""
        path = self.state.session.slide.path if self.state.session else None
        if (tray := self.state.tray) and path in (None, *tray.slides):
            return tray
        if path is None:
            raise WhereSeeError("Open the folder of a study's slides first.")
        return Worklist(path)

    def _folder(self) -> Path:
        study = self._study()
        return study.folder.parent if study.slides == [study.folder] else study.folder

    def _start(self, work: Callable[[Specimens], Any], done: Callable[[Any], object]) -> None:
        self.state.leaving.emit()
        with self.state.acting():
            session, study = self.state.session, self._study()
            if session:
                session.editor.check_saved()

            def read(progress: Progress) -> Any:
                return work(specimens_of(study.folder, study.slides, study.results, None, progress))

            self.progress.run("Reading the reviews…", read, done)

    def _ask_for_table(self) -> None:
        from napari_wheresee.study.table_files import write_study  # openpyxl is slow to import

        with self.state.acting():
            if chosen := dialogs.ask_where_to_save_table(self, self._folder()):
                path, is_confirmed = chosen
                self._start(
                    lambda found: (write_study(path, found, is_confirmed), problems_of(found)),
                    lambda answer: self._report_written(*answer),
                )

    def _ask_for_agreement(self) -> None:
        with self.state.acting():
            if folder := dialogs.ask_for_folder(self, "Write the agreement to", self._folder()):
                reference = None
                if dialogs.ask_to_confirm(self, "Compare with a table of reference results too?"):
                    reference = dialogs.ask_for_table(self, "Reference", self.state.session)
                    if not reference:
                        return
                self._start(partial(_write_agreement, folder, reference), self._show_page)

    def _report_written(self, paths: list[Path], problems: Sequence[str] = ()) -> None:
        told = f"Wrote {' and '.join(each.name for each in paths)} in {paths[0].parent}."
        if problems:
            more = f" The table names {len(problems) - 1} more problems." * bool(problems[1:])
            self.state.show_problem(f"{told} {problems[0]}{more}")
        else:
            self.state.show_news(told)

    def _show_page(self, paths: list[Path]) -> None:
        self._report_written(paths)
        QDesktopServices.openUrl(QUrl.fromLocalFile(str(paths[-1].absolute())))


def _write_agreement(folder: Path, reference: Path | None, specimens: Specimens) -> list[Path]:
    # SciPy's statistics and matplotlib are slow to import.
    from napari_wheresee.study.agreement import agreement_of
    from napari_wheresee.study.agreement_page import write_agreement
    from napari_wheresee.study.reference import read_reference

    known = read_reference(reference, specimens) if reference else None
    return write_agreement(agreement_of(specimens, known), folder)
