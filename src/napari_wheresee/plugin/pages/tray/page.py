"""The worklist: a folder's slides with their state, and moving from one to the next."""

from dataclasses import replace
from pathlib import Path

from qtpy.QtWidgets import QWidget

from napari_wheresee.cases.patient_case import case_of, reading_order
from napari_wheresee.cases.sections import Section
from napari_wheresee.cohort.results import Results
from napari_wheresee.cohort.worklist import SlideState, Worklist
from napari_wheresee.common.case_names import case_key
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.plugin import dialogs, keys
from napari_wheresee.plugin.layers.slide_layers import add_slide
from napari_wheresee.plugin.pages.base import Page
from napari_wheresee.plugin.pages.tray.calibrate_panel import CalibratePanel
from napari_wheresee.plugin.pages.tray.control_chart import ControlChart
from napari_wheresee.plugin.pages.tray.export_all import ExportAll
from napari_wheresee.plugin.pages.tray.grouping import Grouping
from napari_wheresee.plugin.session import SlideSession
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.layouts import button, column, highlight, on_click, row
from napari_wheresee.plugin.widgets.result_view import HeadlineView
from napari_wheresee.plugin.widgets.tables import Column, Table
from napari_wheresee.review.headlines import Headline
from napari_wheresee.review.record import Case
from napari_wheresee.review.stamp import SlideStamp
from napari_wheresee.review.storage.places import bring_reviews
from napari_wheresee.slides import open_slide

_EMPTY = "Open a folder from the menu to list a tray of slides here."


_COLUMNS = (
    Column("Case", lambda each: f"{each.details.accession} {each.details.block}".strip(), width=96),
    Column("Slide", lambda each: each.name),
    Column("Stain", lambda each: each.title if each.stain else "", width=46),
    Column("State", lambda each: each.standing.state, width=92),
    Column("Score", lambda each: each.standing.score or "", width=80),
)


