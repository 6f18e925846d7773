"""Takes the manual's pictures. Run it under `xvfb-run -s '-screen 0 1366x768x24'`."""

import os
import tempfile
from pathlib import Path

from PIL import Image
from qtpy.QtTest import QTest

from napari_wheresee.plugin import PLUGIN_NAME
from napari_wheresee.plugin.launch import go_and_score, new_window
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
state.edit(lambda editor: editor.undo())
state.show(None)
state.glide_to(state.session.slide.bounds, 1.4)
dock.score.slide.click()
take("screenshot-slide.jpg")
state.show_cells(True)
dock.cell_tools.deciding.forward.click()
take("screenshot-cells.jpg")
viewer.close()
