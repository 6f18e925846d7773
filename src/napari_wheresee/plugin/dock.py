"""The dock: a header above some pages, which share one state."""

from contextlib import suppress
from functools import partial

import napari
from psygnal import EmitLoopError
from qtpy.QtCore import QEvent, QSignalBlocker, QSize, Qt
from qtpy.QtGui import QCloseEvent, QHideEvent, QKeyEvent
from qtpy.QtWidgets import QLineEdit, QSizePolicy, QTabWidget, QWidget

from napari_wheresee.common.logs import log_to_file
from napari_wheresee.plugin.beside.carrying import Carrying
from napari_wheresee.plugin.beside.panel import Beside
from napari_wheresee.plugin.cells.tools import CellTools
from napari_wheresee.plugin.header.details import Details
from napari_wheresee.plugin.header.exporting import ExportForm
from napari_wheresee.plugin.header.menu import Menu
from napari_wheresee.plugin.header.messages import Messages
from napari_wheresee.plugin.header.navigator import Navigator
from napari_wheresee.plugin.header.score_buttons import ScoreButtons
from napari_wheresee.plugin.keys import Action, Keys
from napari_wheresee.plugin.layers.upkeep import look_after
from napari_wheresee.plugin.manifest import region_reader
from napari_wheresee.plugin.napari_private import unwrap_viewer
from napari_wheresee.plugin.pages.array.page import ArrayPage
from napari_wheresee.plugin.pages.base import Page
from napari_wheresee.plugin.pages.case.page import CasePage
from napari_wheresee.plugin.pages.slide.page import SlidePage
from napari_wheresee.plugin.pages.study.page import StudyPage
from napari_wheresee.plugin.pages.table.page import TablePage
from napari_wheresee.plugin.pages.tile.page import TilePage
from napari_wheresee.plugin.pages.tray.page import TrayPage
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.layouts import button, column, highlight, on_click, row
from napari_wheresee.plugin.widgets.menus import Item
from napari_wheresee.plugin.widgets.text import Text

# A page is one folder in `pages` and one line below.
PAGES: tuple[type[Page], ...] = (
    TilePage,
    SlidePage,
    CasePage,
    ArrayPage,
    TablePage,
    TrayPage,
    StudyPage,
)

_WIDTH, _LOWEST_PAGE = 350, 100
_STYLE = """
QTabWidget::pane { border: none; padding: 3px 0 0 0; margin: 0; }
QTabBar::tab { min-width: 30px; padding: 2px 6px; }
QPushButton { padding: 3px; min-height: 16px; min-width: 18px; }
QComboBox { padding: 2px 4px; }
QAbstractSpinBox { padding: 0; min-height: 14px; min-width: 30px; }
QHeaderView::section { padding: 1px 3px; border: none; }
"""


_WELCOME = (
    "Open a slide or a folder of slides, or drop a file on the viewer and choose WhereSee. To try "
    "it out, choose File > Open Sample > WhereSee."
)


class _Tabs(QTabWidget):
    def hasHeightForWidth(self) -> bool:
        # Qt would take all of a page's height as needed, and squeeze the forms above it.
        return False


