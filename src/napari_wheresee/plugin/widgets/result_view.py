"""The result at the top of a page: its headline, the reason for it, and a bar of its shares."""

from qtpy.QtCore import QRect, Qt, Signal
from qtpy.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from qtpy.QtWidgets import QWidget

from napari_wheresee.drawing.palette import score_colour
from napari_wheresee.plugin.widgets.layouts import column, row
from napari_wheresee.plugin.widgets.text import SMALL_STYLE, Text, as_tooltip
from napari_wheresee.review.headlines import Headline
from napari_wheresee.scoring.results import wording
from napari_wheresee.scoring.results.count import Count

_BAR, _LINE, _SWATCH = 7, 16, 9


class HeadlineView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.title, self.why = Text(style="font-size: 16pt; font-weight: bold;"), Text()
        self.beside = Text(style=SMALL_STYLE)
        self.title.setWordWrap(False)
        self.beside.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.setLayout(column(row(self.title, (self.beside, 1)), self.why))

    def display(self, headline: Headline) -> None:
        for label, text in zip((self.title, self.beside, self.why), headline, strict=False):
            label.display(text)
        self.setToolTip(as_tooltip(headline.more))


class Shares(QWidget):
    """A bar of each class's share, in the colours of the cells and the map."""

    picked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.count: Count | None = None
        self.shares: dict[str, float] = {}
        self._only: int | None = None
        self.setFixedHeight(2 * _LINE + 2)
        self.setStyleSheet(SMALL_STYLE)

    def show_shares(
        self, count: Count | None, only: int | None, of_area: dict[str, float] | None = None
    ) -> None:
        """Show the shares of the cells, or else of the area. All grades but `only` are dimmed."""
        self.count = count = count if count and count.counted else None
        self.shares = (count.shares if count else of_area) or {}
        self._only = only
        intervals = wording.cell_shares(count).items() if count else ()
        tip = ", ".join(f"{name} {interval}" for name, (_, interval) in intervals)
        self.setToolTip(
            tip and as_tooltip(f"95% intervals: {tip}. Click a class to see its cells.")
        )
        self.setVisible(bool(self.shares))
        self.update()

    @property
    def words(self) -> list[str]:
        shares = (f"{name}: {wording.as_percent(share)}" for name, share in self.shares.items())
        return ["Tumour cells" if self.count else "Scored area", *shares]

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event and self.count:
            self.picked.emit(len(self.shares) * event.pos().x() // self.width())

    def paintEvent(self, _event: QPaintEvent | None) -> None:
        painter, (title, *words), middle = QPainter(self), self.words, Qt.AlignmentFlag.AlignVCenter
        painter.drawText(QRect(0, 0, self.width(), _LINE), middle, title)
        left = start = painter.fontMetrics().horizontalAdvance(title) + 6.0
        for place, (name, share) in enumerate(self.shares.items()):
            colour, width = QColor(score_colour(name, self.shares)), share * (self.width() - start)
            painter.setOpacity(1 if self._only in (None, place) else 0.35)
            drawn = max(2, round(width)) if share else 0
            painter.fillRect(QRect(int(left), 5, drawn, _BAR), colour)
            left, x = left + width, place * self.width() // len(words)
            painter.fillRect(QRect(x, _LINE + 4, _SWATCH, _SWATCH), colour)
            painter.drawText(
                QRect(x + _SWATCH + 4, _LINE, self.width(), _LINE), middle, words[place]
            )
        painter.end()
