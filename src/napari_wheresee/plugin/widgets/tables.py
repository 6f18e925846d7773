"""A sortable table of plain text that leaves letters and digits to the review's keys."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from qtpy.QtCore import QAbstractTableModel, QModelIndex, Qt, Signal
from qtpy.QtGui import QColor, QKeyEvent
from qtpy.QtWidgets import QAbstractItemView, QHeaderView, QTableView

from napari_wheresee.plugin.widgets.text import as_tooltip

_ROOT = QModelIndex()
_ROW_HEIGHT = 20
_ROLE = Qt.ItemDataRole


class Column(NamedTuple):
    title: str
    text: Callable[[Any], str]
    key: Callable[[Any], Any] | None = None
    colour: Callable[[Any], str | None] | None = None
    width: int = 60


class _Rows(QAbstractTableModel):
    """The table's model. It is sorted in Python, as Qt's proxy calls back for every comparison."""

    def __init__(self, columns: Sequence[Column], tip: Callable[[Any], str | None]) -> None:
        super().__init__()
        self.columns, self._tip = columns, tip
        self.items: list[Any] = []

    def rowCount(self, parent: QModelIndex = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.items)

    def columnCount(self, parent: QModelIndex = _ROOT) -> int:
        return len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        wanted = role == _ROLE.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self.columns[section].title if wanted else None

    def data(self, index: QModelIndex, role: int = 0) -> Any:
        item, column = self.items[index.row()], self.columns[index.column()]
        if role == _ROLE.DisplayRole:
            return column.text(item)
        if role == _ROLE.DecorationRole and column.colour and (colour := column.colour(item)):
            return QColor(colour)
        return as_tooltip(self._tip(item)) if role == _ROLE.ToolTipRole else None


class Table(QTableView):
    # A row is picked by a click or the arrow keys, and opened by a double click or Enter.
    picked, opened = Signal(object), Signal(object)

    def __init__(
        self, columns: Sequence[Column], tip: Callable[[Any], str | None], stretched: int
    ) -> None:
        super().__init__()
        self.rows = _Rows(columns, tip)
        self._given: Sequence[Any] = ()
        self._current: Callable[[Any], bool] = lambda _: False
        self.setModel(self.rows)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        header, side = self.horizontalHeader(), self.verticalHeader()
        assert header is not None and side is not None
        side.hide()
        side.setMinimumSectionSize(_ROW_HEIGHT)
        side.setDefaultSectionSize(_ROW_HEIGHT)
        header.setSortIndicatorShown(True)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setMinimumSectionSize(30)
        for index, column in enumerate(columns):
            header.resizeSection(index, column.width)
        header.setSectionResizeMode(stretched, QHeaderView.ResizeMode.Stretch)
        header.sortIndicatorChanged.connect(self._arrange)
        self._header = header
        self.clicked.connect(self._pick)
        self.doubleClicked.connect(self._open)

    def fill(self, items: Sequence[Any], current: Callable[[Any], bool]) -> None:
        self._current = current
        if items is not self._given:
            self._given = items
            self._arrange()
        else:
            self._select()

    def stretch(self, column: int) -> None:
        """Give the spare width to this column, in place of the column that had it."""
        for number, each in enumerate(self.rows.columns):
            is_stretched = self._header.sectionResizeMode(number) == QHeaderView.ResizeMode.Stretch
            if number == column:
                self._header.setSectionResizeMode(number, QHeaderView.ResizeMode.Stretch)
            elif is_stretched:
                self._header.setSectionResizeMode(number, QHeaderView.ResizeMode.Interactive)
                self._header.resizeSection(number, each.width)

    def height_for(self, rows: int) -> int:
        return self._header.sizeHint().height() + rows * _ROW_HEIGHT + 2 * self.frameWidth() + 2

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        if event is None:
            return
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._open(self.currentIndex())
        elif event.text().strip():
            event.ignore()
        else:
            before = self.currentIndex().row()
            super().keyPressEvent(event)
            if self.currentIndex().row() != before:
                self._pick(self.currentIndex())

    def _arrange(self, *_: object) -> None:
        items, section = list(self._given), self._header.sortIndicatorSection()
        if 0 <= section < len(self.rows.columns):
            column = self.rows.columns[section]
            descending = self._header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
            items.sort(key=column.key or column.text, reverse=descending)
        if len(items) == len(self.rows.items):
            # A reset would lose the place that the user has scrolled to.
            self.rows.items = items
            self.rows.layoutChanged.emit()
        else:
            self.rows.beginResetModel()
            self.rows.items = items
            self.rows.endResetModel()
        self._select()

    def _select(self) -> None:
        found = next((row for row, item in enumerate(self.rows.items) if self._current(item)), None)
        if found is not None and found != self.currentIndex().row():
            self.setCurrentIndex(self.rows.index(found, 0))

    def _pick(self, index: QModelIndex) -> None:
        if index.isValid():
            self.picked.emit(self.rows.items[index.row()])

    def _open(self, index: QModelIndex) -> None:
        if index.isValid():
            self.opened.emit(self.rows.items[index.row()])
