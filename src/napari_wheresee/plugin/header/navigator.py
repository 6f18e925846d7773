"""In a corner of the canvas: the whole slide with the part in view, the objective, the ruler,
the slide's label, and the cell that is pointed at.
"""

from contextlib import suppress
from functools import partial

import numpy as np
from qtpy.QtCore import QRectF, Qt
from qtpy.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap
from qtpy.QtWidgets import QLabel, QWidget

from napari_wheresee.common.progress import Progress
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.plugin.jobs import one_shot
from napari_wheresee.plugin.mouse import Point, Tool
from napari_wheresee.plugin.napari_private import canvas_widget
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.layouts import button, column, on_click, row, toggle
from napari_wheresee.plugin.widgets.pictures import as_image
from napari_wheresee.plugin.widgets.text import Text
from napari_wheresee.slides import Slide
from napari_wheresee.slides.label import read_label
from napari_wheresee.slides.source import RGB
from napari_wheresee.tissue.survey import survey

# An objective's power times the µm that one pixel of the screen shows, as scanners have it.
_POWER_TIMES_MPP = 10
_OBJECTIVES, _RULER = (10, 20, 40), "Ruler"
_WIDTH, _MOST_HEIGHT, _CORNER = 150, 120, 6
_REDRAW_MILLISECONDS = 100
_STYLE = """
QWidget { background: #262930; color: #f0f1f2; font-size: 8pt; }
QPushButton { background: #414851; padding: 1px; min-width: 26px; min-height: 14px; }
QPushButton:checked { background: #1769c4; }
"""


class Inset(QWidget):
    def __init__(self, state: DockState) -> None:
        super().__init__()
        self._state, self.picture = state, QImage()
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event and (session := self._state.session):
            x, y = np.multiply(
                (event.pos().x(), event.pos().y()), session.slide.width / self.width()
            )
            centre, _ = session.view.framing(Box.around(x, y, 2, 2).corners, 1)
            self._state.camera.jump(centre, self._state.viewer.scene.camera.zoom)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        self.mousePressEvent(event)

    def paintEvent(self, _event: QPaintEvent | None) -> None:
        if session := self._state.session:
            painter, scale = QPainter(self), self.width() / session.slide.width
            painter.drawImage(self.rect(), self.picture)
            x, y, width, height = np.multiply(
                session.view.visible().clipped(session.slide.bounds), scale
            )
            painter.setPen(QPen(QColor("#d00000"), 2))
            painter.drawRect(QRectF(x, y, max(2, width), max(2, height)))
            painter.end()


