import os
import sys

import napari
import numpy as np
import pytest
from napari.utils.notifications import notification_manager
from qtpy.QtCore import QPoint, Qt

from napari_wheresee.plugin import PLUGIN_NAME
from napari_wheresee.plugin.launch import open_dock
from napari_wheresee.plugin.layers.coordinates import to_data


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

    @property
    def session(self):
        return self.dock.controller.desk.session

    @property
    def entry(self):
        return self.dock.controller.desk.entry

    def open(self, path):
        (self.layer,) = self.viewer.open(path, plugin=PLUGIN_NAME)
        return self.wait_for(self.layer)

    def wait_for(self, layer):
        self.layer = layer
        self.qtbot.waitUntil(lambda: bool(self.session and self.session.layer is layer))
        return layer

    def look_at(self, x, y):
        self.viewer.scene.camera.center = self.layer.data_to_world(to_data((x, y)))

    def click(self, widget, **where):
        self.qtbot.mouseClick(widget, Qt.MouseButton.LeftButton, **where)

    def press_score(self):
        self.click(self.dock.score_button)

    def answer(self):
        self.settle()
        return self.entry.shown

    def settle(self):
        parts = [getattr(self.dock.controller, name) for name in ("scoring", "run", "stepping")]
        self.qtbot.wait(1)
        self.qtbot.waitUntil(lambda: not any(part.busy for part in parts), timeout=60_000)

    def press(self, *keys, on=None):
        """On the canvas, unless told otherwise. Capitals are typed with Shift."""
        for key in keys:
            held = "Shift" if key.isupper() else "No"
            modifier = getattr(Qt.KeyboardModifier, f"{held}Modifier")
            self.qtbot.keyClick(on or self.canvas.native, key, modifier)
        self.settle()

    def on_canvas(self, x, y):
        world, camera = self.session.view.world_of(to_data((x, y))), self.viewer.scene.camera
        down, across = (np.array(world) - camera.center[-2:]) * camera.zoom
        return self.canvas.native.rect().center() + QPoint(round(across), round(down))

    def click_slide(self, x, y):
        self.dock.controller.desk.flight.stop()
        self.click(self.canvas.native, pos=self.on_canvas(x, y))
        self.settle()

    def drag(self, *points):
        native, left = self.canvas.native, Qt.MouseButton.LeftButton
        self.qtbot.mousePress(native, left, pos=self.on_canvas(*points[0]))
        for point in points[1:]:
            # The canvas drops moves that follow one another too closely.
            self.qtbot.wait(30)
            self.qtbot.mouseMove(native, self.on_canvas(*point))
        self.qtbot.wait(30)
        self.qtbot.mouseRelease(native, left, pos=self.on_canvas(*points[-1]))
        self.settle()

    def turn_to(self, page):
        bar = self.dock.tabs.tabBar()
        self.click(bar, pos=bar.tabRect(self.dock.tabs.indexOf(page)).center())

    def click_row(self, table, row):
        self.click(table.viewport(), pos=table.visualRect(table.rows.index(row, 0)).center())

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
