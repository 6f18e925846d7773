"""The worklist: a folder's slides with their state, and moving from one to the next."""

from collections import deque
from functools import partial
from pathlib import Path
from typing import NamedTuple

from qtpy.QtWidgets import QWidget

from napari_wheresee.cohort.results import Results
from napari_wheresee.cohort.worklist import SlideState, Standing, Worklist, name_in, standing_of
from napari_wheresee.errors import WhereSeeError
from napari_wheresee.plugin import dialogs, keys
from napari_wheresee.plugin.layers.slide_layers import add_slide
from napari_wheresee.plugin.pages.base import Page
from napari_wheresee.plugin.pages.tray.calibrate_panel import CalibratePanel
from napari_wheresee.plugin.pages.tray.control_chart import ControlChart
from napari_wheresee.plugin.pages.tray.export_all import ExportAll
from napari_wheresee.plugin.session import SlideSession
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.layouts import button, column, highlight, on_click, row
from napari_wheresee.plugin.widgets.result_view import HeadlineView
from napari_wheresee.plugin.widgets.tables import Column, Table
from napari_wheresee.progress import Progress
from napari_wheresee.review.headlines import Headline
from napari_wheresee.review.reviewer import Reader
from napari_wheresee.review.stamp import SlideStamp
from napari_wheresee.review.storage.places import bring_reviews
from napari_wheresee.slides import open_slide

_EMPTY = "Open a folder from the menu to list a tray of slides here."


class _Row(NamedTuple):
    path: Path
    name: str
    standing: Standing


_COLUMNS = (
    Column("Slide", lambda row: row.name),
    Column("State", lambda row: row.standing.state, width=100),
    Column("Score", lambda row: row.standing.score or "", width=100),
)


