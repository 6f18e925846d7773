import os
import sys

import napari
import numpy as np
import pytest
from napari.utils.notifications import notification_manager
from qtpy.QtCore import Qt

from napari_wheresee.plugin import PLUGIN_NAME
from napari_wheresee.plugin.coordinates import to_data
from napari_wheresee.plugin.launch import open_dock


@pytest.fixture
def viewer(request, monkeypatch):
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        pytest.skip("GUI tests need a display; scripts/test starts Xvfb")
    qtbot = request.getfixturevalue("qtbot")
    monkeypatch.setattr(notification_manager, "records", [])
    viewer = napari.Viewer()
    viewer.window.resize(1366, 740)
    with qtbot.waitExposed(viewer.window._qt_window):
        pass
    yield viewer
    viewer.close()


class User:
    """Does what a person at the dock would, with real clicks."""

    def __init__(self, viewer, qtbot):
        self.viewer, self.qtbot = viewer, qtbot
        self.dock = open_dock(viewer)
        self.canvas = viewer.window._qt_viewer.canvas

    def open(self, path):
        (self.layer,) = self.viewer.open(path, plugin=PLUGIN_NAME)
        return self.wait_for(self.layer)

    def wait_for(self, layer):
        self.layer, controller = layer, self.dock.controller
        self.qtbot.waitUntil(lambda: bool(controller.session and controller.session.layer is layer))
        return layer

    def look_at(self, x, y):
        self.viewer.scene.camera.center = self.layer.data_to_world(to_data((x, y)))

    def click(self, widget, **where):
        self.qtbot.mouseClick(widget, Qt.MouseButton.LeftButton, **where)

    def press_score(self):
        self.click(self.dock.score_button.native)

    def answer(self):
        self.qtbot.waitUntil(lambda: not self.dock.controller.busy, timeout=60_000)
        return self.dock.controller.shown.result

    def score(self, x, y):
        self.look_at(x, y)
        self.press_score()
        return self.answer()

    def type_mpp(self, text):
        self.dock.mpp.native.clear()
        self.qtbot.keyClicks(self.dock.mpp.native, text)
        self.qtbot.keyClick(self.dock.mpp.native, Qt.Key.Key_Return)

    def boxes(self, name):
        """A shapes layer's rectangles, as slide pixels, by way of world coordinates."""
        shapes = self.viewer.layers[name]
        on_slide = [
            np.array([self.layer.world_to_data(shapes.data_to_world(v)) for v in shape]) + 0.5
            for shape in shapes.data
        ]
        return [
            tuple(np.rint([*each.min(0)[::-1], *np.ptp(each, axis=0)[::-1]]).astype(int).tolist())
            for each in on_slide
        ]


@pytest.fixture
def user(viewer, qtbot):
    return User(viewer, qtbot)


@pytest.fixture
def messages():
    return lambda: [each.message for each in notification_manager.records]
