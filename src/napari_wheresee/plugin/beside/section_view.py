"""A picture of a slide at any turn, read from its lazy pyramid as far as it is in view."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from qtpy.QtCore import QPointF, Qt, Signal
from qtpy.QtGui import (
    QColor,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPolygonF,
    QTransform,
    QWheelEvent,
)
from qtpy.QtWidgets import QWidget

from napari_wheresee.drawing.palette import region_colour
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.geometry.regions import Region
from napari_wheresee.plugin.widgets.pictures import as_image
from napari_wheresee.slides import Slide

Vector = NDArray[Any]

_NOT_FOUND = "This place was not found on this section."
# A level may be this many times coarser than the screen.
_LEVEL_SLACK = 1.4
_CLICK_SLACK, _ZOOM_A_NOTCH, _POINTER = 4, 1.2, 25


class Pointer(QWidget):
    """A cross that lies over a canvas, and lets the mouse through."""

    def __init__(self, canvas: QWidget) -> None:
        super().__init__(canvas)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setFixedSize(_POINTER, _POINTER)
        self.hide()

    def put(self, offset: Vector | None) -> None:
        """Show the cross at `offset` from the middle of the canvas, or hide it."""
        self.setVisible(offset is not None)
        if offset is not None and (canvas := self.parentWidget()):
            corner = (np.array([canvas.width(), canvas.height()]) - _POINTER) / 2 + offset
            self.move(*np.rint(corner.clip(-1e4, 1e4)).astype(int).tolist())

    def paintEvent(self, _event: QPaintEvent | None) -> None:
        painter, middle = QPainter(self), _POINTER // 2
        for colour, width in (("white", 4), ("#d00000", 2)):
            painter.setPen(QPen(QColor(colour), width))
            for start, end in ((2, middle - 4), (middle + 4, _POINTER - 3)):
                painter.drawLine(start, middle, end, middle)
                painter.drawLine(middle, start, middle, end)
        painter.end()


class SectionView(QWidget):
    # A step on the screen; a factor and the offset from the middle at which to zoom.
    dragged, zoomed = Signal(object), Signal(float, object)
    # A point of the slide. None once the mouse has left.
    clicked, pointed = Signal(object), Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.slide: Slide | None = None
        # The point in the middle, and what takes a step on the screen to one on the slide.
        self.centre: Vector = np.zeros(2)
        self.turn: Vector = np.eye(2)
        self.regions: Sequence[Region] = ()
        self.place: Vector | None = None
        self.spots: Sequence[Vector] = ()
        self.is_dimmed, self.pointer = False, Pointer(self)
        self._held: tuple[int, Box, QImage] | None = None
        self._pressed_at = self._last = self.centre
        self.setMouseTracking(True)

    def use(self, slide: Slide | None) -> None:
        self.slide, self._held, self.place = slide, None, None
        self.update()

    def look(self, centre: Vector, turn: Vector) -> None:
        self.centre, self.turn = centre, turn
        self.update()

    def show_all(self) -> None:
        if slide := self.slide:
            pixel = 1.05 * max(slide.width / self.width(), slide.height / self.height())
            self.look(np.array(slide.bounds.centre), pixel * np.eye(2))

    def offset_of(self, points: ArrayLike) -> Vector:
        return np.asarray((np.asarray(points) - self.centre) @ np.linalg.inv(self.turn).T)

    def paintEvent(self, _event: QPaintEvent | None) -> None:
        painter, middle = QPainter(self), np.array([self.width(), self.height()]) / 2
        painter.fillRect(self.rect(), QColor("black"))
        if self.slide:
            painter.setRenderHints(
                QPainter.RenderHint.SmoothPixmapTransform | QPainter.RenderHint.Antialiasing
            )
            painter.setOpacity(0.3 if self.is_dimmed else 1)
            self._paint_slide(painter, self.slide, middle)
            painter.resetTransform()
            lines: list[tuple[ArrayLike, str, int]]
            lines = [(ring, region_colour(e), 3) for e in self.regions for ring in e.rings]
            lines += [] if self.place is None else [(self.place, "black", 2)]
            for ring, colour, width in lines:
                painter.setPen(QPen(QColor(colour), width))
                points = (self.offset_of(ring) + middle).tolist()
                painter.drawPolygon(QPolygonF([QPointF(x, y) for x, y in points]))
            painter.setPen(QPen(QColor("#d00000"), 3))
            for spot in self.spots:
                painter.drawEllipse(QPointF(*self.offset_of(spot) + middle), 7, 7)
            if self.is_dimmed:
                painter.setOpacity(1)
                painter.setPen(QColor("white"))
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, _NOT_FOUND)
        painter.end()

    def _paint_slide(self, painter: QPainter, slide: Slide, middle: Vector) -> None:
        wanted = _LEVEL_SLACK * np.linalg.norm(self.turn, 2) / self.devicePixelRatioF()
        levels = slide.reader.levels
        number = max((at for at, e in enumerate(levels) if e.downsample[0] <= wanted), default=0)
        level, reach = levels[number], np.abs(self.turn) @ middle
        seen = Box.around(*self.centre / level.downsample, *2 * reach / level.downsample + 4)
        if 0 in (seen := seen.clipped(level.bounds))[2:]:
            return
        if not (self._held and self._held[0] == number and seen.clipped(self._held[1]) == seen):
            pixels = slide.pyramid[number][seen.slices_in(level.bounds)]
            self._held = number, seen, as_image(pixels.compute(scheduler="synchronous"))
        _, box, image = self._held
        steps = np.linalg.inv(self.turn) * level.downsample
        corner = self.offset_of(np.multiply(box[:2], level.downsample)) + middle
        painter.setTransform(QTransform(*steps.T.ravel(), *corner))
        painter.drawImage(0, 0, image)

    def _offset(self, event: QMouseEvent | QWheelEvent) -> Vector:
        at = event.position()
        return np.array([at.x() - self.width() / 2, at.y() - self.height() / 2])

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event:
            self._pressed_at = self._last = self._offset(event)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if event and event.buttons():
            before, self._last = self._last, self._offset(event)
            self.dragged.emit(self._last - before)
        if event:
            self.pointed.emit(self.centre + self.turn @ self._offset(event))

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        if event and np.abs(self._offset(event) - self._pressed_at).max() <= _CLICK_SLACK:
            self.clicked.emit(self.centre + self.turn @ self._offset(event))

    def wheelEvent(self, event: QWheelEvent | None) -> None:
        if event:
            self.zoomed.emit(_ZOOM_A_NOTCH ** (event.angleDelta().y() / 120), self._offset(event))

    def leaveEvent(self, _event: object) -> None:
        self.pointed.emit(None)
