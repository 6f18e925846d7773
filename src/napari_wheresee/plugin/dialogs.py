"""The dock's file dialogs."""

from pathlib import Path
from typing import Any

from napari.utils.history import get_open_history, update_open_history
from qtpy.QtWidgets import QFileDialog, QInputDialog, QMessageBox, QWidget

from napari_wheresee.cases.case_files import TITLES
from napari_wheresee.exporting.export import FORMATS
from napari_wheresee.importing import region_files
from napari_wheresee.plugin.layers.slide_layers import add_slides, open_scenes
from napari_wheresee.plugin.session import SlideSession
from napari_wheresee.plugin.widgets.text import as_tooltip
from napari_wheresee.slides import samples


def ask_to_open(parent: QWidget, viewer: Any) -> None:
    if path := ask_for_file(parent, "Open slide"):
        update_open_history(str(path))
        add_slides(viewer, open_scenes(path))


def ask_for_file(
    parent: QWidget, title: str, kind: str = "", start: Path | None = None
) -> Path | None:
    path, _ = QFileDialog.getOpenFileName(parent, title, str(start or get_open_history()[0]), kind)
    return Path(path) if path else None


def ask_for_folder(parent: QWidget, title: str, start: Path | None = None) -> Path | None:
    folder = QFileDialog.getExistingDirectory(parent, title, str(start or get_open_history()[0]))
    return Path(folder) if folder else None


def ask_for_regions(parent: QWidget, session: SlideSession | None) -> Path | None:
    endings = " ".join(f"*{each}" for each in region_files.SUFFIXES)
    kind = f"QuPath, ASAP, ImageScope or NDP.view ({endings})"
    return ask_for_file(parent, "Import regions", kind, _folder_of(session))


def ask_where_to_export(
    parent: QWidget, session: SlideSession, name: str, title: str, suffix: str
) -> Path | None:
    proposal = str(_folder_of(session) / name)
    chosen, _ = QFileDialog.getSaveFileName(parent, "Export", proposal, f"{title} (*{suffix})")
    if not chosen:
        return None
    path = Path(chosen)
    # A case's page that is named like a slide's is still the case's.
    if not path.name.lower().endswith(suffix if suffix in TITLES else (*FORMATS, *TITLES)):
        path = path.with_name(path.name.removesuffix(".html") + suffix)
        # The dialog asked about replacing another name than this.
        if path.exists() and not ask_to_confirm(parent, f"{path.name} exists. Replace it?"):
            return None
    return path


def ask_to_confirm(parent: QWidget, question: str) -> bool:
    answer = QMessageBox.question(parent, "WhereSee", as_tooltip(question))
    return answer == QMessageBox.StandardButton.Yes


def ask_for_name(parent: QWidget, question: str, proposal: str) -> str | None:
    name, is_given = QInputDialog.getText(parent, "WhereSee", question, text=proposal)
    return name.strip() if is_given else None


def ask_for_table(parent: QWidget, title: str, session: SlideSession | None) -> Path | None:
    return ask_for_file(parent, title, "Tables (*.xlsx *.csv *.tsv *.txt)", _folder_of(session))


def ask_where_to_save_table(parent: QWidget, folder: Path) -> tuple[Path, bool] | None:
    """Return the chosen file, and whether the dialog has asked about replacing that very file."""
    kinds, proposal = "Excel (*.xlsx);;CSV (*.csv)", str(folder / "study-wheresee.xlsx")
    chosen, kind = QFileDialog.getSaveFileName(parent, "Table of the study", proposal, kinds)
    if chosen.lower().endswith((".xlsx", ".csv")):
        return Path(chosen), True
    return (Path(chosen + (".csv" if "csv" in kind else ".xlsx")), False) if chosen else None


def _folder_of(session: SlideSession | None) -> Path:
    path = session.slide.path if session else None
    return path.parent if path and not samples.is_sample(path) else Path.home()
