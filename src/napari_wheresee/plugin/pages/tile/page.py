"""Lays out the Tile page, and takes clicks on the slide."""

from functools import partial

from qtpy.QtWidgets import QCheckBox

from napari_wheresee.plugin import keys
from napari_wheresee.plugin.pages.base import Page
from napari_wheresee.plugin.pages.tile.own_captions import OwnCaptions
from napari_wheresee.plugin.pages.tile.own_panel import OwnPanel
from napari_wheresee.plugin.pages.tile.result_panel import ResultPanel
from napari_wheresee.plugin.pages.tile.stepping import Stepping
from napari_wheresee.plugin.pages.tile.tile_review import TileReview
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.tile_picker import Point
from napari_wheresee.plugin.widgets.layouts import column, on_click, scrolled
from napari_wheresee.plugin.widgets.text import SMALL_STYLE, Text

_NO_SLIDE = (
    "Open a slide to begin: press Slide or Folder, or drop a file on the viewer and choose "
    "WhereSee. To try it out, choose File > Open Sample > WhereSee."
)
_READY = (
    f"Move the view or click the slide to place the tile, then press Score tile or "
    f"{keys.SCORE_TILE}."
)
_MAPPED = f"Click a tile to see its glimpses, or press {keys.NEXT_TILE} for the most doubtful."


class TilePage(Page):
    title = "Tile"

    def __init__(self, state: DockState) -> None:
        super().__init__(state)
        self.follow = QCheckBox("Tile follows the view")
        self.follow.setToolTip("Click the slide to place the tile.")
        self.advice, self.about_model = Text(), Text(style=SMALL_STYLE)
        self.own, self.result = OwnPanel(), ResultPanel()
        evidence = column(self.own, self.advice, self.result, None, self.follow, self.about_model)
        self.setLayout(column((scrolled(evidence), 1), self.result.deciding))
        self._review, self._stepping = TileReview(state, self.result), Stepping(state, self.result)
        self._own_captions = OwnCaptions(state, self.own)
        on_click(self.follow, self._follow_toggled)
        state.picker.following.connect(lambda following: self.follow.setChecked(following))
        state.picker.clicked.connect(self._clicked)
        state.tile_shown.connect(self._tile_shown)
        state.caption_model_chosen.connect(self.come_forward)

    def keys(self) -> keys.Actions:
        review, stepping = self._review, self._stepping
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

    def _type_reason(self) -> None:
        self.come_forward()
        self._review.type_reason()

    def refresh(self) -> None:
        session = self.state.session
        ready = session is not None and session.slide.pixel_size is not None
        advice = _MAPPED if session and session.editor.review.score_map else _READY
        waiting = ready and not (self.state.entry or self._own_captions.is_in_use)
        self.advice.say(_NO_SLIDE if not session else advice if waiting else None)
        self.follow.setVisible(session is not None)
        self.about_model.say(self.state.model.description)

    def _tile_shown(self, forward: bool) -> None:
        if forward:
            self.come_forward()

    def _follow_toggled(self) -> None:
        picker = self.state.picker
        following, tile = self.follow.isChecked(), picker.current()
        picker.place(None if following or tile is None else tile.centre)

    def _clicked(self, point: Point) -> None:
        state, session = self.state, self.state.session
        if state.is_placing_core:
            return
        if session and session.shown and self.result.look.isChecked():
            state.picker.place(session.shown.box.centre)
            self._stepping.look_at(point)
        elif session and (entry := session.findings.entry_at(*point)):
            if entry.on_grid:
                state.picker.place(entry.box.centre)
            state.show(entry.id)
        else:
            self._own_captions.show_at(*point)
