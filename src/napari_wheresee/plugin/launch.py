"""Starting napari for `wheresee view` and `wheresee demo`."""

import sys
from collections.abc import Sequence
from pathlib import Path

import napari
from napari.utils.notifications import show_error
from qtpy.QtCore import QTimer

from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.models.chosen import ChosenModel
from napari_wheresee.plugin import DOCK_NAME, PLUGIN_NAME
from napari_wheresee.plugin.dock import Dock
from napari_wheresee.plugin.layers.slide_layers import add_slides, open_scenes
from napari_wheresee.plugin.napari_private import fold_layer_panels
from napari_wheresee.plugin.state import TILE_MARGIN
from napari_wheresee.review.reviewer import SHARED, Reader
from napari_wheresee.scoring.decision.corrections import Corrections
from napari_wheresee.scoring.tile.field import tile_around
from napari_wheresee.slides.finding import slide_files_at
from napari_wheresee.slides.samples import DEMO_POINT


def view(
    paths: Sequence[Path],
    mpp: float | None,
    icc: bool,
    model: ChosenModel,
    usual: Corrections,
    reader: Reader = SHARED,
) -> bool:
    """Run napari on slides or folders, and return whether every one could be opened."""
    viewer, dock = new_window()
    state = dock.state
    state.use_model(model)
    state.use_reader(reader)
    state.tray_mpp, state.tray_icc, state.usual = mpp, icc, usual
    opened = 0
    for path in paths:
        try:
            if slide_files_at(path) != [path]:
                state.folder_chosen.emit(path)
                opened += 1
                continue
            slides = open_scenes(path, mpp, icc)
        except WhereSeeError as error:
            print(error, file=sys.stderr)
            show_error(str(error))
            continue
        # Slides share an origin, so only the first is shown; the dock switches between them.
        add_slides(viewer, slides, visible=not opened)
        opened += 1
    napari.run()
    return opened == len(paths)


def demo() -> None:
    viewer, dock = new_window()
    viewer.open_sample(PLUGIN_NAME, "synthetic")
    # Once the window has its size.
    QTimer.singleShot(0, lambda: go_and_score(dock, DEMO_POINT))
    napari.run()


def go_and_score(dock: Dock, point: tuple[float, float]) -> None:
    state = dock.state
    if state.current_tile() and (session := state.session):
        tile = tile_around(*point, session.slide.pixel_size, state.model.config.agent)
        state.camera.jump(*session.view.framing(tile.corners, TILE_MARGIN))
        dock.score.tile.click()


def new_window() -> tuple[napari.Viewer, Dock]:
    """Open a viewer with the dock, and hide napari's own panels to give the slide their room."""
    viewer = napari.Viewer(title="WhereSee")
    fold_layer_panels(viewer)
    return viewer, open_dock(viewer)


def open_dock(viewer: napari.Viewer) -> Dock:
    dock: Dock = viewer.window.add_plugin_dock_widget(PLUGIN_NAME, DOCK_NAME)[1]
    return dock
