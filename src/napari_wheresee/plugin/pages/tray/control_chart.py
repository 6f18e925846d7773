"""A Levey-Jennings chart of the laboratory's controls."""

from collections.abc import Sequence
from dataclasses import dataclass

from qtpy.QtCore import QPointF, QRectF, Qt
from qtpy.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF
from qtpy.QtWidgets import QWidget

from napari_wheresee.plugin.widgets.forms import Form, choice
from napari_wheresee.plugin.widgets.layouts import column
from napari_wheresee.review.control_band import FEWEST
from napari_wheresee.review.control_log import LoggedControl, band_after, logged_series

_SHOWN, _HEIGHT, _MARGINS = 40, 110, (34, 6, -6, -18)
_INNER, _OUTER, _FLAGGED = QColor(80, 170, 120, 70), QColor(80, 170, 120, 35), QColor("#ff8c42")


@dataclass
class Charted:
    controls: Sequence[LoggedControl] = choice("Controls")


class ControlChart(QWidget):
    """The chart with a choice of series, hidden until a slide with a control has been signed."""

    def __init__(self) -> None:
        super().__init__()
        self.series, self.plot = Form(Charted, ["controls"]), _Plot()
        self.setLayout(column(self.series, self.plot))
        self.series.changed.connect(self._show_series)

    def refresh(self, is_wanted: bool) -> None:
        latest_first = sorted(logged_series().items(), key=lambda e: e[1][-1].at, reverse=True)
        self.setVisible(is_wanted and bool(latest_first))
        titled = {f"Stain density: {series.title}": logged for series, logged in latest_first}
        self.series.offer("controls", titled)
        self._show_series()

    def _show_series(self, _field: str = "") -> None:
        self.plot.show_controls(self.series.value.controls or [])


class _Plot(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(_HEIGHT)
        self.setToolTip(
            "The density of the stain in each signed slide's control. The usual band appears after "
            f"{FEWEST} slides, and a cross marks a control that was flagged."
        )
        self.show_controls([])

    def show_controls(self, controls: Sequence[LoggedControl]) -> None:
        self.controls, self._band = controls[-_SHOWN:], band_after(controls)
        self.update()

    def paintEvent(self, _event: QPaintEvent | None) -> None:
        if not (controls := self.controls):
            return
        band, densities = self._band, [each.density for each in controls]
        ends = [*densities, *((band.mean - band.outer, band.mean + band.outer) if band else ())]
        low, high = min(ends) - 0.02, max(ends) + 0.02
        area, ink = QRectF(self.rect()).adjusted(*_MARGINS), self.palette().windowText().color()

        def height(density: float) -> float:
            return area.bottom() - area.height() * (density - low) / (high - low)

        painter = QPainter(self)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        font = painter.font()
        font.setPixelSize(11)
        painter.setFont(font)
        labelled = {min(densities), max(densities)}
        if band:
            labelled = {band.mean + side * band.outer for side in (-1, 0, 1)}
            for reach, colour in ((band.outer, _OUTER), (band.inner, _INNER)):
                top, bottom = height(band.mean + reach), height(band.mean - reach)
                painter.fillRect(QRectF(area.left(), top, area.width(), bottom - top), colour)
            painter.fillRect(
                QRectF(area.left(), height(band.mean), area.width(), 1), _INNER.darker()
            )
        painter.setPen(ink)
        for density in labelled:
            painter.drawText(QPointF(0, height(density) + 4), f"{density:.2f}")
        dates = QRectF(area.left(), area.bottom(), area.width(), -_MARGINS[3])
        sides = (Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight)
        for control, side in zip((controls[0], controls[-1]), sides, strict=True):
            painter.drawText(dates, side | Qt.AlignmentFlag.AlignBottom, f"{control.at:%Y-%m-%d}")
        step = area.width() / len(controls)
        points = [
            QPointF(area.left() + step * (at + 0.5), height(d)) for at, d in enumerate(densities)
        ]
        painter.drawPolyline(QPolygonF(points))
        painter.setBrush(ink)
        for point, control in zip(points, controls, strict=True):
            painter.setPen(QPen(ink) if control.is_sound else QPen(_FLAGGED, 2))
            if control.is_sound:
                painter.drawEllipse(point, 2, 2)
            else:
                for arm in (QPointF(4, 4), QPointF(4, -4)):
                    painter.drawLine(point - arm, point + arm)
        painter.end()
