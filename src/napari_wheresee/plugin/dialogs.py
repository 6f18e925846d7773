"""The dock's file dialogs."""

from pathlib import Path
from typing import Any

from napari.utils.history import get_open_history, update_open_history
from qtpy.QtWidgets import QFileDialog, QWidget

from napari_wheresee import samples
from napari_wheresee.errors import WhereSeeError
from napari_wheresee.exchange import overlays, region_files
from napari_wheresee.exchange.export import FORMATS, export
from napari_wheresee.plugin.layers.slide_layers import add_slide
from napari_wheresee.plugin.manifest.overlay_files import write_layers
from napari_wheresee.plugin.session import SlideSession
from napari_wheresee.slides import open_slide

ANONYMOUS = "Report without the file name (*.html)"
AS_SHOWN = f"Overlays as they are on screen (*{overlays.SUFFIX})"

_EXPORTS = {f"{each.title} (*{suffix})": suffix for suffix, each in FORMATS.items()}
_EXPORTS |= {ANONYMOUS: ".html", AS_SHOWN: overlays.SUFFIX}


def ask_to_open(parent: QWidget, viewer: Any) -> None:
    path, _ = QFileDialog.getOpenFileName(parent, "Open slide", get_open_history()[0])
    if path:
        update_open_history(path)
        add_slide(viewer, open_slide(path))


def ask_for_folder(parent: QWidget, title: str, start: Path | None = None) -> Path | None:
    folder = QFileDialog.getExistingDirectory(parent, title, str(start or get_open_history()[0]))
    return Path(folder) if folder else None


def ask_for_regions(parent: QWidget, session: SlideSession | None) -> Path | None:
    kind = f"QuPath, ASAP or ImageScope ({' '.join(f'*{s}' for s in region_files.SUFFIXES)})"
    path, _ = QFileDialog.getOpenFileName(parent, "Import regions", str(_folder_of(session)), kind)
    return Path(path) if path else None


def ask_to_export(parent: QWidget, session: SlideSession) -> list[Path]:
    slide = session.slide
    # Not the slide's bare stem, under which scanners and ImageScope keep files of their own.
    proposal = str(_folder_of(session) / f"{Path(slide.name).stem}-wheresee")
    chosen, kind = QFileDialog.getSaveFileName(parent, "Export", proposal, ";;".join(_EXPORTS))
    if not chosen:
        return []
    path = Path(chosen)
    if path.suffix.lower() not in FORMATS:
        path = path.with_name(path.name + _EXPORTS.get(kind, ".html"))
        # The dialog asked about replacing another name than this.
        if path.exists():
            raise WhereSeeError(f"{path} exists; choose it by its full name to replace it.")
    if kind == AS_SHOWN and path.suffix.lower() == overlays.SUFFIX:
        write_layers(str(path), [layer.as_layer_data_tuple() for layer in session.overlays.layers])
        return [path]
    return export(path, session.findings, slide, anonymous=kind == ANONYMOUS, confirmed=True)


def _folder_of(session: SlideSession | None) -> Path:
    path = session.slide.path if session else None
    return path.parent if path and not samples.is_sample(path) else Path.home()
