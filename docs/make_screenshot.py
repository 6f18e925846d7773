"""Takes the manual's pictures. Run it under `xvfb-run -s '-screen 0 1366x768x24'`."""

import os
import tempfile
from pathlib import Path

from PIL import Image
from qtpy.QtTest import QTest
from shapely import Point

from napari_wheresee.plugin import PLUGIN_NAME
from napari_wheresee.plugin.launch import go_and_score, new_window
from napari_wheresee.regions import regions_from
from napari_wheresee.review.reviewer import remember_reviewer
from napari_wheresee.samples import DEMO_POINT

os.environ["WHERESEE_HOME"] = tempfile.mkdtemp()
remember_reviewer("Your name")
viewer, dock = new_window()
viewer.window.resize(1366, 740)
state = dock.state


def take(name: str) -> None:
    while state.is_busy:
        QTest.qWait(50)
    QTest.qWait(1500)
    picture = Image.fromarray(viewer.window.screenshot(flash=False)).convert("RGB")
    picture.save(Path(__file__).with_name(name), quality=88, subsampling=0)


viewer.open_sample(PLUGIN_NAME, "synthetic")
QTest.qWait(1000)
go_and_score(dock, DEMO_POINT)
take("screenshot.jpg")
tumour = regions_from(Point(1900, 1950).buffer(1800), name="Tumour")
state.session.editor.set_regions([*tumour, *regions_from(Point(900, 2900).buffer(380), False)])
state.frame_slide()
dock.score.region.click()
take("screenshot-slide.jpg")
dock.tabs.setCurrentWidget(dock.pages["Cells"])
dock.pages["Cells"].deciding.forward.click()
take("screenshot-cells.jpg")
viewer.close()