class TrayPage(Page):
    title, shows_answers = "Tray", False

    def __init__(self, state: DockState) -> None:
        super().__init__(state)
        self._survey = state.cases.of_tray
        self.worklist: Worklist | None = None
        self._results = Results()
        self.headline = HeadlineView()
        self.table = Table(_COLUMNS, lambda row: row.standing.problem or row.name, 1)
        self.next = button("Next slide", f"The next that is not signed off. Key: {keys.NEXT_SLIDE}")
        self.results = button("Results…", "The --out folder of wheresee score.")
        self.export, self.calibrate = ExportAll(state), CalibratePanel(state)
        self.chart, self.grouping = ControlChart(), Grouping(state)
        buttons = row(self.next, self.grouping.menu, self.results, self.export.start)
        below = self.grouping, buttons, self.export.progress, self.calibrate
        self._listing = QWidget()
        self._listing.setLayout(column((self.table, 1), *below))
        self.setLayout(column(self.headline, (self._listing, 1000), self.chart, None))
        highlight(self.next)
        self.table.opened.connect(lambda row: self._open_wanted(row.path))
        on_click(self.next, self._open_next)
        on_click(self.results, self._ask_for_results)
        # Before the page is refreshed.
        state.changed.connect(self._note_if_read, priority=1)
        self._survey.progressed.connect(self._take_surveyed)
        state.folder_chosen.connect(self._open_folder)
        state.slide_opened.connect(self._lend_results)
        state.slide_wanted.connect(self._open_wanted)
        state.next_slide_wanted.connect(self._open_next)

    @property
    def is_needed(self) -> bool:
        return bool(self.state.session or self.worklist)

    def keys(self) -> keys.Actions:
        return {keys.NEXT_SLIDE: self._open_next}

    def _open_folder(self, folder: Path) -> None:
        with self.state.acting():
            self.worklist = Worklist(folder)
            self.come_forward()
            self._results = self.worklist.results
            self.state.use_tray(self.worklist)
            self.grouping.offer(self.worklist)
            try:
                self._open_after(None)
            finally:
                self.state.follow_sheet()
                if self.worklist.problem:
                    raise WhereSeeError(self.worklist.problem)

    def _open_next(self) -> None:
        with self.state.acting():
            self._open_after(self._current())

    def _lend_results(self, session: SlideSession) -> None:
        try:
            if results := self._results.of(session.slide.path, session.editor.review.slide):
                news = session.editor.adopt(results)
                self.state.show_problem(None if self.state.is_hidden else news)
        except WhereSeeError as error:
            self.state.show_problem(str(error))

    def refresh(self) -> None:
        for each in (self.export.start, self.calibrate):
            each.setVisible(not self.state.is_hidden)
        self.chart.refresh(not self.state.is_hidden)
        self._listing.setVisible(self.worklist is not None)
        self.calibrate.refresh()
        self.headline.display(Headline("No tray", why=_EMPTY))
        if listed := self.worklist:
            rows, current = self._rows(), self._current()
            self.table.fill(rows, lambda row: row.path == current)
            self._choose_columns(rows)
            states = [row.standing.state for row in rows]
            signed = states.count(SlideState.SIGNED)
            due = len(rows) - states.count(SlideState.GUIDE)
            told = "Double-click a slide to open it."
            if self._survey.is_done and (
                lost := [each.slide.name for each in listed.without_slide]
            ):
                told += f" Reviews whose slide is missing: {', '.join(dict.fromkeys(lost))}."
            self.headline.display(Headline(f"{signed} of {due} signed off", why=told))

    def _current(self) -> Path | None:
        return self.state.session.slide.path if self.state.session else None

    def _choose_columns(self, rows: list[Section]) -> None:
        """Show the case and the stain in place of the file's name, once that has been checked."""
        cases = [bool(e.details.accession and e.stain) for e in rows]
        is_checking = self.grouping.proposed
        shown = any(cases), is_checking or not all(cases), all(cases) or is_checking
        for number, is_shown in enumerate((*shown, not is_checking, not is_checking)):
            self.table.setColumnHidden(number, not is_shown)
        self.table.stretch(1 if shown[1] else 0)

    def _rows(self) -> list[Section]:
        """Return the slides with each case's together, and any cases that a pattern proposes."""
        rows, cases = [], dict[object, int]()
        for each in self._survey.sections.values():
            if new := self.grouping.proposed.get(each.name):
                each = replace(each, details=Case(new.case, new.block), stain=new.assay)
            place = cases.setdefault(case_key(each.details.accession) or each.path, len(cases))
            rows.append((place, each))
        return [each for _, each in sorted(rows, key=lambda row: (row[0], reading_order(row[1])))]

    def _take_surveyed(self) -> None:
        self._note_if_read()
        if self._survey.is_done:
            self.grouping.withdraw_unless_new(self._survey.sections.values())
        if self.isVisible():
            self.refresh()

    def _note_if_read(self) -> None:
        sections, session = self._survey.sections, self.state.session
        if session and self.worklist and (editor := session.editor).reader.is_blind:
            is_read = self._current() in sections and all(
                e.standing.is_read for e in sections.values()
            )
            if editor.is_tray_read != is_read:
                editor.is_tray_read = is_read
                self.state.refresh()

    def _open_after(self, current: Path | None) -> None:
        if self.worklist is None:
            raise WhereSeeError(_EMPTY)
        self.refresh()
        # In the order on show, starting again from the top.
        paths = [row.path for row in self.table.rows.items]
        start = paths.index(current) + 1 if current in paths else 0
        for path in paths[start:] + paths[: max(0, start - 1)]:
            section = self._survey.read(path, self.state.slides.reader)
            # The regions are drawn on the H&E before its markers are read.
            if section.standing.is_waiting or self._awaits_regions(section):
                self._open(path)
                return
        raise WhereSeeError("No other slide in this folder is waiting to be signed off.")

    def _awaits_regions(self, guide: Section) -> bool:
        if not (guide.standing.state is SlideState.GUIDE and self.worklist) or guide.regions:
            return False
        case = case_of(guide, self._survey.sections.values(), self.worklist)
        block = [each for each in case.sections if each.shares_block_with(guide)]
        return not any(e.regions or e.signed for e in block) and any(not e.is_guide for e in block)

    def _open_wanted(self, path: Path) -> None:
        if path != self._current():
            with self.state.acting():
                self._open(path)

    def _open(self, path: Path) -> None:
        state, layers = self.state, self.state.viewer.layers
        state.leaving.emit()
        # One that is swapped with the slide beside it stays open, with its history.
        tray = self._survey.sections if path != state.beside else {}
        left = [e for e in state.slides.sessions if e.slide.path in tray and e.slide.path != path]
        for session in filter(None, (*left, state.session)):
            session.editor.check_saved()
        slide = (
            None if path in state.slides.paths else open_slide(path, state.tray_mpp, state.tray_icc)
        )
        if slide and self._results.strays:
            bring_reviews(path, SlideStamp.of(slide), self._results.strays)
        for session in left:
            # The review can redraw every overlay, except the captions of a user's own model.
            overlays = [] if session.captioned else session.overlays.layers
            with layers.batched_update():
                for layer in (*overlays, session.layer):
                    layers.remove(layer)
        if slide:
            add_slide(state.viewer, slide)
        else:
            state.slides.bring_forward(state.slides.paths.index(path))
        state.slides.catch_up()

    def _ask_for_results(self) -> None:
        with self.state.acting():
            start = self.worklist.folder if self.worklist else None
            if folder := dialogs.ask_for_folder(self, "Results of wheresee score --out", start):
                self._results.add(folder)
                self._survey.start(self.state.slides.reader)
                if self.state.session:
                    self._lend_results(self.state.session)
