"""The dock's one menu: files, undo, the pages that are seldom needed, and the keys."""

from collections.abc import Iterator, Sequence
from functools import partial

from qtpy.QtWidgets import QWidget

from napari_wheresee.captions.bags.config import CONFIG_FILE as CAPTION_CONFIG_FILE
from napari_wheresee.models.chosen import ChosenModel
from napari_wheresee.plugin import dialogs, keys
from napari_wheresee.plugin.other_slides import other_slides
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.menus import Item, menu_button


class Menu:
    """The Menu button and its items. `more` are those that other parts of the dock add."""

    def __init__(self, state: DockState, parent: QWidget, more: Sequence[Item]) -> None:
        self._state, self._parent, self._more = state, parent, more
        self.button = menu_button("Menu", self._items)

    def keys(self) -> keys.Actions:
        return {
            keys.UNDO: partial(self._undo_or_redo, True),
            keys.REDO: partial(self._undo_or_redo, False),
            keys.HIDE: self._toggle_overlays,
        }

    def _items(self) -> Iterator[Item | None]:
        state, session = self._state, self._state.session
        history = session.editor.history if session else None
        commands = (history.to_undo, history.to_redo) if history else (None, None)
        for word, key, command in zip(("Undo", "Redo"), self.keys(), commands, strict=False):
            yield Item(
                f"{word}: {command.name}" if command else word,
                self.keys()[key] if command else None,
                key,
            )
        yield from (None, Item("Open a slide…", self.ask_for_slide))
        yield Item("Open a folder…", self.ask_for_folder)
        others = other_slides(state, self._parent, state.beside_wanted.emit)
        yield Item("Show beside", others if session else None)
        yield Item("Export…", state.export_wanted.emit if session and not state.is_hidden else None)
        yield from (None, *self._more, None, Item("Use another model…", self._ask_for_model))
        yield Item("Keys", [Item(meaning, bool, key) for key, meaning in keys.MEANINGS.items()])

    def ask_for_slide(self) -> None:
        with self._state.acting():
            dialogs.ask_to_open(self._parent, self._state.viewer)

    def ask_for_folder(self) -> None:
        if folder := dialogs.ask_for_folder(self._parent, "Folder of slides"):
            self._state.folder_chosen.emit(folder)

    def _ask_for_model(self) -> None:
        with self._state.acting():
            folder = dialogs.ask_for_folder(self._parent, "Model folder")
            if folder and (folder / CAPTION_CONFIG_FILE).exists():
                self._state.caption_model_chosen.emit(folder)
            elif folder:
                self._state.use_model(ChosenModel(folder).for_its_marker(self._state.model.assay))

    def _toggle_overlays(self) -> None:
        if session := self._state.session:
            session.overlays.hide(is_hidden := not session.overlays.hidden)
            self._state.show_news(f"Overlays are hidden; {keys.HIDE} shows them." * is_hidden)
            self._state.refresh()

    def _undo_or_redo(self, back: bool) -> None:
        state = self._state
        if (session := state.session) is None:
            return
        state.leaving.emit()
        editor = session.editor
        with state.acting():
            coming = editor.history.to_undo if back else editor.history.to_redo
            if coming and coming.owns_map:
                state.scoring_must_stop.emit()
            command = editor.undo() if back else editor.redo()
            session.show(session.shown)
            if (tile := command.tile) and tile != session.shown and session.findings.entry_of(tile):
                state.show(tile, fly=True)
            state.show_news(f"{'Undone' if back else 'Redone'}: {command.name}.")
