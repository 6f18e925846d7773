"""The cores as a grid of pictures, in the order of their names."""

from collections.abc import Sequence

from qtpy.QtCore import QEvent, QRect, Qt, Signal
from qtpy.QtGui import (
    QColor,
    QHelpEvent,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
)
from qtpy.QtWidgets import QToolTip, QWidget

from napari_wheresee.drawing.palette import legible_on
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.microarray.cores import Core
from napari_wheresee.microarray.names import Place, row_name
from napari_wheresee.plugin.widgets.text import as_tooltip
from napari_wheresee.review.core_headlines import Square

_HEADING, _LABEL = 14, 13
_SMALLEST, _LARGEST = 26, 84
_CURRENT, _DISCORDANT = "#ffb000", "#d00000"
_STEPS = {
    Qt.Key.Key_Left: (0, -1),
    Qt.Key.Key_Right: (0, 1),
    Qt.Key.Key_Up: (-1, 0),
    Qt.Key.Key_Down: (1, 0),
}


class CoreGrid(QWidget):
    picked, entered = Signal(object), Signal()

    def __init__(self) -> None:
        super().__init__()
        self.squares: dict[Place, Square] = {}
        self.pictures: dict[Box, QImage] = {}
        self._current: Core | None = None
        self._shape, self._side = (0, 0), _SMALLEST
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setStyleSheet("font-size: 7pt;")

    def show_squares(self, squares: Sequence[Square], current: Core | None) -> None:
        self.squares, self._current = {each.core.place: each for each in squares}, current
        rows, columns = zip(*self.squares, strict=True)
        self._shape = max(rows) + 1, max(columns) + 1
        self.update()

    def fit(self, width: int, height: int) -> None:
        """Size the grid to this room. A large array is scrolled rather than too small to read."""
        rows, columns = (max(1, each) for each in self._shape)
        across, down = (width - _HEADING) // columns, (height - _HEADING) // rows - _LABEL
        self._side = max(_SMALLEST, min(across, max(down, 2 * _SMALLEST), _LARGEST))
        self.setFixedSize(_HEADING + columns * self._side, _HEADING + rows * (self._side + _LABEL))

    def rect_of(self, place: Place) -> QRect:
        height = self._side + _LABEL
        x, y = _HEADING + place[1] * self._side, _HEADING + place[0] * height
        return QRect(x, y, self._side, height).adjusted(1, 1, -1, -1)

    def _square_at(self, event: QMouseEvent | QHelpEvent) -> Square | None:
        return next(
            (s for at, s in self.squares.items() if self.rect_of(at).contains(event.pos())), None
        )

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event and (square := self._square_at(event)):
            self.setFocus()
            self.picked.emit(square.core)

    def event(self, event: QEvent | None) -> bool:
        if isinstance(event, QHelpEvent) and (square := self._square_at(event)):
            QToolTip.showText(event.globalPos(), as_tooltip(square.tip), self)
            return True
        return bool(super().event(event))

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        if event is None:
            return
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            # A key that is held down must not sign core after core.
            if not event.isAutoRepeat():
                self.entered.emit()
        elif step := next((step for key, step in _STEPS.items() if key == event.key()), None):
            self._step(*step)
        else:
            event.ignore()

    def _step(self, down: int, across: int) -> None:
        row, column = self._current.place if self._current else (-down, -across)
        ahead = (
            (row + down * far, column + across * far) for far in range(1, max(self._shape) + 1)
        )
        if place := next((each for each in ahead if each in self.squares), None):
            self.picked.emit(self.squares[place].core)

    def paintEvent(self, _event: QPaintEvent | None) -> None:
        painter, centred = QPainter(self), Qt.AlignmentFlag.AlignCenter
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        for row in range(self._shape[0]):
            top = self.rect_of((row, 0)).top()
            painter.drawText(QRect(0, top, _HEADING, self._side), centred, row_name(row))
        for column in range(self._shape[1]):
            left = self.rect_of((0, column)).left()
            painter.drawText(QRect(left, 0, self._side, _HEADING), centred, str(column + 1))
        for place, square in self.squares.items():
            painter.save()
            self._paint(painter, square, self.rect_of(place))
            painter.restore()
        painter.end()

    def _paint(self, painter: QPainter, square: Square, whole: QRect) -> None:
        picture, centred = whole.adjusted(0, 0, 0, -_LABEL), Qt.AlignmentFlag.AlignCenter
        label = whole.adjusted(0, picture.height(), 0, 0)
        if square.core.is_missing:
            painter.setOpacity(0.4)
            painter.drawEllipse(picture.adjusted(4, 4, -4, -4))
            painter.setOpacity(1)
        else:
            painter.fillRect(picture, QColor("#e8e8ec"))
            painter.drawImage(picture, self.pictures.get(square.core.box, QImage()))
        if square.colour:
            painter.fillRect(label, colour := QColor(square.colour))
            painter.setPen(QColor.fromRgbF(*legible_on(colour.getRgbF())[0]))
        painter.drawText(label, centred, square.label)
        badge = QRect(picture.left(), picture.top(), 11, 11)
        for is_on, sign, fill, where in (
            (square.is_signed, "✓", "#00702c", badge),
            (square.is_discordant, "≠", _DISCORDANT, badge.translated(picture.width() - 11, 0)),
        ):
            if is_on:
                painter.fillRect(where, QColor(fill))
                painter.setPen(QColor("white"))
                painter.drawText(where, centred, sign)
        if self._current and square.core.number == self._current.number:
            painter.setPen(QPen(QColor(_CURRENT), 3))
            painter.drawRect(whole.adjusted(0, 0, -1, -1))
