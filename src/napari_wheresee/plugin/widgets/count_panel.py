"""The count of cells, for a tile or a slide: how many are tumour, and the share of each class."""

from qtpy.QtCore import QRect, Qt, Signal
from qtpy.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from qtpy.QtWidgets import QWidget

from napari_wheresee.assays import Assay
from napari_wheresee.drawing.palette import score_colour
from napari_wheresee.plugin.widgets.layouts import column
from napari_wheresee.plugin.widgets.text import SMALL_STYLE, Text
from napari_wheresee.scoring.results import wording
from napari_wheresee.scoring.results.count import Count
from napari_wheresee.scoring.results.decided import SlideResult, TileResult

_BAR, _LINE, _SWATCH = 10, 15, 9
_MEANING = (
    "The share of the tumour cells in each class, over its 95% interval. The interval allows for "
    "the variation between places and for unread tiles, not for errors in finding or measuring "
    "cells. Click a class to see only its cells."
)


class CellShares(QWidget):
    """A bar of the shares, and under it each class with its share and its interval."""

    picked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.count: Count | None = None
        # The grade that alone is shown on the slide.
        self.only: int | None = None
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFixedHeight(_BAR + 2 + 2 * _LINE)
        self.setStyleSheet(SMALL_STYLE)
        self.setToolTip(f"<qt>{_MEANING}</qt>")

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event and self.count:
            self.picked.emit(len(self.count.by_class) * event.pos().x() // self.width())

    def paintEvent(self, _event: QPaintEvent | None) -> None:
        if not (self.count and (shares := self.count.shares)):
            return
        painter, left, step = QPainter(self), 0.0, self.width() // len(shares)
        for place, (name, (share, interval)) in enumerate(wording.cell_shares(self.count).items()):
            colour, width = QColor(score_colour(name, shares)), shares[name] * self.width()
            painter.setOpacity(1 if self.only in (None, place) else 0.35)
            if width:
                painter.fillRect(QRect(int(left), 0, max(2, round(width)), _BAR), colour)
            left += width
            painter.fillRect(QRect(place * step, _BAR + 5, _SWATCH, _SWATCH), colour)
            painter.drawRect(QRect(place * step, _BAR + 5, _SWATCH, _SWATCH))
            words = QRect(place * step + _SWATCH + 4, _BAR + 2, step - _SWATCH - 4, 2 * _LINE)
            painter.drawText(words, Qt.AlignmentFlag.AlignTop, f"{name}: {share}\n{interval}")
        painter.end()


class CountPanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.found, self.shares = Text(style=SMALL_STYLE), CellShares()
        self.setLayout(column(self.found, self.shares))
        self.hide()

    def show_result(
        self, result: SlideResult | TileResult, assay: Assay | None, only: int | None
    ) -> None:
        count = result.cells if result.cells and result.cells.counted else None
        self.shares.count, self.shares.only = count, only
        self.setVisible(count is not None)
        if count:
            profile = result.profile if isinstance(result, SlideResult) else None
            read_by = wording.readers(result), profile and f"Profile: {profile}."
            lines = " ".join(filter(None, read_by)), wording.cells_found(count, assay)
            self.found.say("\n".join(filter(None, lines)))
            self.shares.setVisible(bool(count.tumour))
            self.shares.update()
