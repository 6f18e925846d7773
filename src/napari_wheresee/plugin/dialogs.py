"""The dock's file dialogs."""

from pathlib import Path
from typing import Any

from napari.utils.history import get_open_history, update_open_history
from qtpy.QtWidgets import QFileDialog, QWidget

from napari_wheresee.exchange.overlays import SUFFIX
from napari_wheresee.plugin.overlay_files import write_layers
from napari_wheresee.plugin.session import SlideSession
from napari_wheresee.plugin.slide_layers import add_slide
from napari_wheresee.slides import open_slide


def ask_to_open(parent: QWidget, viewer: Any) -> None:
    path, _ = QFileDialog.getOpenFileName(parent, "Open slide", get_open_history()[0])
    if path:
        update_open_history(path)
        add_slide(viewer, open_slide(path))


def ask_for_model(parent: QWidget) -> Path | None:
    folder = QFileDialog.getExistingDirectory(parent, "Model folder", get_open_history()[0])
    return Path(folder) if folder else None


def ask_to_save(parent: QWidget, session: SlideSession) -> None:
    slide = session.slide
    proposal = str(slide.path.with_suffix(SUFFIX)) if slide.path else slide.name + SUFFIX
    kind = f"WhereSee overlays (*{SUFFIX})"
    path, _ = QFileDialog.getSaveFileName(parent, "Save overlays", proposal, kind)
    if path:
        write_layers(path, [layer.as_layer_data_tuple() for layer in session.overlays.layers])
