"""What the parts of the dock share. They speak to one another only through its signals."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from napari.utils.notifications import show_warning
from psygnal import Signal, SignalInstance

from napari_wheresee.assays.stains import GUIDES
from napari_wheresee.cohort.worklist import Worklist
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.logs import explain_error
from napari_wheresee.geometry.boxes import Box, TileId
from napari_wheresee.geometry.regions import Region, RegionClass
from napari_wheresee.microarray.cores import Core, Microarray
from napari_wheresee.models.chosen import ChosenModel
from napari_wheresee.plugin.camera import Camera
from napari_wheresee.plugin.case_book import CaseBook
from napari_wheresee.plugin.jobs import Job, new_thread, one_shot
from napari_wheresee.plugin.mouse import Mouse
from napari_wheresee.plugin.open_slides import OpenSlides
from napari_wheresee.plugin.session import SlideSession
from napari_wheresee.plugin.slide_start import first_corrections, model_for, take_scored_pixel_size
from napari_wheresee.plugin.tile_picker import TilePicker
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.entry import Entry
from napari_wheresee.review.open_points import next_doubtful
from napari_wheresee.review.reviewer import Reader
from napari_wheresee.review.to_do import Step
from napari_wheresee.scoring.decision.corrections import Corrections
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.scoring.results.reasons import Code

TILE_MARGIN = 1.15
_AT_REST, _AFTER_DRAWING = 90, 20

_NEED_NO_WIDGETS = ("closing", "scoring_must_stop")


class DockState:
    # After anything has changed.
    changed = Signal()
    # Before another tile or slide is shown, or the review is read: the time to save typing.
    leaving = Signal()
    # A slide has become the current one, and stored results may still be lent to it.
    slide_opened = Signal(SlideSession)
    # The current slide, its pixels, its placement or the model is another.
    slide_changed = Signal()
    # The user has asked for a tile. False if they want to stay on the page that they are on.
    tile_shown = Signal(bool)
    # A sentence or None, and whether it tells of a problem.
    message_shown = Signal(object, bool)
    # Another cell is pointed at, or none.
    cell_pointed = Signal()
    scoring_began = Signal()
    # Scoring must end now, because its slide is closing or its map is about to be replaced.
    scoring_must_stop = Signal()
    # What the map lacks is to be scored, as after a change of its cores.
    scoring_wanted = Signal(SlideSession)
    reader_changed = Signal()
    cores_changed = Signal()
    slide_wanted = Signal(Path)
    core_wanted = Signal(Core)
    page_wanted = Signal(object)
    folder_chosen = Signal(Path)
    regions_chosen = Signal(Path)
    step_wanted = Signal(Step)
    export_wanted, case_export_wanted = Signal(), Signal()
    # Another slide is to be shown beside this one, or its regions carried here.
    beside_wanted, carrying_wanted = Signal(Path), Signal(Path)
    alignment_corrected = Signal()
    # The view is going to a glimpse, a focus or a region.
    place_shown = Signal(Box)
    next_slide_wanted = Signal()
    caption_model_chosen = Signal(Path)
    # A profile for the open slide, and for those that are opened for the first time.
    profile_chosen = Signal(object)
    # The dock is closing, and its widgets may be gone already.
    closing = Signal()

    def __init__(self, viewer: Any) -> None:
        self.viewer, self.model = viewer, ChosenModel()
        self.session: SlideSession | None = None
        self.is_scoring_slide = self.shows_cells = self._is_started = False
        self._opacity = 1.0
        self.tray: Worklist | None = None
        # For the slides that are opened from a tray.
        self.tray_mpp: float | None = None
        self.tray_icc = True
        # The profile and the classifier that a slide starts with.
        self.usual = Corrections()
        self.jobs: list[Job] = []
        self.cases = CaseBook(self.job)
        # The slide that is shown beside the current one.
        self.beside: Path | None = None
        self.camera = Camera(viewer)
        self.picker = TilePicker(viewer, self.model.config.agent)
        self.mouse, self.slides = Mouse(viewer), OpenSlides(viewer)
        self.mouse.clicked.connect(self.picker.place, priority=2)
        self.mouse.moved.connect(self._point_at)
        self.slides.current_changed.connect(self._use)
        self.slides.closing_one.connect(self._let_go)
        self.slides.failed.connect(self.show_problem)
        self.cases.failed.connect(self.show_problem)
        self.cases.listed.connect(self.follow_sheet)
        self._tile_thread, self._closed = new_thread(), False
        self._at_rest = one_shot(self._draw_cells)
        viewer.scene.camera.events.connect(self._schedule_cells)
        viewer.dims.events.ndisplay.connect(self.refresh, position="last")

    def start(self) -> None:
        """Take up the viewer's slides. Call it once every part of the dock is listening."""
        self._use(None)
        self.slides.catch_up()
        # A slide that was open before the dock keeps the view that the user gave it.
        self._is_started = True

    def close(self) -> None:
        if self._closed:
            return
        self._closed = True
        for signal in vars(self).values():
            if isinstance(signal, SignalInstance) and signal.name not in _NEED_NO_WIDGETS:
                signal.disconnect()
        # First, so that reviews are saved and unlocked even if Qt is already half gone.
        for job in self.jobs:
            job.close()
        self.slides.close()
        self.closing.emit()
        self.camera.detach()
        self.viewer.dims.events.ndisplay.disconnect(self.refresh)
        self._at_rest.stop()
        self.viewer.scene.camera.events.disconnect(self._schedule_cells)
        if self.session:
            self.session.overlays.discard_empty()
        self.mouse.detach()
        self.picker.detach()

    def job(self, task: str, on_tile_thread: bool = False) -> Job:
        """Return a new job. Quick work on one tile shares a thread, to wait for the model there."""
        self.jobs.append(Job(task, self._tile_thread if on_tile_thread else None))
        return self.jobs[-1]

    @property
    def is_busy(self) -> bool:
        return self._at_rest.isActive() or any(job.busy for job in self.jobs)

    @property
    def is_hidden(self) -> bool:
        """Whether a blind reader must not see any answers yet."""
        return self.session.editor.is_hidden if self.session else self.slides.reader.is_blind

    @property
    def is_guide(self) -> bool:
        """Whether a sheet lists the slide as an H&E, or as another stain that is not scored."""
        return bool((row := self.cases.row) and row.assay in GUIDES)

    @property
    def entry(self) -> Entry | None:
        return self.session.entry if self.session else None

    @property
    def basis(self) -> Basis | None:
        """What a tile would be scored with now."""
        model, session = self.model, self.session
        return Basis.of(session.slide, model.config, model.hash, model.method) if session else None

    def current_tile(self) -> Box | None:
        """Return the tile that would be scored."""
        self.camera.flatten()
        self.slides.catch_up()
        return self.picker.current()

    def starts_scoring(self, new_regions: Iterable[Region]) -> bool:
        """Return whether new regions start scoring, as a tumour's first, drawn or carried, does."""
        session = self.session
        if not (session and session.slide.pixel_size) or self.is_guide or self.is_scoring_slide:
            return False
        return not session.editor.review.score_map and any(e.limits_score for e in new_regions)

    def use_model(self, model: ChosenModel) -> None:
        self.model, self.picker.config = model, model.config.agent
        self._use(self.session)

    def use_reader(self, reader: Reader) -> None:
        if reader == self.slides.reader:
            return
        self.leaving.emit()
        self.scoring_must_stop.emit()
        self.slides.read_as(reader)
        self.cases.read_afresh(reader)
        self.reader_changed.emit()
        if session := self.session:
            self._take_up(session)
        self._use(session)

    def change_array(self, name: str, array: Microarray | None) -> None:
        """Replace the microarray, and score any core left unscored. `name` is for Undo."""
        session, basis = self.session, self.basis
        assert session is not None and basis is not None
        if basis.pixel_size is None:
            raise WhereSeeError(Code.UNKNOWN_PIXEL_SIZE())
        self.leaving.emit()
        self.scoring_must_stop.emit()
        try:
            session.editor.set_array(name, array, basis)
            self.cores_changed.emit()
        finally:
            findings = session.editor.findings
            if findings.review.array and findings.coverage.pending and findings.basis == basis:
                self.scoring_wanted.emit(session)

    def use_tray(self, tray: Worklist) -> None:
        self.tray, classifier = tray, None
        try:
            classifier = tray.kept_classifier()
        except WhereSeeError as error:
            show_warning(f"{error} The tray is read without it.")
        self.usual = replace(self.usual, classifier=classifier)
        self.cases.of_tray.start(self.slides.reader, tray)

    def follow_sheet(self) -> None:
        """Give the slide on show the case and the assay that a sheet has come to list for it."""
        model = self.model
        if (session := self.session) and (row := self.cases.row):
            session.editor.take_case(row.case, row.block)
            if session.editor.findings.basis is None:
                self.model = model_for(session, model, row)
        if self.model is model:
            self.refresh()
        else:
            self.use_model(self.model)

    def show_problem(self, problem: str | None) -> None:
        self.message_shown.emit(problem, True)

    def show_failure(self, problem: str) -> None:
        self.refresh()
        self.show_problem(problem)

    def show_news(self, news: str | None) -> None:
        self.message_shown.emit(news, False)

    def refresh(self) -> None:
        if self.session and self.session.view.is_drawable:
            self.session.draw()
            # After the canvas has shown the rest, which is quicker.
            self._at_rest.start(_AFTER_DRAWING)
        self.cases.note_current()
        self.changed.emit()

    @contextmanager
    def acting(self) -> Iterator[None]:
        """Wrap an action of the user's: show any error as a message, and then refresh."""
        self.show_problem(None)
        try:
            yield
        except Exception as error:
            self.show_problem(explain_error(error, "do that"))
        self.refresh()

    def edit(self, change: Callable[[Editor], object]) -> None:
        if session := self.session:
            with self.acting():
                change(session.editor)

    def show(
        self,
        tile: TileId | None,
        fly: bool = False,
        stay: bool = False,
        unkept: Entry | None = None,
    ) -> None:
        """Show a tile, or none. `unkept` is its entry, if it is not in the review."""
        self.leaving.emit()
        if session := self.session:
            session.show(tile, unkept)
            if tile and fly:
                self.fly_to(tile.box)
        self.refresh()
        if tile and session:
            session.regions.stop_drawing()
            self.tile_shown.emit(not stay)

    def show_next_doubtful(self) -> None:
        if session := self.session:
            here = set(filter(None, [session.shown]))
            following = next_doubtful(session.findings, session.offered | here)
            if following is None:
                session.offered.clear()
                following = next_doubtful(session.findings, here)
            self.show_news(
                following.doubt.value if following else "No other tile is waiting for a decision."
            )
            if following:
                session.offered.add(following.entry.id)
                self.show(following.entry.id, fly=True)

    def show_only(self, grade: int | None) -> None:
        """Show only the tumour cells of one class. The same grade again shows all cells."""
        if session := self.session:
            session.cells.only = None if grade == session.cells.only else grade
            self.show_cells(True)

    def show_cells(self, is_wanted: bool) -> None:
        """Show or hide the cells and the tools that correct them."""
        self.leaving.emit()
        self.shows_cells = is_wanted
        if self.session and not is_wanted:
            self.session.cells.only = self.session.preview = None
            self.mouse.take(None)
        self.refresh()

    def start_drawing(self, kind: RegionClass) -> None:
        if session := self.session:
            session.editor.check_open()
            self.mouse.take(None)
            session.regions.start_drawing(kind)
            self.show_news(f"Drag around the region ({kind}).")

    def set_opacity(self, opacity: float) -> None:
        self._opacity = opacity
        if self.session:
            self.session.overlays.dim(opacity)

    def glide_to(self, box: Box, margin: float = 1.3) -> None:
        if self.session:
            self.camera.glide(*self.session.view.framing(box.corners, margin))
            self.place_shown.emit(box)

    def glide_to_hot_spot(self) -> None:
        if self.session and (spot := self.session.hot_spot):
            self.glide_to(spot)

    def frame_slide(self) -> None:
        if session := self.session:
            self.camera.jump(*session.view.framing(session.slide.bounds.corners, 1.05))

    def fly_to(self, box: Box, margin: float = TILE_MARGIN) -> None:
        if session := self.session:
            # The outline stays on the tile whose evidence is being looked at.
            centre = (session.shown.box if session.shown else box).centre
            self.picker.place(centre)
            framing = session.view.framing(box.corners, margin)
            self.camera.glide(*framing, arrived=lambda: self.picker.place(centre))
            self.place_shown.emit(box)

    def _schedule_cells(self, _event: object) -> None:
        self._at_rest.start(_AT_REST)

    def _draw_cells(self) -> None:
        if self.session and self.session.view.is_drawable:
            self.session.draw_cells(self.shows_cells)
            self.cell_pointed.emit()

    def _point_at(self, point: tuple[float, float]) -> None:
        if self.session and len(self.session.cells.cells) and self.session.cells.point_at(*point):
            self.cell_pointed.emit()

    def _let_go(self, session: SlideSession) -> None:
        if session is self.session:
            self.leaving.emit()
            self.scoring_must_stop.emit()

    def _use(self, session: SlideSession | None) -> None:
        previous = self.session
        self.camera.stop()
        self.leaving.emit()
        self.scoring_must_stop.emit()
        if previous:
            previous.preview = None
        self.session = session
        if session and not (previous and session.layer is previous.layer) and self._is_started:
            self.frame_slide()
        self.show_problem(None)
        if session is not previous:
            self.cases.use(session)
        if session and session is not previous:
            self._take_up(session)
        self.mouse.use(session)
        self.picker.use(session)
        self.set_opacity(self._opacity)
        self.slide_changed.emit()
        self.refresh()

    def _take_up(self, session: SlideSession) -> None:
        self.slide_opened.emit(session)
        self.model = model_for(session, self.model, row := self.cases.row)
        if take_scored_pixel_size(session):
            self.frame_slide()
        if row:
            session.editor.take_case(row.case, row.block)
        corrections = first_corrections(session, self.usual, self.model.assay, self.tray)
        if names := session.editor.start_with(corrections):
            self.show_news(f"This slide starts with {names}. Undo takes that back.")
