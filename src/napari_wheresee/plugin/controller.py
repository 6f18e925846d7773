"""Connects the dock's parts to one another and to the viewer."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from napari.utils.notifications import show_info

from napari_wheresee.captions.bags.config import CONFIG_FILE as CAPTION_CONFIG_FILE
from napari_wheresee.errors import WhereSeeError
from napari_wheresee.geometry import Box
from napari_wheresee.plugin import dialogs, keys
from napari_wheresee.plugin.chosen_model import ChosenModel
from napari_wheresee.plugin.desk import TILE_MARGIN, Desk
from napari_wheresee.plugin.layers.region_layers import Purpose
from napari_wheresee.plugin.layers.upkeep import look_after
from napari_wheresee.plugin.manifest import region_reader
from napari_wheresee.plugin.own_captions import OwnCaptions
from napari_wheresee.plugin.session import SlideSession
from napari_wheresee.plugin.shelf import Shelf
from napari_wheresee.plugin.slide_run import SlideRun
from napari_wheresee.plugin.slide_settings import SlideSettings
from napari_wheresee.plugin.stepping import Stepping
from napari_wheresee.plugin.tile_picker import Point, TilePicker
from napari_wheresee.plugin.tile_review import TileReview
from napari_wheresee.plugin.tile_scoring import TileScoring
from napari_wheresee.plugin.widgets.layouts import on_click
from napari_wheresee.plugin.widgets.summary_panel import RULES, Place
from napari_wheresee.review.findings import Entry
from napari_wheresee.scoring.field import tile_around

if TYPE_CHECKING:
    from napari_wheresee.plugin.dock import Dock

_NO_SLIDE = (
    "Open a slide to begin: press Slide or Folder, or drop a file on the viewer and choose "
    "WhereSee. To try it out, choose File > Open Sample > WhereSee."
)
_NO_PIXEL_SIZE = (
    "This image does not state its pixel size, and the score depends on it. Type it above and "
    "press Enter: scanners give about 0.25 at 40× and 0.5 at 20×."
)
_READY = (
    f"Move the view or click the slide to place the tile, then press Score tile or "
    f"{keys.SCORE_TILE}."
)
_MAPPED = f"Click a tile to see its glimpses, or press {keys.NEXT_TILE} for the most doubtful."


class Controller:
    def __init__(self, desk: Desk, dock: "Dock") -> None:
        self.desk, self._dock, self._attached = desk, dock, True
        # Whoever works down the table wants to stay in it.
        self._in_table = False
        viewer = desk.viewer
        self.picker = TilePicker(viewer, desk.model.config.agent, self._clicked, self._following)
        self.settings = SlideSettings(desk, dock)
        self.scoring = TileScoring(desk, self.picker, dock.score_button)
        self.run = SlideRun(desk, dock.progress)
        self.review = TileReview(desk, dock.result)
        self.stepping = Stepping(desk, dock.result)
        self.own = OwnCaptions(viewer, dock.own, self._current, partial(desk.show, None), desk.say)
        self.keys = keys.Keys(viewer, self._key_actions(), self.review.give_grade)
        self._connect()
        look_after(viewer)
        region_reader.importers[viewer] = self.run.import_regions
        self._shelf = Shelf(viewer, dock.slide_choice, self._use, desk.leave, desk.say)
        desk.pin, desk.catch_up = self.picker.place, self._shelf.review
        desk.on_change.append(self._refresh)
        desk.on_show.append(self._bring_up_tile)
        self._use(None)
        self._shelf.review()

    def _key_actions(self) -> dict[str, Callable[[], object]]:
        return {
            keys.SCORE_TILE: self.score,
            keys.SCORE_REGION: partial(self._score_area, False),
            keys.SCORE_SLIDE: partial(self._score_area, True),
            keys.BACK: partial(self.stepping.step, -1),
            keys.FORWARD: partial(self.stepping.step, 1),
            keys.PLAY: self.stepping.play,
            keys.HIDE: self._toggle_overlays,
            keys.LOOK_HERE: self._look_at_pointer,
            keys.STRIKE_OUT: self.stepping.strike_out,
            keys.ACCEPT: self.review.accept,
            keys.EXCLUDE: self.review.exclude,
            keys.REASON: self.review.ask_for_reason,
            keys.UNDO: self._undo,
            keys.NEXT_TILE: self.review.next_doubtful,
            keys.NEXT_SLIDE: self._dock.tray.open_next,
            keys.SIGN_OFF: self._go_to_sign_off,
        }

    def _connect(self) -> None:
        dock = self._dock
        for pressed, action in (
            (dock.open_button, self._ask_to_open),
            (dock.folder_button, self._ask_for_folder),
            (dock.model_button, self._ask_for_model),
            (dock.export_button, self._ask_to_export),
            (dock.score_button, self.score),
            (dock.region_button, partial(self._score_area, False)),
            (dock.slide_button, partial(self._score_area, True)),
            (dock.result.undo, self._undo),
            (dock.tile_table.next, self.review.next_doubtful),
            (dock.summary.include, partial(self._draw_region, Purpose.INCLUDE)),
            (dock.summary.every_cell, partial(self._draw_region, Purpose.EVERY_CELL)),
            (dock.summary.exclude, partial(self._draw_region, Purpose.EXCLUDE)),
            (dock.summary.load, self._ask_for_regions),
        ):
            on_click(pressed, action)
        dock.follow.changed.connect(self._follow_toggled)
        dock.summary.rule.activated.connect(self._rule_chosen)
        dock.summary.places.picked.connect(self._fly_to_place)
        dock.tile_table.table.picked.connect(self._row_picked)
        dock.tile_table.table.opened.connect(self._row_opened)
        dock.tabs.currentChanged.connect(self._refresh_page)

    def detach(self) -> None:
        if self._attached:
            self._attached, desk, dock = False, self.desk, self._dock
            desk.on_change.clear()
            desk.on_leaving.clear()
            # First, so that reviews are saved and unlocked even if Qt is already half gone.
            self._shelf.detach()
            region_reader.importers.pop(desk.viewer, None)
            for part in (self.run, dock.adapt, dock.tray, self.own, self.scoring, self.stepping):
                part.detach()
            desk.background.stop()
            desk.flight.stop()
            if desk.session:
                desk.session.overlays.discard_empty()
            self.picker.detach()
            self.keys.detach()

    def score(self) -> None:
        # A size that was typed but not yet entered is what the user means.
        if self.settings.apply_mpp():
            self.scoring.score()

    def go_and_score(self, point: Point) -> None:
        self.desk.catch_up()
        if session := self.desk.session:
            tile = tile_around(*point, session.slide.pixel_size, self.desk.model.config.agent)
            self.desk.flight.jump(*session.view.framing(tile.corners, TILE_MARGIN))
            self.score()

    def use_model(self, model: ChosenModel) -> None:
        self.desk.model, self.picker.config = model, model.config.agent
        self._dock.about_model.say(model.description)
        self._use(self.desk.session)

    def open_folder(self, folder: Path) -> None:
        self._dock.tabs.setCurrentWidget(self._dock.tray_page)
        self._dock.tray.open_folder(folder)

    def _current(self) -> tuple[SlideSession, Box] | None:
        self.desk.catch_up()
        session, tile = self.desk.session, self.picker.current()
        return (session, tile) if session and tile else None

    def _use(self, session: SlideSession | None) -> None:
        """Called whenever the current slide, its pixels or its placement change."""
        desk, previous = self.desk, self.desk.session
        desk.flight.stop()
        desk.leave()
        self.own.use(session)
        self.run.use(session)
        desk.session = session
        if session and previous and session.layer is not previous.layer:
            desk.frame_slide()
        desk.say(None)
        if session and session is not previous:
            self._take_up(session)
        self.picker.use(session)
        self.settings.show()
        self._dock.assay.show_choices()
        self.scoring.start_over()
        desk.changed()

    def _take_up(self, session: SlideSession) -> None:
        try:
            self._dock.tray.lend_results(session)
        except WhereSeeError as error:
            self.desk.say(str(error))
        self._dock.assay.take_up(session)
        # A size that the user gave when the slide was scored, on the command line or elsewhere.
        if session.slide.mpp is None and (basis := session.findings.basis) and basis.pixel_size:
            with suppress(WhereSeeError):
                session.set_mpp(basis.pixel_size[0])
                session.follow_layer()
                self.desk.frame_slide()

    def _refresh(self) -> None:
        dock, session, entry = self._dock, self.desk.session, self.desk.entry
        ready = session is not None and session.slide.pixel_size is not None
        if session and not ready and not dock.problem.text():
            self.desk.say(_NO_PIXEL_SIZE)
        advice = _MAPPED if session and session.editor.review.score_map else _READY
        waiting = ready and not (entry or self.own.shown or self.own.busy)
        dock.advice.say(_NO_SLIDE if not session else advice if waiting else None)
        dock.follow.visible = session is not None
        dock.export_button.setEnabled(session is not None)
        digits = (session.layer, len(entry.basis.model.classes)) if session and entry else (None, 0)
        self.keys.claim_digits(*digits)
        self.picker.outline.hide(bool(session and session.overlays.hidden))
        self._refresh_page()

    def _refresh_page(self, *_: object) -> None:
        """Only the one on show, since a large slide's table and summary take time."""
        dock, session = self._dock, self.desk.session
        page = dock.tabs.currentWidget()
        if page is dock.slide_page:
            dock.summary.setVisible(session is not None)
            dock.sign_off.refresh()
            if session:
                dock.summary.show_findings(session.findings)
                dock.summary.outdated.say(self.desk.outdated(session.findings.basis, "slide"))
                dock.summary.every_cell.setVisible(bool(self.desk.model.method.finder))
        elif page is dock.tile_table:
            entry = self.desk.entry
            entries = session.findings.entries if session else ()
            dock.tile_table.table.fill(entries, lambda each: each is entry)
        elif page is dock.tray_page:
            dock.tray.refresh()

    def _bring_up_tile(self) -> None:
        self.own.show(None)
        if self.desk.session:
            self.desk.session.region_layers.stop_drawing()
        if not self._in_table:
            self._dock.tabs.setCurrentWidget(self._dock.tile_page)

    def _clicked(self, point: Point) -> None:
        session = self.desk.session
        if session and session.shown and self._dock.result.look.isChecked():
            self.picker.place(session.shown.centre)
            self.stepping.look_at(point)
            return
        self.run.catch_up()
        if session and (entry := session.findings.entry_at(*point)):
            if entry.on_grid:
                self.picker.place(entry.box.centre)
            self.desk.show(entry.box)
        else:
            self.own.show_at(*point)

    def _look_at_pointer(self) -> None:
        if session := self.desk.session:
            self.stepping.look_at(session.view.point_at(self.desk.viewer.cursor.position))

    def _row_picked(self, entry: Entry) -> None:
        self._in_table = True
        self.desk.show(entry.box, fly=True)
        self._in_table = False

    def _row_opened(self, entry: Entry) -> None:
        self._dock.setFocus()
        self.desk.show(entry.box, fly=True)

    def _fly_to_place(self, place: Place) -> None:
        if session := self.desk.session:
            self.desk.flight.to(*session.view.framing(place.patch.box.corners, 1.3))

    def _following(self, following: bool) -> None:
        with self._dock.follow.changed.blocked():
            self._dock.follow.value = following

    def _follow_toggled(self, following: bool) -> None:
        tile = self.picker.current()
        self.picker.place(None if following or tile is None else tile.centre)

    def _score_area(self, whole_slide: bool) -> None:
        if self.settings.apply_mpp() and self._current():
            self._dock.tabs.setCurrentWidget(self._dock.slide_page)
            self.run.score(whole_slide)

    def _draw_region(self, purpose: Purpose) -> None:
        if session := self.desk.session:
            with self.desk.acting():
                session.editor.check_open()
                session.region_layers.start_drawing(purpose)

    def _rule_chosen(self, index: int) -> None:
        if session := self.desk.session:
            with self.desk.acting():
                session.editor.set_rule(RULES[index])

    def _toggle_overlays(self) -> None:
        if session := self.desk.session:
            session.overlays.hide(not session.overlays.hidden)
            self.desk.changed()

    def _undo(self) -> None:
        if session := self.desk.session:
            self.desk.leave()
            with self.desk.acting(), self.run.following_regions():
                box = session.editor.undo()
                if box and box != session.shown:
                    self.desk.show(box, fly=True)

    def _go_to_sign_off(self) -> None:
        self._dock.tabs.setCurrentWidget(self._dock.slide_page)
        self._dock.sign_off.comment.setFocus()

    def _ask_to_open(self) -> None:
        with self.desk.acting():
            dialogs.ask_to_open(self._dock, self.desk.viewer)

    def _ask_for_folder(self) -> None:
        if folder := dialogs.ask_for_folder(self._dock, "Folder of slides"):
            self.open_folder(folder)

    def _ask_for_regions(self) -> None:
        if path := dialogs.ask_for_regions(self._dock, self.desk.session):
            self.run.import_regions(path)

    def _ask_for_model(self) -> None:
        with self.desk.acting():
            folder = dialogs.ask_for_folder(self._dock, "Model folder")
            if folder and (folder / CAPTION_CONFIG_FILE).exists():
                self._dock.tabs.setCurrentWidget(self._dock.tile_page)
                self.own.choose(folder)
            elif folder:
                self.use_model(ChosenModel(folder))

    def _ask_to_export(self) -> None:
        self._dock.own.caption.finish_editing()
        self.desk.leave()
        self.run.catch_up()
        if session := self.desk.session:
            with self.desk.acting():
                if written := dialogs.ask_to_export(self._dock, session):
                    show_info(f"Wrote {' and '.join(each.name for each in written)}.")
