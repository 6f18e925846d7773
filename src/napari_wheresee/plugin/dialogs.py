"""The dock's file dialogs."""

from pathlib import Path
from typing import Any

from napari.utils.history import get_open_history, update_open_history
from qtpy.QtWidgets import QFileDialog, QInputDialog, QMessageBox, QWidget

from napari_wheresee import samples
from napari_wheresee.exchange import overlays, region_files
from napari_wheresee.exchange.export import FORMATS, export
from napari_wheresee.plugin.layers.slide_layers import add_slides, open_scenes
from napari_wheresee.plugin.manifest.overlay_files import write_layers
from napari_wheresee.plugin.session import SlideSession
from napari_wheresee.plugin.widgets.text import as_tooltip
from napari_wheresee.slides.scenes import scene_mark

ANONYMOUS, AS_SHOWN = "Anonymous report", "Overlays as they are on screen"
# The ending of each, by its title.
EXPORTS = {each.title: suffix for suffix, each in FORMATS.items()}
EXPORTS |= {ANONYMOUS: ".html", AS_SHOWN: overlays.SUFFIX}


def ask_to_open(parent: QWidget, viewer: Any) -> None:
    path, _ = QFileDialog.getOpenFileName(parent, "Open slide", get_open_history()[0])
    if path:
        update_open_history(path)
        add_slides(viewer, open_scenes(Path(path)))


def ask_for_folder(parent: QWidget, title: str, start: Path | None = None) -> Path | None:
    folder = QFileDialog.getExistingDirectory(parent, title, str(start or get_open_history()[0]))
    return Path(folder) if folder else None


def ask_for_regions(parent: QWidget, session: SlideSession | None) -> Path | None:
    kind = (
        f"QuPath, ASAP, ImageScope or NDP.view ({' '.join(f'*{s}' for s in region_files.SUFFIXES)})"
    )
    path, _ = QFileDialog.getOpenFileName(parent, "Import regions", str(_folder_of(session)), kind)
    return Path(path) if path else None


def ask_to_export(parent: QWidget, session: SlideSession, title: str) -> list[Path]:
    """`title` is one of `EXPORTS`."""
    slide, suffix = session.slide, EXPORTS[title]
    mark = scene_mark(slide.path) if slide.path else ""
    # Not the slide's bare stem, under which scanners and ImageScope keep files of their own.
    stem = "report" if title == ANONYMOUS else f"{Path(slide.name).stem}{mark}-wheresee"
    proposal = str(_folder_of(session) / f"{stem}{suffix}")
    chosen, _ = QFileDialog.getSaveFileName(parent, "Export", proposal, f"{title} (*{suffix})")
    if not chosen:
        return []
    path = Path(chosen)
    if not path.name.lower().endswith(tuple(FORMATS)):
        path = path.with_name(path.name + suffix)
        # The dialog asked about replacing another name than this.
        if path.exists() and not agrees(parent, f"{path.name} exists. Replace it?"):
            return []
    if title == AS_SHOWN and path.suffix.lower() == overlays.SUFFIX:
        write_layers(str(path), [layer.as_layer_data_tuple() for layer in session.overlays.layers])
        return [path]
    return export(path, session.findings, slide, anonymous=title == ANONYMOUS, confirmed=True)


def agrees(parent: QWidget, question: str) -> bool:
    answer = QMessageBox.question(parent, "WhereSee", as_tooltip(question))
    return answer == QMessageBox.StandardButton.Yes


def ask_for_name(parent: QWidget, question: str, proposal: str) -> str | None:
    name, is_given = QInputDialog.getText(parent, "WhereSee", question, text=proposal)
    return name.strip() if is_given else None


def ask_for_table(parent: QWidget, title: str, session: SlideSession | None) -> Path | None:
    kind = "Tables (*.xlsx *.csv *.tsv *.txt)"
    path, _ = QFileDialog.getOpenFileName(parent, title, str(_folder_of(session)), kind)
    return Path(path) if path else None


def ask_where_to_save_table(parent: QWidget, folder: Path) -> tuple[Path, bool] | None:
    """Also whether the dialog has asked about replacing that very file."""
    kinds, proposal = "Excel (*.xlsx);;CSV (*.csv)", str(folder / "study-wheresee.xlsx")
    chosen, kind = QFileDialog.getSaveFileName(parent, "Table of the study", proposal, kinds)
    if chosen.lower().endswith((".xlsx", ".csv")):
        return Path(chosen), True
    return (Path(chosen + (".csv" if "csv" in kind else ".xlsx")), False) if chosen else None


def ask_for_profile(parent: QWidget) -> Path | None:
    path, _ = QFileDialog.getOpenFileName(parent, "Profile", get_open_history()[0], "*.json")
    return Path(path) if path else None


def _folder_of(session: SlideSession | None) -> Path:
    path = session.slide.path if session else None
    return path.parent if path and not samples.is_sample(path) else Path.home()
