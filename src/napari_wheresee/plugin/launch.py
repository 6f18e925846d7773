"""Starting napari for `wheresee view` and `wheresee demo`."""

import sys
from collections.abc import Sequence
from pathlib import Path

import napari
from napari.utils.notifications import show_error
from qtpy.QtCore import QTimer

from napari_wheresee.errors import WhereSeeError
from napari_wheresee.plugin import DOCK_NAME, PLUGIN_NAME
from napari_wheresee.plugin.chosen_model import ChosenModel
from napari_wheresee.plugin.dock import Dock
from napari_wheresee.plugin.layers.slide_layers import add_slide
from napari_wheresee.samples import DEMO_POINT
from napari_wheresee.slides import open_slide
from napari_wheresee.slides.finding import slides_at


def view(paths: Sequence[Path], mpp: float | None, icc: bool, model: ChosenModel) -> bool:
    """Whether every slide could be opened."""
    viewer = napari.Viewer(title="WhereSee")
    dock = open_dock(viewer)
    dock.controller.use_model(model)
    dock.tray.mpp, dock.tray.icc = mpp, icc
    opened = 0
    for path in paths:
        try:
            if slides_at(path) != [path]:
                dock.controller.open_folder(path)
                opened += 1
                continue
            slide = open_slide(path, mpp, icc)
        except WhereSeeError as error:
            print(error, file=sys.stderr)
            show_error(str(error))
            continue
        # Slides share an origin, so only the first is shown; the dock switches between them.
        add_slide(viewer, slide, visible=not opened)
        opened += 1
    napari.run()
    return opened == len(paths)


def demo() -> None:
    viewer = napari.Viewer(title="WhereSee")
    dock = open_dock(viewer)
    viewer.open_sample(PLUGIN_NAME, "synthetic")
    # Once the window has its size.
    QTimer.singleShot(0, lambda: dock.controller.go_and_score(DEMO_POINT))
    napari.run()


def open_dock(viewer: napari.Viewer) -> Dock:
    dock: Dock = viewer.window.add_plugin_dock_widget(PLUGIN_NAME, DOCK_NAME)[1]
    return dock
