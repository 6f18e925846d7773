"""The strip of glimpse images."""

from collections.abc import Collection, Sequence

from qtpy.QtCore import QRect, QSize, Qt, Signal
from qtpy.QtGui import QColor, QImage, QPainter, QPaintEvent, QPen
from qtpy.QtWidgets import QAbstractButton, QGridLayout, QSizePolicy, QWidget

from napari_wheresee.plugin.styles import legible_on
from napari_wheresee.scoring.palette import glimpse_colour
from napari_wheresee.slides.source import RGB

_COLUMNS = 2
_BORDER, _BADGE = 2, 16
_SHADE = QColor(20, 22, 28, 190)


def _as_image(crop: RGB) -> QImage:
    height, width, _ = crop.shape
    return QImage(crop.tobytes(), width, height, 3 * width, QImage.Format.Format_RGB888).copy()


class GlimpseButton(QAbstractButton):
    """One glimpse: its crops side by side, framed in its colour."""

    def __init__(self, step: int, crops: Sequence[RGB], field_names: Sequence[str]) -> None:
        super().__init__()
        self.crops, self._colour = crops, QColor(glimpse_colour(step))
        self._images = [_as_image(crop) for crop in crops]
        # None while no phrase is pointed at.
        self.lit: bool | None = None
        self.setText(str(step))
        self.setAccessibleName(f"Glimpse {step}")
        self.setToolTip(f"Glimpse {step} at {' and '.join(field_names)}. Click to go there.")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        policy = QSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)

    def sizeHint(self) -> QSize:
        return QSize(140, self.heightForWidth(140))

    def heightForWidth(self, width: int) -> int:
        return (width - 3 * _BORDER) // len(self._images) + 2 * _BORDER

    def paintEvent(self, _event: QPaintEvent | None) -> None:
        side = min(self.height(), self.heightForWidth(self.width())) - 2 * _BORDER
        pitch = side + _BORDER
        painter = QPainter(self)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        whole = QRect(0, 0, len(self._images) * pitch + _BORDER, pitch + _BORDER)
        painter.fillRect(whole, self._colour)
        for index, image in enumerate(self._images):
            painter.drawImage(QRect(_BORDER + index * pitch, _BORDER, side, side), image)
        if self.lit:
            for colour, width in (("black", 5 * _BORDER), ("white", 4 * _BORDER)):
                painter.setPen(QPen(QColor(colour), width))
                painter.drawRect(whole)
        badge = QRect(0, 0, _BADGE, _BADGE)
        painter.fillRect(badge, self._colour)
        painter.setPen(QPen(QColor.fromRgbF(*legible_on(self._colour.getRgbF())[0])))
        painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, self.text())
        if self.lit is False:
            painter.fillRect(whole, _SHADE)
        painter.end()


class GlimpseStrip(QWidget):
    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.buttons: list[GlimpseButton] = []
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(4)

    def show_crops(self, glimpses: Sequence[Sequence[RGB]], field_names: Sequence[str]) -> None:
        for button in self.buttons:
            self._grid.removeWidget(button)
            button.hide()
            button.deleteLater()
        self.buttons = [
            GlimpseButton(step, crops, field_names) for step, crops in enumerate(glimpses, 1)
        ]
        for index, button in enumerate(self.buttons):
            button.clicked.connect(self._choose)
            self._grid.addWidget(button, *divmod(index, _COLUMNS))

    def light(self, glimpses: Collection[int]) -> None:
        for index, button in enumerate(self.buttons):
            button.lit = index in glimpses if glimpses else None
            button.update()

    def _choose(self) -> None:
        self.chosen.emit([button is self.sender() for button in self.buttons].index(True))
