"""Takes the manual's pictures. Run it under `xvfb-run -s '-screen 0 1366x768x24'`."""

import os
import tempfile
from pathlib import Path

import shapely
from PIL import Image
from qtpy.QtTest import QTest

from napari_wheresee.cases.demo import IN_SITU, INVASIVE, synthetic_case
from napari_wheresee.geometry.regions import RegionClass, regions_from
from napari_wheresee.plugin import PLUGIN_NAME
from napari_wheresee.plugin.launch import go_and_score, new_window
from napari_wheresee.review.record import Controls
from napari_wheresee.review.reviewer import remember_reviewer
from napari_wheresee.slides.samples import DEMO_POINT

os.environ["WHERESEE_HOME"] = tempfile.mkdtemp()
remember_reviewer("Your name")
viewer, dock = new_window()
viewer.window.resize(1366, 740)
state = dock.state


def settle() -> None:
    while state.is_busy:
        QTest.qWait(50)
    QTest.qWait(1500)


def take(name: str) -> None:
    settle()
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
state.show_cells(False)
viewer.layers.clear()

state.folder_chosen.emit(synthetic_case())
for place, kind in ((INVASIVE, RegionClass.INVASIVE), (IN_SITU, RegionClass.IN_SITU)):
    (drawn,) = regions_from(shapely.Point(place[:2]).buffer(place[2]))
    editor = state.session.editor
    editor.set_regions([*editor.review.regions, drawn.classed(kind)])
state.refresh()
he = state.session.slide.path
for marker in ("ER", "PR", "Ki67", "HER2"):
    state.slide_wanted.emit(he.with_name(he.name.replace("_HE.", f"_{marker}.")))
    settle()
    dock.pages["Slide"].regions.accept.click()
    settle()
    state.edit(lambda editor: editor.set_controls(Controls.ADEQUATE))
    state.edit(lambda editor: editor.sign_off("Your name"))
state.beside_wanted.emit(he)
dock.pages["Case"].come_forward()
take("screenshot-case.jpg")
viewer.close()
