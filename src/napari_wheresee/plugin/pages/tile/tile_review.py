"""Showing the current tile, and a person's decisions on it."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from napari_wheresee.captions.phrases import Phrase
from napari_wheresee.errors import WhereSeeError
from napari_wheresee.geometry import Box
from napari_wheresee.plugin.pages.tile.result_panel import ResultPanel
from napari_wheresee.plugin.scoring.outdated import why_tile_is_outdated
from napari_wheresee.plugin.session import SlideSession
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.layouts import on_click
from napari_wheresee.regions import covered
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.entry import Entry
from napari_wheresee.review.findings import Findings
from napari_wheresee.scoring.results.decided import TileResult
from napari_wheresee.scoring.tile.field import read_crops
from napari_wheresee.slides.source import GLASS, RGB


class TileReview:
    def __init__(self, state: DockState, panel: ResultPanel) -> None:
        self._state, self._panel = state, panel
        # What the strip and the caption hold, so that they are not rebuilt under the pointer.
        self._pictured: TileResult | None = None
        self._captioned: tuple[TileResult, str | None] | None = None
        state.changed.connect(self._refresh)
        state.leaving.connect(self.finish_typing)
        panel.chances.chosen.connect(self.give_grade)
        panel.caption.pointed.connect(self._light)
        panel.caption.edited.connect(self._caption_edited)
        panel.reason.editingFinished.connect(self._keep_reason)
        panel.reason.returnPressed.connect(panel.next.setFocus)
        on_click(panel.accept, self.accept)
        on_click(panel.exclude, self.exclude)
        on_click(panel.control, lambda: self._change(_mark_its_piece))
        panel.count.shares.picked.connect(state.show_only)
        on_click(panel.delete, lambda: self._change(Editor.delete_spot))
        on_click(panel.next, state.show_next_doubtful)

    def finish_typing(self) -> None:
        self._panel.caption.finish_editing()
        self._keep_reason()
        if (field := self._panel.reason).isModified():
            self._state.say(
                f"The tile was not decided, so this reason was not kept: {field.text()}"
            )
            field.setText("")
        self._light(None)

    def type_reason(self) -> None:
        """On a tile that has no decision yet, it waits for one."""
        if self._state.entry is None:
            self._state.say("Click a tile first, to give a reason for it.")
            return
        self._panel.reason.show()
        self._panel.reason.setFocus()

    def in_sight(self, action: Callable[[], object]) -> None:
        """For a key, which can be pressed while the eye is on other tissue."""
        state = self._state
        if not (state.session and (entry := state.entry)):
            state.say("Click a tile first, or press N for the most doubtful.")
        elif state.camera.is_gliding or state.session.view.shows(_middle_of(entry).corners):
            action()
        else:
            state.fly_to(entry.box)
            state.say(f"Tile {entry.number} was out of sight, so nothing was changed. Here it is.")

    def accept(self) -> None:
        self._change(Editor.accept)

    def exclude(self) -> None:
        """Or takes it back in."""
        excluded = (entry := self._state.entry) and entry.is_excluded
        self._change(Editor.take_back_in if excluded else Editor.exclude)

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
        field, entry = self._panel.reason, self._state.entry
        if field.isModified() and not (field.text().strip() and entry and not entry.decision):
            text = field.text()
            field.setModified(False)
            self._change(lambda editor, entry: editor.give_reason(entry, text))

    def _caption_edited(self, text: str | None) -> None:
        # If the edit is refused, the view must go back to what is stored.
        self._captioned = None
        self._change(lambda editor, entry: editor.edit_caption(entry, text))

    def _light(self, phrase: Phrase | None) -> None:
        if self._state.session and self._pictured:
            lit = phrase.attended if phrase else ()
            self._panel.strip.light(lit)
            self._state.session.evidence.light(self._pictured.glimpses, lit)

    def _refresh(self) -> None:
        session, entry, panel = self._state.session, self._state.entry, self._panel
        if session is None or entry is None:
            self._pictured = self._captioned = None
            panel.hide()
            panel.deciding.hide()
            return
        tile, model = entry.shown, entry.basis.model
        if tile is not self._pictured:
            self._pictured = tile
            panel.strip.show_glimpses(tile, _crops(session, entry), model)
        if (tile, entry.edited_caption) != self._captioned:
            self._captioned = tile, entry.edited_caption
            words, editable = tile.caption or tile.reason, bool(tile.caption)
            panel.caption.show_caption(words, tile.phrases, entry.edited_caption, editable)
        notes = (why_tile_is_outdated(self._state, entry), _how_it_counts(entry, session.findings))
        note, can_decide = " ".join(filter(None, notes)), not session.editor.obstacle
        can_decide &= bool(entry.number)
        panel.show_entry(entry, session.step, note, can_decide, session.cells.only)


def _middle_of(entry: Entry) -> Box:
    """A sliver at the edge of the screen is not in sight."""
    box = entry.box
    return Box.around(*box.centre, 0.9 * box.width, 0.9 * box.height)


def _mark_its_piece(editor: Editor, entry: Entry) -> None:
    editor.mark_control(lambda piece: any(tile.id == entry.id for tile in piece.tiles))


def _how_it_counts(entry: Entry, findings: Findings) -> str | None:
    if entry.number and findings.review.score_map and not entry.on_grid:
        if any(each is entry.decision and fate.counts for each, fate in findings.fates):
            return "This tile was scored by itself. Your decision applies to the map under it."
        return (
            "This tile was scored by itself, so a score for it does not count for the slide. "
            "Delete it, and click the map's tile there."
        )
    if entry.is_rescored and findings.review.corrections and entry.machine.cells:
        return "Your score for this tile outranks the corrections of its cells."
    return None


def _crops(session: SlideSession, entry: Entry) -> list[list[RGB]]:
    """As the agent saw them: what lies outside the regions is blank."""
    config, part, found = entry.basis.model.agent, session.findings.tiles.part_of(entry), []
    size = (config.glimpse_size, config.glimpse_size)
    for glimpse in entry.shown.glimpses:
        crops = [np.zeros((*size, 3), np.uint8) for _ in glimpse.boxes]
        # The tile's own reason names the damage.
        with suppress(WhereSeeError):
            crops = [crop.copy() for crop in read_crops(session.slide, glimpse.boxes, config)]
        for box, crop in zip(glimpse.boxes, crops, strict=True) if part else ():
            crop[~covered(part, box, size)] = GLASS
        found.append(crops)
    return found
