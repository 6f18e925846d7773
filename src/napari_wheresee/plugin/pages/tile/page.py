"""The Tile page: a tile's score, the agent's caption and glimpses, and the decision on it."""

from collections.abc import Iterator
from functools import partial

from qtpy.QtWidgets import QLineEdit, QWidget

from napari_wheresee.plugin import keys
from napari_wheresee.plugin.mouse import Point
from napari_wheresee.plugin.pages.base import Page
from napari_wheresee.plugin.pages.tile.caption_view import CaptionView
from napari_wheresee.plugin.pages.tile.own_captions import OwnCaptions
from napari_wheresee.plugin.pages.tile.own_panel import OwnPanel
from napari_wheresee.plugin.pages.tile.stepping import Stepping
from napari_wheresee.plugin.pages.tile.strip import GlimpseStrip
from napari_wheresee.plugin.pages.tile.tile_review import TileReview
from napari_wheresee.plugin.pages.to_do_list import ToDoList
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.layouts import (
    button,
    column,
    highlight,
    make_scrollable,
    on_click,
    row,
)
from napari_wheresee.plugin.widgets.menus import Item, menu_button
from napari_wheresee.plugin.widgets.result_view import HeadlineView, Shares
from napari_wheresee.plugin.widgets.text import Text
from napari_wheresee.review import headlines, to_do
from napari_wheresee.review.entry import Entry
from napari_wheresee.review.outdated import why_tile_is_outdated
from napari_wheresee.review.to_do import Step, ToDo

_READY = "Move the square over the tumour, or click there, and press Score tile."
_MAPPED = f"Click a tile to see its glimpses, or press {keys.NEXT_TILE} for the most doubtful."


class TilePage(Page):
    title = "Tile"

    def __init__(self, state: DockState) -> None:
        super().__init__(state)
        self.advice, self.own, self.result = Text(), OwnPanel(), QWidget()
        self.headline, self.shares, self.to_do = HeadlineView(), Shares(), ToDoList(state)
        self.caption, self.strip, self.reason = CaptionView(), GlimpseStrip(), QLineEdit()
        self.reason.setPlaceholderText(f"Reason, if you like ({keys.REASON})")
        self.more, self.next = menu_button("Change", self._items), button("")
        evidence = self.headline, self.caption, (self.strip, 1000), self.shares, self.to_do, None
        deciding = row((self.more, 1), (self.next, 2))
        self.result.setLayout(
            column((make_scrollable(column(*evidence)), 1), self.reason, deciding)
        )
        self.setLayout(column(self.own, self.advice, (self.result, 1000), None))
        self._review = TileReview(state, self.caption, self.strip, self.reason)
        self.stepping = Stepping(state, self.strip)
        self._own_captions = OwnCaptions(state, self.own)
        highlight(self.next)
        on_click(self.next, self._take_next_step)
        self.reason.returnPressed.connect(self.next.setFocus)
        self.shares.picked.connect(state.show_only)
        state.mouse.clicked.connect(self._show_tile_at)
        state.tile_shown.connect(self._come_forward_if)
        state.caption_model_chosen.connect(self.come_forward)

    def keys(self) -> keys.Actions:
        review, stepping = self._review, self.stepping
        deciding: keys.Actions = {keys.ACCEPT: review.accept, keys.EXCLUDE: review.exclude}
        deciding |= {digit: partial(review.give_grade, int(digit)) for digit in keys.DIGITS}
        return {
            keys.BACK: partial(stepping.step, -1),
            keys.FORWARD: partial(stepping.step, 1),
            keys.PLAY: stepping.play,
            keys.LOOK_HERE: stepping.look_at_pointer,
            keys.STRIKE_OUT: stepping.strike_out,
            keys.REASON: self._type_reason,
            keys.NEXT_TILE: self.state.show_next_doubtful,
            **{key: partial(review.in_sight, action) for key, action in deciding.items()},
        }

    def refresh(self) -> None:
        state, session, entry = self.state, self.state.session, self.state.entry
        is_ready = session and session.slide.pixel_size and not self._own_captions.is_in_use
        is_mapped = session and session.editor.review.score_map
        self.advice.display((_MAPPED if is_mapped else _READY) if is_ready and not entry else None)
        self.result.setVisible(entry is not None)
        self._review.refresh()
        if not (session and entry):
            return
        previewed = session.preview.entry_of(entry.id) if session.preview else None
        self.headline.display(headlines.of_tile(previewed or entry, session.step))
        self.shares.show_shares((previewed or entry).shown.cells, session.cells.only)
        is_new = self.caption.text() not in ("", self.headline.why.text())
        self.caption.setVisible(is_new and not state.shows_cells)
        self.strip.setVisible(bool(entry.shown.glimpses) and not state.shows_cells)
        outdated = why_tile_is_outdated(entry, session.findings, state.basis)
        notes = [
            ToDo(each) for each in (outdated, to_do.how_it_counts(entry, session.findings)) if each
        ]
        self.to_do.show_items([*notes, *to_do.for_tile(entry)])
        self.next.setText(self._next_step(entry))

    def _can_decide(self, entry: Entry) -> bool:
        return bool(entry.number and self.state.session and not self.state.session.editor.obstacle)

    def _awaits_acceptance(self, entry: Entry) -> bool:
        return bool(self._can_decide(entry) and entry.shown.score and not entry.decision)

    def _next_step(self, entry: Entry) -> str:
        if self._awaits_acceptance(entry):
            return "Accept"
        return "Next doubtful tile" if entry.on_grid else "Go to the slide"

    def _take_next_step(self) -> None:
        if (entry := self.state.entry) and self._awaits_acceptance(entry):
            self._review.accept()
        elif entry and entry.on_grid:
            self.state.show_next_doubtful()
        else:
            self.state.step_wanted.emit(Step.SIGN)

    def _items(self) -> Iterator[Item | None]:
        if (entry := self.state.entry) is None:
            return
        review, stepping, tile = self._review, self.stepping, entry.shown
        if self._can_decide(entry):
            given = entry.decision and entry.decision.score
            for grade, score in enumerate(entry.basis.tile_scores):
                give = partial(review.give_grade, grade)
                yield Item(f"Score it {score}", give, str(grade), score == given)
            yield Item("Exclude it", review.exclude, keys.EXCLUDE, entry.is_excluded)
            yield Item("Give a reason", self._type_reason, keys.REASON)
            if not entry.on_grid:
                yield Item("Delete it", review.delete)
            elif not entry.in_control:
                yield Item("Its piece is a control", review.mark_control)
            yield from (None, Item("Edit the caption", self.caption.edit if tile.caption else None))
            if entry.edited_caption:
                yield Item("Restore the caption", self.caption.restore)
            if tile.glimpses:
                yield Item("Add a glimpse", stepping.await_place, keys.LOOK_HERE)
            if entry.guided:
                yield Item("Reset the glimpses", stepping.unguide)
        if tile.glimpses:
            yield Item("Play the glimpses", stepping.play, keys.PLAY)
        yield Item("Next doubtful tile", self.state.show_next_doubtful, keys.NEXT_TILE)

    def _type_reason(self) -> None:
        self.come_forward()
        self._review.type_reason()

    def _come_forward_if(self, forward: bool) -> None:
        if forward:
            self.come_forward()

    def _show_tile_at(self, point: Point) -> None:
        state, session = self.state, self.state.session
        if session and (entry := session.findings.entry_at(*point)):
            if entry.on_grid:
                state.picker.place(entry.box.centre)
            state.show(entry.id)
        else:
            self._own_captions.show_at(*point)
