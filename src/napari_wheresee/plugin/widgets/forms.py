"""A form of magicgui widgets, made from the fields of the model that it edits."""

import dataclasses
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from magicgui.widgets import create_widget
from qtpy.QtCore import QEvent, QObject, Signal
from qtpy.QtGui import QKeyEvent
from qtpy.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFormLayout,
    QLineEdit,
    QSizePolicy,
    QSlider,
    QWidget,
)

from napari_wheresee.plugin.widgets.layouts import column, row


def form_field(label: str, tip: str = "", **options: Any) -> Any:
    return dataclasses.field(metadata={"label": label, "tooltip": tip, **options})


def choice(label: str, tip: str = "") -> Any:
    """Return a field whose choices are given later, by `Form.offer`."""
    return form_field(label, tip, widget_type="ComboBox", annotation=str)


def _options_of(model: Any) -> dict[str, dict[str, Any]]:
    if dataclasses.is_dataclass(model):
        return {
            each.name: {"annotation": each.type, "label": each.name.capitalize(), **each.metadata}
            for each in dataclasses.fields(model)
        }
    return {
        name: {"annotation": float, "widget_type": "FloatSlider", "step": 0.01}
        | {"label": each["title"], "min": each["minimum"], "max": each["maximum"]}
        | {"tooltip": f"{each['description']} The default is {each['default']:g}."}
        for name, each in model.model_json_schema()["properties"].items()
    }


class Form(QWidget):
    """A form for `model`: a dataclass, or a pydantic model of bounded numbers. If `rows` of field
    names and other widgets lay it out, its labels are shown inside the empty text fields."""

    # A person has changed the field of this name, or has pressed Enter in it.
    changed, entered = Signal(str), Signal(str)

    def __init__(self, model: Any, *rows: Sequence[str | QWidget]) -> None:
        super().__init__()
        self.model, self._offered = model, dict[str, Mapping[str, Any]]()
        self.fields: dict[str, Any] = {
            name: create_widget(annotation=options.pop("annotation"), name=name, options=options)
            for name, options in _options_of(model).items()
        }
        self._texts = {
            k: e.native for k, e in self.fields.items() if isinstance(e.native, QLineEdit)
        }
        for name, field in self.fields.items():
            self._connect(name, field)
        if rows:
            for name, text in self._texts.items():
                text.setPlaceholderText(self.fields[name].label)
            parts = ([self[e] if isinstance(e, str) else e for e in line] for line in rows)
            self.setLayout(column(*(row(*line) for line in parts)))
        else:
            grid = QFormLayout(self)
            grid.setContentsMargins(0, 0, 0, 0)
            grid.setVerticalSpacing(2)
            grid.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
            for each in self.fields.values():
                grid.addRow("" if isinstance(each.native, QCheckBox) else each.label, each.native)

    def __getitem__(self, name: str) -> Any:
        """Return the field's Qt widget."""
        return self.fields[name].native

    def _connect(self, name: str, field: Any) -> None:
        native, changed = field.native, partial(self._announce, name)
        if isinstance(native, QLineEdit):
            native.editingFinished.connect(partial(self._finish, name))
            native.returnPressed.connect(partial(self.entered.emit, name))
        elif isinstance(native, QComboBox):
            native.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            native.activated.connect(changed)
        else:
            field.changed.connect(changed)
        for each in (native, *native.findChildren(QSlider)):
            each.installEventFilter(self)

    def _announce(self, name: str, _value: object = None) -> None:
        self.changed.emit(name)

    def _finish(self, name: str) -> None:
        if self._texts[name].isModified():
            self._texts[name].setModified(False)
            self.changed.emit(name)

    def finish_typing(self) -> None:
        for name in self._texts:
            self._finish(name)

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        # Scrolling must change no result, and in a list a letter is one of the review's keys.
        is_letter = isinstance(event, QKeyEvent) and event.text().isalpha()
        if event and (
            event.type() == QEvent.Type.Wheel or (is_letter and isinstance(watched, QComboBox))
        ):
            event.ignore()
            return True
        return False

    def offer(self, name: str, choices: Mapping[str, Any]) -> None:
        if [*choices] != [*self._offered.get(name, ())]:
            self.fields[name].choices = ()
            self.fields[name].choices = [*choices]
        self._offered[name] = choices

    def show_values(self, **values: Any) -> None:
        """Put the values in their fields, except where a person is still typing."""
        for name, value in values.items():
            field = self.fields[name]
            if name in self._offered:
                labels = (label for label, each in self._offered[name].items() if each == value)
                field.native.setCurrentText(next(labels, ""))
            elif not (name in self._texts and field.native.isModified()) and field.value != value:
                with field.changed.blocked():
                    field.value = value

    def show_only(self, **is_shown: object) -> None:
        for name, shown in is_shown.items():
            grid = self.layout()
            label = grid.labelForField(self[name]) if isinstance(grid, QFormLayout) else None
            for each in filter(None, (self[name], label)):
                each.setVisible(bool(shown))

    def value_of(self, name: str) -> Any:
        value = self.fields[name].value
        return self._offered[name].get(value) if name in self._offered else value

    @property
    def value(self) -> Any:
        return self.model(**{name: self.value_of(name) for name in self.fields})
