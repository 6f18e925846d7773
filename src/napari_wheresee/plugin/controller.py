"""Connects the dock to the viewer: which slide is current, and what a click sets going."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from napari.layers import Image

from napari_wheresee.captions.bags.config import CONFIG_FILE as CAPTION_CONFIG_FILE
from napari_wheresee.captions.phrases import Phrase
from napari_wheresee.errors import WhereSeeError
from napari_wheresee.geometry import Box
from napari_wheresee.plugin import dialogs
from napari_wheresee.plugin.background import Background, one_shot
from napari_wheresee.plugin.chosen_model import ChosenModel
from napari_wheresee.plugin.flight import Flight
from napari_wheresee.plugin.overlays import NOT_SCORED
from napari_wheresee.plugin.own_captions import OwnCaptions
from napari_wheresee.plugin.session import Scored, SlideSession, score_with_crops
from napari_wheresee.plugin.shelf import Shelf
from napari_wheresee.plugin.slide_layers import reopen
from napari_wheresee.plugin.styles import LEGIBLE_TILE
from napari_wheresee.plugin.tile_picker import Point, TilePicker
from napari_wheresee.plugin.upkeep import look_after
from napari_wheresee.samples import DEMO_POINT, synthetic_slide
from napari_wheresee.scoring.field import tile_around
from napari_wheresee.slides import Slide, open_slide
from napari_wheresee.tissue.survey import survey

if TYPE_CHECKING:
    from napari_wheresee.plugin.dock import Dock

SCORE_KEY = "Shift-S"

_NO_SLIDE = (
    "Open a slide to begin: press Open slide, or drop a file on the viewer and choose WhereSee. "
    "To try it out, choose File > Open Sample > WhereSee."
)
_NO_PIXEL_SIZE = (
    "This image does not state its pixel size, and the score depends on it. Type it above and "
    "press Enter: scanners give about 0.25 at 40× and 0.5 at 20×."
)
_READY = (
    f"Move the view or click the slide to place the tile, then press Score tile or {SCORE_KEY}."
)
# Lets the slide be drawn before importing torch competes for the interpreter.
_WARM_UP_MILLISECONDS = 400
# A quicker answer is not worth a flicker of the button, nor the redraw.
_SLOW_MILLISECONDS = 150
_TILE_MARGIN = 1.15


class Controller:
    def __init__(self, viewer: Any, dock: "Dock", model: ChosenModel) -> None:
        self._viewer, self._dock, self._model = viewer, dock, model
        self._background = Background()
        self._flight = Flight(viewer.scene.camera)
        self._attached = True
        # Counts requests and changes of slide; an answer to an older number is dropped.
        self._request = 0
        self.busy = False
        self.session: SlideSession | None = None
        self.shown: Scored | None = None
        self.picker = TilePicker(
            viewer, model.config.agent, self._show_tile_at, self._show_following
        )
        self._warm_up, self._slow = one_shot(self._prepare), one_shot(self._show_busy)
        self.own = OwnCaptions(viewer, dock.own, self._current, self._make_room, dock.problem.say)

        dock.score_button.clicked.connect(self.score)
        dock.open_button.clicked.connect(self._ask_to_open)
        dock.model_button.clicked.connect(self._ask_for_model)
        dock.save_button.clicked.connect(self._ask_to_save)
        dock.profile.changed.connect(self._profile_toggled)
        dock.follow.changed.connect(self._follow_toggled)
        dock.mpp.native.editingFinished.connect(self._mpp_typed)
        dock.result.strip.chosen.connect(self._fly_to_glimpse)
        dock.result.whole_tile.clicked.connect(self._fly_to_tile)
        dock.result.caption.pointed.connect(self._light)
        dock.result.caption.edited.connect(self._caption_edited)
        viewer.bind_key(SCORE_KEY, lambda _: self.score(), overwrite=True)
        look_after(viewer)
        self._shelf = Shelf(viewer, dock.slide_choice, self._use, dock.problem.say)
        self._use(None)
        self._shelf.review()

    def detach(self) -> None:
        if self._attached:
            self._attached = False
            for running in (self._background, self._flight, self._warm_up, self._slow):
                running.stop()
            self._shelf.detach()
            self.own.detach()
            if self.session:
                self.session.overlays.discard_empty()
            self.picker.detach()
            self._viewer.bind_key(SCORE_KEY, None, overwrite=True)

    def score(self) -> None:
        # A size that was typed but not yet entered is what the user means.
        if self.busy or not self._mpp_typed():
            return
        if not (current := self._current()):
            return
        session, tile = current
        self._request += 1
        self._set_busy(True)
        self._dock.problem.say(None)
        self._background.run(
            partial(score_with_crops, session.slide, *tile.centre, self._model),
            partial(self._answered, self._request),
            partial(self._answered, self._request),
        )

    def use_model(self, model: ChosenModel) -> None:
        self._model, self.picker.config = model, model.config.agent
        self._dock.about_model.say(model.description)
        self._use(self.session)

    def go_and_score(self, point: Point) -> None:
        self._shelf.review()
        if self.session:
            tile = tile_around(*point, self.session.slide.pixel_size, self._model.config.agent)
            self._flight.jump(*self.session.view.framing(tile.corners, _TILE_MARGIN))
            self.score()

    def _current(self) -> tuple[SlideSession, Box] | None:
        self._shelf.review()
        session, tile = self.session, self.picker.current()
        return (session, tile) if session and tile else None

    def _answered(self, request: int, answer: Scored | str) -> None:
        self._shelf.review()
        if request != self._request or self.session is None:
            return
        self._set_busy(False)
        if isinstance(answer, str):
            self._show(None)
            self._dock.problem.say(answer)
        else:
            self._show(self.session.keep(answer))
            view, tile = self.session.view, answer.result
            too_small = tile.width / view.screen_pixel < LEGIBLE_TILE
            if too_small and tile.glimpses and self.picker.current() == tile.box:
                self._flight.to(*view.framing(tile.box.corners, _TILE_MARGIN))

    def _use(self, session: SlideSession | None) -> None:
        """Called whenever the current slide, its pixels or its placement change."""
        self._request += 1
        self._flight.stop()
        self._put_result_away()
        self.own.use(session)
        if session and self.session and session.layer is not self.session.layer:
            whole = Box(0, 0, session.slide.width, session.slide.height)
            self._flight.jump(*session.view.framing(whole.corners, 1.05))
        self.session, self.shown = session, None
        self.picker.use(session)
        dock, size = self._dock, session.slide.pixel_size if session else None
        dock.mpp.value = _as_typed(size[0] if size else None)
        dock.settings.visible = dock.follow.visible = session is not None
        profile = session.slide._profile_applied if session else None
        with dock.profile.changed.blocked():
            dock.profile.value, dock.profile.visible = bool(profile), profile is not None
        dock.problem.say(_NO_PIXEL_SIZE if session and not size else None)
        self._set_busy(False)
        self._show(session.tiles[-1] if session and session.tiles else None)
        self._warm_up.start(_WARM_UP_MILLISECONDS)

    def _prepare(self) -> None:
        """Get everything slow done before the first click, a little at a time."""
        self._shelf.review()
        session = self.session
        if session is None:
            # napari's first layer loads its table of units, which takes half a second.
            Image(np.zeros((2, 2), np.uint8), units=("um", "um"))
        elif not session.tiles:
            if session.slide.pixel_size and session.overlays.prepare():
                self._warm_up.start(0)
            else:
                self.picker.outline.preload(f"0123456+{NOT_SCORED}")
                self._background.run(partial(_load_ahead, session.slide, self._model))

    def _set_busy(self, busy: bool) -> None:
        self.busy = busy
        if busy:
            self._slow.start(_SLOW_MILLISECONDS)
        else:
            self._slow.stop()
            self._show_busy()

    def _show_busy(self) -> None:
        self._dock.score_button.text = "Scoring…" if self.busy else "Score tile"
        self._dock.score_button.enabled = not self.busy

    def _show(self, scored: Scored | None) -> None:
        self._put_result_away()
        if scored and self.session:
            # It may have been edited just now.
            scored = self.session.tiles[scored.number - 1]
            self.own.show(None)
        self.shown, dock = scored, self._dock
        size = self.session.slide.pixel_size if self.session else None
        dock.save_button.enabled = bool(
            self.session and (self.session.tiles or self.session.regions)
        )
        dock.advice.say(_NO_SLIDE if not self.session else _READY if size and not scored else None)
        dock.about_model.show()
        if scored is None:
            dock.result.hide()
            return
        note = None
        if scored.pixel_size != size:
            note = "This tile was scored at another pixel size; score it again."
        elif scored.model != self._model.config:
            note = f"This tile was scored by another model, {scored.model.name}."
        dock.result.show_tile(scored, note)

    def _put_result_away(self) -> None:
        self._dock.result.caption.finish_editing()
        self._light(None)

    def _make_room(self) -> None:
        """The dock has room for one result."""
        self._show(None)
        self._dock.advice.say(None)
        self._dock.about_model.hide()

    def _light(self, phrase: Phrase | None) -> None:
        if self.session and self.shown:
            lit = phrase.attended if phrase else ()
            self._dock.result.strip.light(lit)
            self.session.evidence.light(self.shown.result.glimpses, lit)

    def _caption_edited(self, text: str | None) -> None:
        if self.session and self.shown:
            self.shown = self.session.edit_tile(self.shown, text)

    def _show_tile_at(self, point: Point) -> None:
        if self.session and (scored := self.session.scored_at(*point)):
            self._show(scored)
        else:
            self.own.show_at(*point)

    def _show_following(self, following: bool) -> None:
        with self._dock.follow.changed.blocked():
            self._dock.follow.value = following

    def _follow_toggled(self, following: bool) -> None:
        tile = self.picker.current()
        self.picker.place(None if following or tile is None else tile.centre)

    def _profile_toggled(self, apply: bool) -> None:
        try:
            if self.session:
                reopen(self.session.layer, apply)
        except WhereSeeError as error:
            self._use(self.session)
            self._dock.problem.say(str(error))

    def _mpp_typed(self) -> bool:
        """Apply the field if it was changed. False if it holds no usable size."""
        session, text = self.session, self._dock.mpp.value.strip()
        if session is None or text == _as_typed(session.slide.mpp):
            return True
        try:
            mpp = float(text.replace(",", "."))
            centre, scale = session.view.centre, session.layer.scale[-1]
            session.set_mpp(mpp)
            # The picture stays where it is while the world is rescaled under it.
            middle, _ = session.view.framing(Box.around(*centre, 2, 2).corners, 1)
            self._flight.jump(middle, self._viewer.scene.camera.zoom * abs(scale) / mpp)
            self._shelf.review()
            session.remember_mpp()
        except ValueError:
            self._dock.problem.say(f"The pixel size must be a number, such as 0.25, not {text!r}.")
            return False
        except WhereSeeError as error:
            self._dock.problem.say(str(error))
            return False
        return True

    def _fly_to_glimpse(self, index: int) -> None:
        if self.session and self.shown:
            self.session.overlays.lift_mask(True)
            self._fly(self.shown.result.glimpses[index].boxes[-1], margin=1.5)

    def _fly_to_tile(self) -> None:
        if self.session and self.shown:
            self.session.overlays.lift_mask(False)
            self._fly(self.shown.result.box, _TILE_MARGIN)

    def _fly(self, box: Box, margin: float) -> None:
        if self.session and self.shown:
            # The outline stays on the tile whose evidence is being looked at.
            pin = partial(self.picker.place, self.shown.result.box.centre)
            pin()
            self._flight.to(*self.session.view.framing(box.corners, margin), arrived=pin)

    def _ask_to_open(self) -> None:
        with self._problems_shown():
            dialogs.ask_to_open(self._dock, self._viewer)

    def _ask_for_model(self) -> None:
        with self._problems_shown():
            folder = dialogs.ask_for_model(self._dock)
            if folder and (folder / CAPTION_CONFIG_FILE).exists():
                self.own.choose(folder)
            elif folder:
                self.use_model(ChosenModel(folder))

    def _ask_to_save(self) -> None:
        for caption in (self._dock.result.caption, self._dock.own.caption):
            caption.finish_editing()
        if self.session:
            with self._problems_shown():
                dialogs.ask_to_save(self._dock, self.session)

    @contextmanager
    def _problems_shown(self) -> Iterator[None]:
        try:
            yield
        except WhereSeeError as error:
            self._dock.problem.say(str(error))


def _as_typed(mpp: float | None) -> str:
    return f"{mpp:.4g}" if mpp else ""


def _load_ahead(slide: Slide, model: ChosenModel) -> None:
    survey(slide)
    _rehearse(model)


@lru_cache(maxsize=1)
def _rehearse(model: ChosenModel) -> None:
    """Loads the model, and has torch choose its kernels."""
    from napari_wheresee.scoring.tile import score_tile

    with open_slide(synthetic_slide()) as sample:
        score_tile(sample, *DEMO_POINT, model.loaded)
