"""Rows, columns and buttons as the dock uses them."""

from collections.abc import Callable

from qtpy.QtCore import Qt
from qtpy.QtWidgets import (
    QAbstractButton,
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLayout,
    QPushButton,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

# A layout, or a widget with its stretch if it has one. None is empty space.
Part = QWidget | QLayout | tuple[QWidget, int] | None


def row(*parts: Part) -> QBoxLayout:
    return _add_parts(QHBoxLayout(), parts)


def column(*parts: Part) -> QBoxLayout:
    return _add_parts(QVBoxLayout(), parts)


def _add_parts(layout: QBoxLayout, parts: tuple[Part, ...]) -> QBoxLayout:
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(4)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        elif isinstance(part, tuple):
            layout.addWidget(*part)
        else:
            layout.addWidget(part)
    return layout


def button(text: str, tip: str = "") -> QPushButton:
    made = QPushButton(text)
    made.setToolTip(tip)
    return made


def toggle(text: str, tip: str = "") -> QPushButton:
    made = button(text, tip)
    made.setCheckable(True)
    return made


def highlight(next_step: QPushButton, is_next: bool = True) -> None:
    """Colour the button as the obvious next step, or take that colour off."""
    style = "QPushButton:enabled { background: #1769c4; color: white; }" * is_next
    if style != next_step.styleSheet():
        next_step.setStyleSheet(style)


def on_click(pressed: QAbstractButton, action: Callable[[], object]) -> None:
    """Call `action` on each click, without the `checked` argument that Qt would pass."""
    pressed.clicked.connect(lambda *_: action())


def make_scrollable(layout: QLayout) -> QScrollArea:
    page, scroll = QWidget(), QScrollArea()
    page.setLayout(layout)
    scroll.setWidget(page)
    scroll.setWidgetResizable(True)
    scroll.setFrameShape(QFrame.Shape.NoFrame)
    scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    return scroll
