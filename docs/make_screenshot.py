"""Takes the README's picture. Run it under `xvfb-run -s '-screen 0 1366x768x24'`."""

from pathlib import Path

import napari
from PIL import Image
from qtpy.QtTest import QTest

from napari_wheresee.plugin import PLUGIN_NAME
from napari_wheresee.plugin.launch import open_dock
from napari_wheresee.samples import DEMO_POINT

viewer = napari.Viewer(title="WhereSee")
viewer.window.resize(1366, 740)
controller = open_dock(viewer).controller
viewer.open_sample(PLUGIN_NAME, "synthetic")
QTest.qWait(1000)
controller.go_and_score(DEMO_POINT)
while controller.busy:
    QTest.qWait(50)
QTest.qWait(1000)
picture = Image.fromarray(viewer.window.screenshot(flash=False)).convert("RGB")
picture.save(Path(__file__).with_name("screenshot.jpg"), quality=88, subsampling=0)
viewer.close()
