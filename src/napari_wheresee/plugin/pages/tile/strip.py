"""The strip of glimpse images."""

from collections.abc import Collection, Sequence
from functools import partial

from qtpy.QtCore import QRect, Qt, Signal
from qtpy.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from qtpy.QtWidgets import QAbstractButton, QGridLayout, QSizePolicy, QWidget

from napari_wheresee.drawing.palette import glimpse_colour, legible_on
from napari_wheresee.models.config import ModelConfig
from napari_wheresee.plugin.widgets.layouts import on_click
from napari_wheresee.plugin.widgets.pictures import as_image
from napari_wheresee.plugin.widgets.text import as_tooltip
from napari_wheresee.slides.source import RGB

_ROWS = 3
_BORDER, _BADGE, _LOWEST = 3, 16, 44
_SHADE = QColor(20, 22, 28, 190)


class GlimpseButton(QAbstractButton):
    """One glimpse: its crops, framed in its colour."""

    struck = Signal()

    def __init__(self, step: int, crops: Sequence[RGB], model: ModelConfig) -> None:
        super().__init__()
        self.crops, self._colour = crops, QColor(glimpse_colour(step))
        self._images = [as_image(crop) for crop in crops]
        # None while no phrase is pointed at.
        self.lit: bool | None = None
        # Whether stepping has yet to reach it.
        self.ahead = False
        self.setText(str(step))
        self.setAccessibleName(f"Glimpse {step}")
        fields = " and ".join(model.agent.field_names)
        tip = f"Glimpse {step} at {fields}. Click to go there and back, or × to strike it out."
        self.setToolTip(as_tooltip(tip))
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setMinimumHeight(_LOWEST)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        # It is replaced with each tile, and the focus would then jump to some other control.
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    def height_at(self, width: int) -> int:
        return (width - _BORDER) // len(self._images) + _BORDER

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event and self.cross.contains(event.pos()):
            self.struck.emit()
        else:
            super().mousePressEvent(event)

    @property
    def cross(self) -> QRect:
        return QRect(self._frame.right() + 1 - _BADGE, 0, _BADGE, _BADGE)

    @property
    def _frame(self) -> QRect:
        height = min(self.height(), self.height_at(self.width()))
        return QRect(0, 0, len(self._images) * (height - _BORDER) + _BORDER, height)

    def paintEvent(self, _event: QPaintEvent | None) -> None:
        whole = self._frame
        side, pitch = whole.height() - 2 * _BORDER, whole.height() - _BORDER
        painter = QPainter(self)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.fillRect(whole, self._colour)
        for index, image in enumerate(self._images):
            painter.drawImage(QRect(_BORDER + index * pitch, _BORDER, side, side), image)
        if self.lit:
            for colour, width in (("black", 5 * _BORDER), ("white", 4 * _BORDER)):
                painter.setPen(QPen(QColor(colour), width))
                painter.drawRect(whole)
        painter.setPen(QPen(QColor.fromRgbF(*legible_on(self._colour.getRgbF())[0])))
        badges = (QRect(0, 0, _BADGE, _BADGE), self.text()), (self.cross, "×")
        for badge, text in badges[: 1 + self.underMouse()]:
            painter.fillRect(badge, self._colour)
            painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, text)
        if self.lit is False or self.ahead:
            painter.fillRect(whole, _SHADE)
        painter.end()


class GlimpseStrip(QWidget):
    chosen, struck = Signal(int), Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.buttons: list[GlimpseButton] = []
        self._across = 1
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(4)

    def show_glimpses(self, crops: Sequence[Sequence[RGB]], model: ModelConfig) -> None:
        for button in self.buttons:
            self._grid.removeWidget(button)
            button.hide()
            button.deleteLater()
        self.buttons = [GlimpseButton(step, pair, model) for step, pair in enumerate(crops, 1)]
        self._across = min(4, max(2, -(-len(crops) // _ROWS)))
        for index, button in enumerate(self.buttons):
            on_click(button, partial(self.chosen.emit, index))
            button.struck.connect(partial(self.struck.emit, index))
            self._grid.addWidget(button, *divmod(index, self._across))
        self.resizeEvent(None)

    def resizeEvent(self, _event: object) -> None:
        """Limit the strip's height to what the glimpses need when they fill its width."""
        if self.buttons:
            rows, width = -(-len(self.buttons) // self._across), self.width() // self._across
            self.setMaximumHeight(rows * (max(_LOWEST, self.buttons[0].height_at(width)) + 3))

    def mark_step(self, step: int | None) -> None:
        for index, button in enumerate(self.buttons):
            button.ahead = step is not None and index >= step
            button.update()

    def light(self, glimpses: Collection[int]) -> None:
        for index, button in enumerate(self.buttons):
            button.lit = index in glimpses if glimpses else None
            button.update()
