"""The current tile's caption and glimpses, and a person's decisions on it."""

from collections.abc import Callable

from qtpy.QtWidgets import QLineEdit

from napari_wheresee.captions.phrases import Phrase
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.plugin.pages.tile.caption_view import CaptionView
from napari_wheresee.plugin.pages.tile.strip import GlimpseStrip
from napari_wheresee.plugin.state import DockState
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.entry import Entry
from napari_wheresee.scoring.results.decided import TileResult
from napari_wheresee.scoring.tile.field import as_seen


class TileReview:
    def __init__(
        self, state: DockState, caption: CaptionView, strip: GlimpseStrip, reason: QLineEdit
    ) -> None:
        self._state, self._caption, self._strip, self._reason = state, caption, strip, reason
        # What the strip and the caption hold, so that they are not rebuilt under the pointer.
        self._pictured: TileResult | None = None
        self._captioned: tuple[TileResult, str | None, str] | None = None
        state.leaving.connect(self.finish_typing)
        caption.pointed.connect(self._light)
        caption.edited.connect(self._keep_caption)
        reason.editingFinished.connect(self._keep_reason)

    def finish_typing(self) -> None:
        self._caption.finish_editing()
        self._keep_reason()
        if (field := self._reason).isModified():
            self._state.show_problem(
                f"The tile was not decided, so this reason was not kept: {field.text()}"
            )
            field.setText("")
        self._light(None)

    def type_reason(self) -> None:
        """Focus the field for a reason. On an undecided tile, the reason waits for a decision."""
        if self._state.entry is None:
            self._state.show_problem("Click a tile first, to give a reason for it.")
            return
        self._reason.show()
        self._reason.setFocus()

    def in_sight(self, action: Callable[[], object]) -> None:
        """Run a key's `action` if the tile is in sight, and otherwise only go to the tile."""
        state = self._state
        if not (state.session and (entry := state.entry)):
            state.show_problem("Click a tile first, or press N for the most doubtful.")
        elif state.camera.is_gliding or state.session.view.shows(_middle_of(entry).corners):
            action()
        else:
            state.fly_to(entry.box)
            state.show_problem(
                f"Tile {entry.number} was out of sight, so nothing was changed. Here it is."
            )

    def accept(self) -> None:
        self._change(Editor.accept)

    def exclude(self) -> None:
        """Exclude the tile, or take it back in if it is excluded."""
        excluded = (entry := self._state.entry) and entry.is_excluded
        self._change(Editor.take_back_in if excluded else Editor.exclude)

    def delete(self) -> None:
        self._change(Editor.delete_spot)

    def mark_control(self) -> None:
        self._change(_mark_its_piece)

    def give_grade(self, grade: int) -> None:
        if (entry := self._state.entry) and grade < len(classes := entry.basis.scores):
            self._change(lambda editor, entry: editor.give_score(entry, classes[grade]))

    def _change(self, action: Callable[[Editor, Entry], object]) -> None:
        self._keep_reason()
        if (session := self._state.session) and (entry := self._state.entry):
            with self._state.acting():
                action(session.editor, entry)
            self._keep_reason()

    def _keep_reason(self) -> None:
        field, entry = self._reason, self._state.entry
        if field.isModified() and not (field.text().strip() and entry and not entry.decision):
            text = field.text()
            field.setModified(False)
            self._change(lambda editor, entry: editor.give_reason(entry, text))

    def _keep_caption(self, text: str | None) -> None:
        # If the edit is refused, the view must go back to what is stored.
        self._captioned = None
        self._change(lambda editor, entry: editor.edit_caption(entry, text))

    def _light(self, phrase: Phrase | None) -> None:
        if self._state.session and self._pictured:
            lit = phrase.attended if phrase else ()
            self._strip.light(lit)
            self._state.session.evidence.light(self._pictured.glimpses, lit)

    def refresh(self) -> None:
        session, entry, field = self._state.session, self._state.entry, self._reason
        if session is None or entry is None:
            self._pictured = self._captioned = None
            return
        tile, decision = entry.shown, entry.decision
        if tile is not self._pictured:
            self._pictured = tile
            part, model = session.findings.tiles.part_of(entry), entry.basis.model
            crops = [as_seen(session.slide, e.boxes, part, model.agent) for e in tile.glimpses]
            self._strip.show_glimpses(crops, model)
        self._strip.mark_step(session.step)
        whose = f"For its own {tile.score or 'reading'}, the machine wrote:" * (not entry.caption)
        if (tile, entry.edited_caption, whose) != self._captioned:
            self._captioned = tile, entry.edited_caption, whose
            self._caption.show_caption(tile.caption, tile.phrases, entry.edited_caption, whose)
        field.setReadOnly(bool(session.editor.obstacle))
        is_wanted = entry.is_changed or (decision and decision.reason)
        field.setVisible(bool((decision and is_wanted) or field.hasFocus() or field.isModified()))
        if not field.isModified():
            field.setText(decision.reason if decision else "")


def _middle_of(entry: Entry) -> Box:
    """Return the tile without its rim, since a sliver at the screen's edge is not in sight."""
    box = entry.box
    return Box.around(*box.centre, 0.9 * box.width, 0.9 * box.height)


def _mark_its_piece(editor: Editor, entry: Entry) -> None:
    editor.mark_control(lambda piece: any(tile.id == entry.id for tile in piece.tiles))
