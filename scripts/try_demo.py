"""Runs `wheresee demo` in napari until its tile is scored, for check-install."""

import sys

import napari
from qtpy import API_NAME
from qtpy.QtTest import QTest

from napari_wheresee.cli import app
from napari_wheresee.plugin.dock import Dock


def check_when_scored() -> None:
    window = napari.current_viewer().window
    page = window._qt_window.findChild(Dock).pages["Tile"]
    for _ in range(1200):
        QTest.qWait(100)
        if page.result.isVisible():
            break
    window.plugins_menu.aboutToShow.emit()
    entries = [action.text() for action in window.plugins_menu.actions()]
    found = page.headline.title.text(), [each for each in entries if "WhereSee" in each]
    print(API_NAME, *found)
    window.close()
    sys.exit(found != ("HER2 3+", ["Score tiles (WhereSee)"]))


napari.run = check_when_scored
app(["demo"])