class TrayPage(Page):
    title, shows_answers = "Tray", False

    def __init__(self, state: DockState) -> None:
        super().__init__(state)
        self._job = state.job("list the tray")
        self.worklist: Worklist | None = None
        self._results = Results()
        self._standings: dict[Path, Standing] = {}
        # From the job's thread.
        self._surveyed: deque[tuple[Path, Standing]] = deque()
        self._is_surveyed = False
        self.headline = HeadlineView()
        self.table = Table(_COLUMNS, lambda row: row.standing.problem or row.name, 0)
        self.next = button("Next slide", f"The next that is not signed off. Key: {keys.NEXT_SLIDE}")
        self.results = button("Results…", "The --out folder of wheresee score.")
        self.export, self.calibrate = ExportAll(state), CalibratePanel(state)
        self.chart = ControlChart()
        buttons = row(self.next, self.results, self.export.start)
        below = buttons, self.export.progress, self.calibrate
        self._listing = QWidget()
        self._listing.setLayout(column((self.table, 1), *below))
        self.setLayout(column(self.headline, (self._listing, 1000), self.chart, None))
        highlight(self.next)
        self.table.opened.connect(lambda row: self._open_wanted(row.path))
        on_click(self.next, self._open_next)
        on_click(self.results, self._ask_for_results)
        # Before the page is refreshed.
        state.changed.connect(self._note_current, priority=1)
        state.folder_chosen.connect(self._open_folder)
        state.slide_opened.connect(self._lend_results)
        state.reader_changed.connect(self._survey_afresh)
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
            self._results, self._standings = self.worklist.results, {}
            self._survey()
            self.state.use_tray(self.worklist)
            self._open_after(None)

    def _open_next(self) -> None:
        with self.state.acting():
            self._open_after(self._current())

    def _lend_results(self, session: SlideSession) -> None:
        try:
            if results := self._results.of(session.slide.path, session.editor.review.slide):
                news = session.editor.adopt(results)
                self.state.say(None if self.state.is_hidden else news)
        except WhereSeeError as error:
            self.state.say(str(error))

    def refresh(self) -> None:
        for each in (self.export.start, self.calibrate):
            each.setVisible(not self.state.is_hidden)
        self.chart.refresh(not self.state.is_hidden)
        self._listing.setVisible(self.worklist is not None)
        self.calibrate.refresh()
        self.headline.say(Headline("No tray", why=_EMPTY))
        if listed := self.worklist:
            waiting, current = Standing(SlideState.UNKNOWN), self._current()
            rows = [
                _Row(path, name_in(listed.folder, path), self._standings.get(path, waiting))
                for path in listed.slides
            ]
            self.table.fill(rows, lambda row: row.path == current)
            signed = sum(row.standing.state is SlideState.SIGNED for row in rows)
            told = "Double-click a slide to open it."
            if self._is_surveyed and (lost := [each.slide.name for each in listed.without_slide]):
                told += f" Reviews whose slide is missing: {', '.join(dict.fromkeys(lost))}."
            self.headline.say(Headline(f"{signed} of {len(rows)} signed off", why=told))

    def _current(self) -> Path | None:
        return self.state.session.slide.path if self.state.session else None

    def _survey(self) -> None:
        if self.worklist:
            self._surveyed = deque()
            work = partial(_survey, self.worklist, self.state.slides.reader, self._surveyed)
            self._is_surveyed = False
            self._job.start(work, self._end_survey, self.state.say, self._take_surveyed)

    def _end_survey(self, _answer: None) -> None:
        self._is_surveyed = True
        self._take_surveyed()

    def _survey_afresh(self) -> None:
        self._standings = {}
        self._survey()

    def _take_surveyed(self, *_: object) -> None:
        while self._surveyed:
            path, standing = self._surveyed.popleft()
            if path != self._current():
                self._standings[path] = standing
        self._note_current()
        if self.isVisible():
            self.refresh()

    def _note_current(self) -> None:
        if not (self.worklist and (session := self.state.session) and (path := self._current())):
            return
        editor, slides = session.editor, self.worklist.slides
        self._standings[path] = standing_of(editor.findings, editor.is_hidden)
        is_read = path in slides and all(
            each in self._standings and self._standings[each].is_read for each in slides
        )
        if editor.reader.is_blind and editor.is_tray_read != is_read:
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
            if path not in self._standings:
                self._standings[path] = self.worklist.standing(path, self.state.slides.reader)
            if self._standings[path].state not in (SlideState.SIGNED, SlideState.UNREADABLE):
                self._open(path)
                return
        raise WhereSeeError("No other slide in this folder is waiting to be signed off.")

    def _open_wanted(self, path: Path) -> None:
        if path != self._current():
            with self.state.acting():
                self._open(path)

    def _open(self, path: Path) -> None:
        layers, session = self.state.viewer.layers, self.state.session
        self.state.leaving.emit()
        if session:
            session.editor.check_saved()
        slide = open_slide(path, self.state.tray_mpp, self.state.tray_icc)
        if self._results.strays:
            bring_reviews(path, SlideStamp.of(slide), self._results.strays)
        if session and self.worklist and session.slide.path in self.worklist.slides:
            # Its review brings them all back. Captions of a user's own model are not in it.
            overlays = [] if session.captioned else session.overlays.layers
            with layers.batched_update():
                for layer in (*overlays, session.layer):
                    layers.remove(layer)
        add_slide(self.state.viewer, slide)
        self.state.slides.catch_up()
        if self.state.session:
            self.state.frame_slide()

    def _ask_for_results(self) -> None:
        with self.state.acting():
            start = self.worklist.folder if self.worklist else None
            if folder := dialogs.ask_for_folder(self, "Results of wheresee score --out", start):
                self._results.add(folder)
                self._survey()
                if self.state.session:
                    self._lend_results(self.state.session)


def _survey(
    tray: Worklist, reader: Reader, found: deque[tuple[Path, Standing]], progress: Progress
) -> None:
    for done, path in enumerate(tray.slides, 1):
        found.append((path, tray.standing(path, reader)))
        progress("Listing", done, len(tray.slides))
