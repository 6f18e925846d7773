"""Menus that are made when they are asked for, and so are never out of date."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from qtpy.QtCore import QPoint, Qt
from qtpy.QtWidgets import QMenu, QPushButton, QWidget

from napari_wheresee.plugin.widgets.layouts import button, on_click


class Item(NamedTuple):
    text: str
    # What it does, or the items of its own menu. Without either it is greyed out.
    action: "Callable[[], object] | Iterable[Item | None] | None"
    key: str = ""
    is_ticked: bool | None = None


# None is a separating line.
Items = Iterable[Item | None]


def pop_up(parent: QWidget, items: Items, at: QPoint | None = None) -> None:
    """Show a menu at the point `at`, or else under the `parent`."""
    menu = _add_items(QMenu(parent), items)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    menu.popup(at or parent.mapToGlobal(parent.rect().bottomLeft()))


def menu_button(text: str, items: Callable[[], Items], tip: str = "") -> QPushButton:
    made = button(f"{text} ▾", tip)
    on_click(made, lambda: pop_up(made, items()))
    return made


def _add_items(menu: QMenu, items: Items) -> QMenu:
    for item in items:
        if item is None:
            menu.addSeparator()
            continue
        text = " ".join(item.text.split()).replace("&", "&&") + f"\t{item.key}" * bool(item.key)
        if isinstance(item.action, Iterable):
            menu.addMenu(_add_items(QMenu(text, menu), item.action))
        elif action := menu.addAction(text):
            action.setEnabled(item.action is not None)
            action.setCheckable(item.is_ticked is not None)
            action.setChecked(bool(item.is_ticked))
            action.triggered.connect(lambda _=False, act=item.action: act())
    return menu
