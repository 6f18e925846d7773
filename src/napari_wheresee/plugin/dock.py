"""The dock: a header above some pages, which share one state."""

from contextlib import suppress
from functools import partial

import napari
from psygnal import EmitLoopError
from qtpy.QtCore import QEvent, QSize, Qt
from qtpy.QtGui import QCloseEvent, QHideEvent, QKeyEvent
from qtpy.QtWidgets import QLineEdit, QSizePolicy, QTabWidget, QWidget

from napari_wheresee.logs import log_to_file
from napari_wheresee.plugin.header.file_buttons import FileButtons
from napari_wheresee.plugin.header.navigator import Navigator
from napari_wheresee.plugin.header.review_state import ReviewState
from napari_wheresee.plugin.header.score_buttons import ScoreButtons
from napari_wheresee.plugin.header.slide_settings import SlideSettings
from napari_wheresee.plugin.header.undo_buttons import UndoButtons
from napari_wheresee.plugin.keys import Action, Keys
from napari_wheresee.plugin.layers.upkeep import look_after
from napari_wheresee.plugin.manifest import region_reader
from napari_wheresee.plugin.napari_private import unwrapped
from napari_wheresee.plugin.pages.array.page import ArrayPage
from napari_wheresee.plugin.pages.base import Page
from napari_wheresee.plugin.pages.cells.page import CellsPage
from napari_wheresee.plugin.pages.slide.page import SlidePage
from napari_wheresee.plugin.pages.study.page import StudyPage
from napari_wheresee.plugin.pages.table.page import TablePage
from napari_wheresee.plugin.pages.tile.page import TilePage
from napari_wheresee.plugin.pages.tray.page import TrayPage
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.layouts import column, row
from napari_wheresee.plugin.widgets.text import Text

# A page is one folder in `pages` and one line below.
PAGES: tuple[type[Page], ...] = (
    TilePage,
    CellsPage,
    SlidePage,
    ArrayPage,
    TablePage,
    TrayPage,
    StudyPage,
)

_WIDTH = 350
_STYLE = """
QTabWidget::pane { border: none; padding: 3px 0 0 0; margin: 0; }
QTabBar::tab { min-width: 30px; padding: 2px 6px; }
QPushButton { padding: 3px; min-height: 16px; min-width: 18px; }
UndoButtons QPushButton { padding: 1px 5px; }
QHeaderView::section { padding: 1px 3px; border: none; }
"""


class Dock(QWidget):
    def __init__(self, napari_viewer: "napari.viewer.Viewer") -> None:
        super().__init__()
        log_to_file()
        viewer = unwrapped(napari_viewer)
        self.state = state = DockState(viewer)
        self.files, self.settings = FileButtons(state), SlideSettings(state)
        self.score = ScoreButtons(state, self.settings.apply_mpp)
        self.review_state, self.history = ReviewState(state), UndoButtons(state)
        self.pages, self.tabs = {page.title: page(state) for page in PAGES}, QTabWidget()
        self.navigator = Navigator(state)
        self._lay_out()
        actions = self.score.keys() | self.review_state.keys() | self.history.keys()
        for page in self.pages.values():
            actions |= page.keys()
        self._keys = Keys(viewer, {k: partial(self._act, k, a) for k, a in actions.items()})
        self.tabs.currentChanged.connect(self._refresh)
        state.changed.connect(self._refresh)
        state.page_wanted.connect(self._turn_to)
        region_reader.importers[viewer] = state.regions_chosen.emit
        state.closing.connect(lambda: region_reader.importers.pop(viewer, None))
        state.closing.connect(self._keys.detach)
        look_after(viewer)
        state.start()
        # Closing the window deletes the dock without any event.
        self.destroyed.connect(partial(_close_at_the_end, state, self._keys))

    def sizeHint(self) -> QSize:
        # The slide is to have the rest of the window.
        return QSize(_WIDTH + 30, super().sizeHint().height())

    def _lay_out(self) -> None:
        for title, page in self.pages.items():
            self.tabs.addTab(page, title)
        notice = Text("Research use only. Not for diagnosis.", "font-weight: bold; font-size: 8pt;")
        notice.setWordWrap(False)
        header = (
            row((notice, 1), self.history),
            self.files,
            self.settings,
            self.score,
            self.review_state,
        )
        layout = column(*header, (self.tabs, 1))
        layout.setContentsMargins(6, 0, 6, 0)
        self.setLayout(layout)
        self.setStyleSheet(_STYLE)
        self.setMinimumWidth(_WIDTH)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)

    @property
    def _page(self) -> Page:
        return self.pages[self.tabs.tabText(self.tabs.currentIndex())]

    def _act(self, key: str, usual: Action) -> None:
        self._page.keys_on_show().get(key, usual)()

    def _turn_to(self, page: Page) -> None:
        if not (page.shows_answers and self.state.is_hidden):
            self.tabs.setCurrentWidget(page)

    def _put_answers_away(self) -> None:
        session, is_hidden = self.state.session, self.state.is_hidden
        if session and is_hidden and self._page.shows_answers:
            signing = ArrayPage if session.editor.review.array else StudyPage
            self.tabs.setCurrentWidget(self.pages[signing.title])
        for index, page in enumerate(self.pages.values()):
            if self.tabs.isTabVisible(index) == (is_away := is_hidden and page.shows_answers):
                self.tabs.setTabVisible(index, not is_away)

    def _refresh(self, _index: int = 0) -> None:
        self._put_answers_away()
        self._keys.claim_digits(self.state.session and self.state.session.layer)
        self._page.refresh()

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        # A field that is locked passes on what is typed into it.
        is_typing = isinstance(field := self.focusWidget(), QLineEdit) and field.hasFocus()
        if is_typing or not (event and self._keys.handle(event)):
            super().keyPressEvent(event)

    def closeEvent(self, event: QCloseEvent | None) -> None:
        self.state.leaving.emit()
        self.state.close()
        super().closeEvent(event)

    def hideEvent(self, event: QHideEvent | None) -> None:
        # The last moment, when the window closes, at which typing can still be read.
        # When Python exits with the window open, Qt has deleted the timers already.
        with suppress(EmitLoopError):
            self.state.leaving.emit()
        super().hideEvent(event)

    def changeEvent(self, event: QEvent | None) -> None:
        # napari removes a dock by orphaning its widget, without closing it.
        if event and event.type() == QEvent.Type.ParentChange and self.parent() is None:
            self.state.close()
            self.deleteLater()
        super().changeEvent(event)


def _close_at_the_end(state: DockState, _kept_alive: Keys, _dock: object = None) -> None:
    # When Python itself is exiting, Qt has deleted the timers already.
    with suppress(RuntimeError, EmitLoopError):
        state.close()
