"""The worklist: a folder's slides with their state, and moving from one to the next."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from qtpy.QtWidgets import QWidget

from napari_wheresee.cohort.worklist import (
    SIGNED,
    UNREADABLE,
    Results,
    Standing,
    Worklist,
    standing_of,
)
from napari_wheresee.errors import WhereSeeError
from napari_wheresee.files import printable
from napari_wheresee.plugin import dialogs, keys
from napari_wheresee.plugin.background import Background
from napari_wheresee.plugin.desk import Desk
from napari_wheresee.plugin.layers.slide_layers import add_slide
from napari_wheresee.plugin.session import SlideSession
from napari_wheresee.plugin.tray_export import TrayExport
from napari_wheresee.plugin.widgets.layouts import button, column, on_click, row
from napari_wheresee.plugin.widgets.tables import Column, Table
from napari_wheresee.plugin.widgets.text import SMALL_STYLE, Text
from napari_wheresee.slides import open_slide

_EMPTY = "Press Folder to list a tray of slides here."


class _Row(NamedTuple):
    path: Path
    name: str
    standing: Standing


_COLUMNS = (
    Column("Slide", lambda row: row.name),
    Column("State", lambda row: row.standing.state, width=92),
    Column("Score", lambda row: row.standing.score or "", width=52),
)


class Tray(QWidget):
    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk, self._background = desk, Background()
        self.worklist: Worklist | None = None
        self._results = Results()
        self._standings: dict[Path, Standing] = {}
        # For every slide that is opened from the list.
        self.mpp: float | None = None
        self.icc = True
        self.about = Text(_EMPTY, SMALL_STYLE)
        self.table = Table(_COLUMNS, lambda row: row.standing.problem or row.name, 0)
        self.next = button("Next slide", f"The next that is not signed off. Key: {keys.NEXT_SLIDE}")
        self.results = button("Results…", "The --out folder of wheresee score.")
        self.export = TrayExport(desk.say)
        buttons = row(self.next, self.results, self.export.start)
        self.setLayout(column(self.about, (self.table, 1), buttons, self.export.progress))
        on_click(self.export.start, self._export_all)
        self.table.opened.connect(self._row_opened)
        on_click(self.next, self.open_next)
        on_click(self.results, self._ask_for_results)
        desk.on_change.append(self._note_current)

    def detach(self) -> None:
        self._background.stop()
        self.export.detach()

    def open_folder(self, folder: Path) -> None:
        with self._desk.acting():
            self.worklist = Worklist(folder)
            self._results, self._standings = self.worklist.results, {}
            self._survey()
            self._open_after(None)

    def open_next(self) -> None:
        with self._desk.acting():
            self._open_after(self._current())

    def lend_results(self, session: SlideSession) -> None:
        if results := self._results.of(session.editor.review.slide):
            session.editor.adopt(results)

    def refresh(self) -> None:
        if listed := self.worklist:
            waiting, current = Standing("…"), self._current()
            rows = [
                _Row(path, _name_in(listed.folder, path), self._standings.get(path, waiting))
                for path in listed.slides
            ]
            self.table.fill(rows, lambda row: row.path == current)
            signed = sum(row.standing.state == SIGNED for row in rows)
            self.about.say(f"{signed} of {len(rows)} signed off. Double-click a slide to open it.")

    def _current(self) -> Path | None:
        return self._desk.session.slide.path if self._desk.session else None

    def _survey(self) -> None:
        if listed := self.worklist:
            for path in listed.slides:
                self._background.run(partial(listed.standing, path), partial(self._found, path))

    def _found(self, path: Path, standing: Standing) -> None:
        if path != self._current():
            self._standings[path] = standing
        if self.isVisible():
            self.refresh()

    def _note_current(self) -> None:
        if self.worklist and (session := self._desk.session) and (path := self._current()):
            self._standings[path] = standing_of(session.findings)

    def _open_after(self, current: Path | None) -> None:
        if self.worklist is None:
            raise WhereSeeError(_EMPTY)
        self.refresh()
        # In the order on show, starting again from the top.
        paths = [row.path for row in self.table.rows.items]
        start = paths.index(current) + 1 if current in paths else 0
        for path in paths[start:] + paths[: max(0, start - 1)]:
            if path not in self._standings:
                self._standings[path] = self.worklist.standing(path)
            if self._standings[path].state not in (SIGNED, UNREADABLE):
                self._open(path)
                return
        raise WhereSeeError("No other slide in this folder is waiting to be signed off.")

    def _row_opened(self, row: _Row) -> None:
        if row.path != self._current():
            with self._desk.acting():
                self._open(row.path)

    def _open(self, path: Path) -> None:
        layers, session = self._desk.viewer.layers, self._desk.session
        self._desk.leave()
        if session and session.editor.unsaved:
            session.editor.save()
            if session.editor.unsaved:
                raise WhereSeeError("This slide's review is not saved yet, so it stays open.")
        slide = open_slide(path, self.mpp, self.icc)
        if session and self.worklist and session.slide.path in self.worklist.slides:
            # Its review brings them all back. Captions of a user's own model are not in it.
            with layers.batched_update():
                for layer in [
                    *([] if session.captioned else session.overlays.layers),
                    session.layer,
                ]:
                    layers.remove(layer)
        add_slide(self._desk.viewer, slide)
        self._desk.catch_up()
        if self._desk.session:
            self._desk.frame_slide()

    def _export_all(self) -> None:
        self._desk.leave()
        if self.worklist is None:
            self._desk.say(_EMPTY)
        elif folder := dialogs.ask_for_folder(self, "Export every slide to", self.worklist.folder):
            self.export.run(self.worklist.slides, self._results, folder)

    def _ask_for_results(self) -> None:
        with self._desk.acting():
            start = self.worklist.folder if self.worklist else None
            if folder := dialogs.ask_for_folder(self, "Results of wheresee score --out", start):
                self._results.add(folder)
                self._survey()
                if self._desk.session:
                    self.lend_results(self._desk.session)


def _name_in(folder: Path, path: Path) -> str:
    return printable(path.name if path == folder else path.relative_to(folder).as_posix())
