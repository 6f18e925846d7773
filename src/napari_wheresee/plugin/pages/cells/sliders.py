"""A slider for each of an assay's cut-offs."""

from functools import partial

from qtpy.QtCore import Qt, Signal
from qtpy.QtGui import QWheelEvent
from qtpy.QtWidgets import QGridLayout, QLabel, QSlider, QWidget

from napari_wheresee.assays.cut_offs import CutOffs
from napari_wheresee.plugin.widgets.text import SMALL_STYLE

_STEPS_IN_ONE = 100


class _Slider(QSlider):
    def wheelEvent(self, event: QWheelEvent | None) -> None:
        # Scrolling the page must not move a cut-off.
        if event:
            event.ignore()


class Sliders(QWidget):
    # The name of a cut-off, and its new value.
    moved = Signal(str, float)
    released = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.by_name: dict[str, QSlider] = {}
        self._values: dict[str, QLabel] = {}
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setVerticalSpacing(1)
        self.setStyleSheet(SMALL_STYLE)

    @property
    def is_held(self) -> bool:
        return any(slider.isSliderDown() for slider in self.by_name.values())

    def show_cut_offs(self, cut_offs: CutOffs) -> None:
        if self.by_name.keys() != type(cut_offs).model_fields.keys():
            self._rebuild(cut_offs)
        for name, value in cut_offs:
            slider = self.by_name[name]
            slider.blockSignals(True)
            slider.setValue(round(value * _STEPS_IN_ONE))
            slider.blockSignals(False)
            self._values[name].setText(f"{value:.2f}")

    def _rebuild(self, cut_offs: CutOffs) -> None:
        for outdated in self.findChildren(QWidget):
            outdated.hide()
            outdated.deleteLater()
        self.by_name, self._values = {}, {}
        for line, (name, field) in enumerate(type(cut_offs).model_fields.items()):
            slider = self.by_name[name] = _Slider(Qt.Orientation.Horizontal)
            slider.setRange(*(round(end * _STEPS_IN_ONE) for end in cut_offs.limits(name)))
            slider.setPageStep(5)
            slider.setAccessibleName(field.title)
            slider.valueChanged.connect(partial(self._moved, name))
            slider.sliderReleased.connect(self.released)
            self._values[name] = QLabel()
            for place, part in enumerate((QLabel(field.title), slider, self._values[name])):
                part.setToolTip(f"{field.description} The default is {field.default:g}.")
                self._grid.addWidget(part, line, place)

    def _moved(self, name: str, steps: int) -> None:
        self.moved.emit(name, steps / _STEPS_IN_ONE)