class Dock(QWidget):
    def __init__(self, napari_viewer: "napari.viewer.Viewer") -> None:
        super().__init__()
        log_to_file()
        viewer = unwrap_viewer(napari_viewer)
        self.state = state = DockState(viewer)
        self.pages, self.tabs = {page.title: page(state) for page in PAGES}, _Tabs()
        seldom = [Item(e.on_request, e.come_forward) for e in self.pages.values() if e.on_request]
        self.menu = Menu(state, self, seldom)
        self.details, self.export = Details(state, self.menu.button), ExportForm(state)
        self.score, self.messages = ScoreButtons(state, self.details.apply_mpp), Messages(state)
        self.cell_tools, self.navigator = CellTools(state), Navigator(state)
        self.beside, self._carrying, self.welcome = Beside(state), Carrying(state), QWidget()
        self._lay_out()
        actions = self.score.keys() | self.menu.keys() | self.cell_tools.keys() | self.beside.keys()
        for page in self.pages.values():
            actions |= page.keys()
        self._keys = Keys(viewer, {k: partial(self._act, k, a) for k, a in actions.items()})
        self.tabs.currentChanged.connect(self._refresh)
        state.changed.connect(self._refresh)
        state.page_wanted.connect(self._turn_to)
        state.slide_opened.connect(self._forget_requests)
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
        # Or the tallest page would make the window grow past a laptop's screen.
        self.tabs.setMinimumHeight(_LOWEST_PAGE)
        notice = Text("For research use only.", "font-size: 8pt;")
        notice.setWordWrap(False)
        slide, folder = button("Open a slide…"), button("Open a folder…")
        highlight(slide)
        on_click(slide, self.menu.ask_for_slide)
        on_click(folder, self.menu.ask_for_folder)
        self.welcome.setLayout(column(Text(_WELCOME), row(slide, folder)))
        header = self.details, self.welcome, self.export, self.score, self.messages
        layout = column(*header, (self.tabs, 1000), None, self.cell_tools, notice)
        layout.setContentsMargins(6, 0, 6, 0)
        self.setLayout(layout)
        self.setStyleSheet(_STYLE)
        self.setMinimumWidth(_WIDTH)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)

    @property
    def _page(self) -> Page:
        return [*self.pages.values()][self.tabs.currentIndex()]

    def _act(self, key: str, usual: Action) -> None:
        self.state.camera.flatten()
        self._page.keys_on_show().get(key, usual)()

    def _turn_to(self, page: Page) -> None:
        if self._is_offered(page):
            self._offer_pages()
            self.tabs.setCurrentWidget(page)

    def _is_offered(self, page: Page) -> bool:
        is_away = page.shows_answers and self.state.is_hidden
        return (page.is_needed or page.is_asked_for) and not is_away

    def _forget_requests(self) -> None:
        for page in (ArrayPage, CasePage):
            self.pages[page.title].is_asked_for = False

    def _offer_pages(self) -> None:
        session, pages = self.state.session, [*self.pages.values()]
        offered = [*filter(self._is_offered, pages)]
        shown = self._page if self._page in offered else next(iter(offered), None)
        if session and self.state.is_hidden and self._page.shows_answers:
            shown = self.pages[(ArrayPage if session.editor.review.array else StudyPage).title]
        with QSignalBlocker(self.tabs):
            for index, page in enumerate(pages):
                if self.tabs.isTabVisible(index) != (page in offered):
                    self.tabs.setTabVisible(index, page in offered)
                if self.tabs.tabText(index) != (words := page.tab.replace("&", "&&")):
                    self.tabs.setTabText(index, words)
            self.tabs.setCurrentWidget(shown or pages[0])
        self.tabs.setVisible(bool(offered))

    def _refresh(self, _index: int = 0) -> None:
        self._offer_pages()
        state, session, page = self.state, self.state.session, self._page
        self.welcome.setVisible(session is None)
        self.score.setVisible(session is not None and not state.is_guide)
        is_choosing = bool(session and isinstance(page, TilePage) and not session.overlays.hidden)
        state.picker.show_outline(is_choosing and not (state.shows_cells or state.is_guide))
        highlight(self.score.tile, is_choosing and state.entry is None)
        review = session.editor.review if session else None
        is_unscored = bool(
            session and review and not (session.editor.findings.basis or review.proposed)
        )
        highlight(self.score.slide, is_unscored and isinstance(page, SlidePage))
        is_elsewhere = isinstance(page, CasePage | TrayPage | StudyPage) or state.is_guide
        self.cell_tools.refresh(not (state.is_hidden or is_elsewhere))
        self._keys.claim_digits(session and session.layer)
        page.refresh()

    def enterEvent(self, _event: object) -> None:
        if self.state.session:
            self.state.camera.flatten()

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