class Navigator(QWidget):
    def __init__(self, state: DockState) -> None:
        super().__init__(canvas_widget(state.viewer))
        self._state, self._job = state, state.job("draw the overview")
        self._slide: Slide | None = None
        self.inset, self.power = Inset(state), QLabel()
        self.cell = Text()
        self.objectives = {power: button(f"{power}×") for power in _OBJECTIVES}
        self.length, self.measure = "", toggle(_RULER, "Then drag on the slide.")
        self.label, self.show_label = QLabel(), toggle("Label", "Show the slide's label.")
        for each in (*self.objectives.values(), self.measure, self.show_label):
            each.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        for power, each in self.objectives.items():
            on_click(each, partial(self._turn_to, power))
        on_click(self.measure, self._take_ruler)
        on_click(self.show_label, self._refresh)
        powers = row((self.power, 1), *self.objectives.values())
        tools = row(self.measure, self.show_label)
        layout = column(row(None, self.inset, None), powers, tools, self.cell, self.label)
        layout.setContentsMargins(3, 3, 3, 3)
        self.setLayout(layout)
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        # Or the canvas would take the same click for one on the slide.
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self.setStyleSheet(_STYLE)
        self.setFixedWidth(_WIDTH + 6)
        self.move(_CORNER, _CORNER)
        self._later = one_shot(self._refresh)
        state.viewer.scene.camera.events.connect(self._refresh_soon)
        state.changed.connect(self._refresh)
        state.cell_pointed.connect(self._describe_cell)
        state.mouse.tool_changed.connect(self._refresh)
        state.closing.connect(self._detach)

    def _detach(self) -> None:
        self._state.viewer.scene.camera.events.disconnect(self._refresh_soon)
        self._later.stop()
        # Qt may have deleted it with the canvas already.
        with suppress(RuntimeError):
            self.deleteLater()

    def _refresh_soon(self, _event: object) -> None:
        if not self._later.isActive():
            self._later.start(_REDRAW_MILLISECONDS)

    def _refresh(self) -> None:
        session = self._state.session
        self.setVisible(bool(session and not session.overlays.hidden))
        if (slide := session.slide if session else None) is not self._slide:
            self._use(slide)
        if session and slide and session.view.is_drawable:
            # A label can name the patient, or a former result.
            has_label = not (self.label.pixmap().isNull() or session.editor.reader.is_blind)
            self.show_label.setVisible(has_label)
            self.label.setVisible(has_label and self.show_label.isChecked())
            self.measure.setChecked(self._state.mouse.tool == _RULER)
            power = slide.mpp and _POWER_TIMES_MPP / (slide.mpp * session.view.screen_pixel)
            self.power.setText(f"{power:.{int(power < 5)}f}×" if power else "")
            for each in (*self.objectives.values(), self.measure):
                each.setEnabled(bool(power))
            self._describe_cell()
            self.inset.update()

    def _use(self, slide: Slide | None) -> None:
        self._slide, self.inset.picture = slide, QImage()
        self._job.cancel()
        self.length = ""
        self.label.clear()
        if slide:
            scale = min(_WIDTH / slide.width, _MOST_HEIGHT / slide.height)
            size = max(1, round(slide.width * scale)), max(1, round(slide.height * scale))
            self.inset.setFixedSize(*size)
            self._job.start(partial(_read_overview, slide, size), self._show_picture)

    def _describe_cell(self) -> None:
        session = self._state.session
        lines = self.length, session.cells.pointed_in_words if session else None
        self.cell.display("\n".join(filter(None, lines)))
        wrapped = self.heightForWidth(self.width())
        self.resize(self.width(), wrapped if wrapped > 0 else self.sizeHint().height())

    def _show_picture(self, pictures: tuple[RGB, RGB | None]) -> None:
        self.inset.picture, label = as_image(pictures[0]), pictures[1]
        if label is not None:
            how = Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
            self.label.setPixmap(
                QPixmap.fromImage(as_image(label).scaled(_WIDTH, 2 * _WIDTH, *how))
            )
        self._refresh()

    def _take_ruler(self) -> None:
        """Clear the ruler's last line, and switch the ruler on or off."""
        self._measure([])
        self._state.mouse.toggle(Tool(_RULER, self._measure, self._measure, is_used_once=True))

    def _measure(self, path: list[Point]) -> None:
        if (session := self._state.session) and (size := session.slide.pixel_size):
            session.sketch(ends := path[:1] + path[-1:])
            microns = np.linalg.norm(np.diff(np.reshape(ends, (-1, 2)), axis=0) * size)
            self.length = f"Length: {microns:,.{int(microns < 100)}f} µm" * bool(path)
            self._describe_cell()

    def _turn_to(self, power: int) -> None:
        session, camera = self._state.session, self._state.viewer.scene.camera
        if session and session.slide.mpp:
            now = _POWER_TIMES_MPP / (session.slide.mpp * session.view.screen_pixel)
            self._state.camera.glide(np.array(camera.center[-2:]), camera.zoom * power / now)


def _read_overview(
    slide: Slide, size: tuple[int, int], progress: Progress
) -> tuple[RGB, RGB | None]:
    # The survey makes any coarse levels that the file lacks.
    survey(slide, progress)
    label = read_label(slide.path) if slide.path else None
    return slide.read_despite_damage(slide.bounds, size), label
