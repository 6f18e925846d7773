"""The buttons that open a slide, a folder or a model, and that export."""

from functools import partial

from napari.utils.notifications import show_info
from qtpy.QtWidgets import QMenu, QWidget

from napari_wheresee.captions.bags.config import CONFIG_FILE as CAPTION_CONFIG_FILE
from napari_wheresee.plugin import dialogs, keys
from napari_wheresee.plugin.chosen_model import ChosenModel
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.layouts import button, drop_down, on_click, row


class FileButtons(QWidget):
    def __init__(self, state: DockState) -> None:
        super().__init__()
        self._state = state
        self.slide = button("Slide…", "Open a slide.")
        self.folder = button("Folder…", "Open a folder of slides as a tray.")
        self.model = button("Model…", "Another scoring model, or a caption model of yours.")
        self.export = button("Export…", "A report, annotations, tables or layers.")
        self.keys = button("Keys", "A list of the keys.")
        self.exports, self.key_list = QMenu(self), QMenu(self)
        for title in dialogs.EXPORTS:
            self.exports.addAction(title, partial(self._ask_to_export, title))
        for key, meaning in keys.MEANINGS.items():
            self.key_list.addAction(f"{meaning}\t{key}")
        self.setLayout(row(self.slide, self.folder, self.model, self.export, self.keys))
        on_click(self.slide, self._ask_for_slide)
        on_click(self.folder, self._ask_for_folder)
        on_click(self.model, self._ask_for_model)
        on_click(self.export, partial(drop_down, self.exports, self.export))
        on_click(self.keys, partial(drop_down, self.key_list, self.keys))
        state.changed.connect(self._refresh)

    def _refresh(self) -> None:
        self.export.setEnabled(self._state.session is not None and not self._state.is_hidden)

    def _ask_for_slide(self) -> None:
        with self._state.acting():
            dialogs.ask_to_open(self, self._state.viewer)

    def _ask_for_folder(self) -> None:
        if folder := dialogs.ask_for_folder(self, "Folder of slides"):
            self._state.folder_chosen.emit(folder)

    def _ask_for_model(self) -> None:
        with self._state.acting():
            folder = dialogs.ask_for_folder(self, "Model folder")
            if folder and (folder / CAPTION_CONFIG_FILE).exists():
                self._state.caption_model_chosen.emit(folder)
            elif folder:
                self._state.use_model(ChosenModel(folder).for_its_marker(self._state.model.assay))

    def _ask_to_export(self, title: str) -> None:
        self._state.leaving.emit()
        if session := self._state.session:
            with self._state.acting():
                if written := dialogs.ask_to_export(self, session, title):
                    show_info(f"Wrote {' and '.join(each.name for each in written)}.")
