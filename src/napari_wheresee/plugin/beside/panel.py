"""The section beside the canvas: opening and aligning it, swapping, and matching points."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QSizePolicy, QWidget

from napari_wheresee.alignment.aligning import align
from napari_wheresee.alignment.alignment import Alignment, Pair
from napari_wheresee.common.case_names import case_key
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.progress import Progress
from napari_wheresee.plugin import keys
from napari_wheresee.plugin.beside.linked_view import LinkedView
from napari_wheresee.plugin.beside.section_view import Vector
from napari_wheresee.plugin.mouse import Point, Tool
from napari_wheresee.plugin.napari_private import add_beside_canvas
from napari_wheresee.plugin.other_slides import check_same_block, title_of
from napari_wheresee.plugin.session import SlideSession
from napari_wheresee.plugin.state import DockState
from napari_wheresee.plugin.widgets.layouts import button, column, on_click, row, toggle
from napari_wheresee.plugin.widgets.text import SMALL_STYLE, WARNING_STYLE, Text
from napari_wheresee.slides import Slide, open_slide
from napari_wheresee.tissue.survey import survey

_MATCH = "Match points"
_HOW_TO_MATCH = "Click a spot on either slide, and then the same spot on the other."


class Beside(QWidget):
    def __init__(self, state: DockState) -> None:
        super().__init__()
        self._state, self._job = state, state.job("align the sections")
        self._session: SlideSession | None = None
        self._alignment: Alignment | None = None
        self._pairs: list[Pair] = []
        # The pair that is being clicked: its spot on the canvas, and its spot on this section.
        self._spots: list[Point | None] = [None, None]
        self.view = LinkedView(state)
        self.title, self.status = Text(style="font-weight: bold;"), Text()
        self.swap, self.close_it = button("Swap", f"Key: {keys.SWAP}"), button("Close")
        self.match = toggle(_MATCH, "Put a poor alignment right with two or three pairs of clicks.")
        self.forget = button("Forget points")
        self._lay_out()
        on_click(self.swap, self._swap)
        on_click(self.close_it, self._close)
        on_click(self.match, self._toggle_matching)
        on_click(self.forget, lambda: self._align([]))
        self.view.clicked.connect(partial(self._take_spot, 1))
        state.beside_wanted.connect(self._open)
        state.slide_changed.connect(self._follow_slide)
        state.mouse.tool_changed.connect(self._follow_tool)
        state.changed.connect(self._refresh)
        state.closing.connect(self._detach)

    def _lay_out(self) -> None:
        """Lay the bar over the picture, so that both slides have the same height."""
        bar, buttons = QWidget(), (self.forget, self.match, self.swap, self.close_it)
        for each in buttons:
            each.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        bar.setLayout(inner := column(row((self.title, 1), *buttons), self.status))
        inner.setContentsMargins(4, 2, 4, 2)
        bar.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        bar.setStyleSheet(f"* {{ {SMALL_STYLE} }} QPushButton {{ padding: 2px 5px; }}")
        self.view.setLayout(column(bar, None))
        self.setLayout(outer := column(self.view))
        outer.setContentsMargins(0, 2, 0, 2)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.hide()
        add_beside_canvas(self._state.viewer, self)

    def keys(self) -> keys.Actions:
        return {keys.SWAP: self._swap}

    def _detach(self) -> None:
        if self.view.slide:
            self.view.slide.close()
        self.view.slide = None
        # The window may have taken it along already.
        with suppress(RuntimeError):
            self.deleteLater()

    def _open(self, path: Path) -> None:
        with self._state.acting():
            slide = open_slide(path, self._state.tray_mpp, self._state.tray_icc)
            was_open = self._state.beside is not None
            self._forget()
            self._state.beside, self._session = path, self._state.session
            self._say("Aligning…")
            session = self._session
            shows_all = (
                session
                and session.slide.bounds.clipped(session.view.visible()) == session.slide.bounds
            )
            self.show()
            opened = partial(self._show_section, slide, bool(shows_all and not was_open))
            self._job.start(partial(survey, slide), lambda _: opened(), self._show_refusal)

    def _show_section(self, slide: Slide, has_lost_room: bool) -> None:
        if has_lost_room:
            self._state.frame_slide()
        self.view.use(slide)
        self.view.show_all()
        self._align(None)

    def _close(self) -> None:
        self._forget()
        self.hide()

    def _forget(self) -> None:
        self._job.cancel()
        self._stop_matching()
        if self.view.slide:
            self.view.slide.close()
        self._alignment = self._state.beside = None
        self.view.use(None)
        self.view.link(None)

    def _align(self, pairs: Sequence[Pair] | None, keeps_place: bool = False) -> None:
        session, other = self._state.session, self.view.slide
        if not (session and other):
            return

        def work(progress: Progress) -> Alignment:
            return align(session.slide, other, pairs, progress)

        if not pairs:
            self._alignment = None
            self.view.link(None)
        try:
            check_same_block(self._state, other.path)
        except WhereSeeError as error:
            self._show_refusal(str(error))
        else:
            self._say("Aligning…")
            self._job.start(work, partial(self._use_alignment, keeps_place), self._show_refusal)

    def _use_alignment(self, keeps_place: bool, alignment: Alignment) -> None:
        self._alignment, view = alignment, self.view
        if keeps_place and self._state.session and alignment.covers_second(view.centre):
            centre = alignment.to_first(view.centre)
            pixel = np.linalg.norm(view.turn, 2) / np.linalg.norm(alignment.turn_at(centre), 2)
            self._state.camera.jump(*self._state.session.view.centring(centre, float(pixel)))
        is_corrected = self.match.isChecked()
        self._stop_matching()
        self._show_alignment()
        if is_corrected:
            self._state.alignment_corrected.emit()
            self._state.refresh()

    def _show_alignment(self) -> None:
        self.view.link(alignment := self._alignment)
        if alignment and (slide := self.view.slide):
            matched = f"{alignment.matched_share:.0%} of the tissue is matched"
            matched += f", to about {alignment.error * slide.mpp:.0f} µm" if slide.mpp else ""
            if alignment.clicked:
                matched = (
                    f"It follows the {len(alignment.clicked)} pairs of points that were clicked"
                )
            self._say(f"{'Only ' * alignment.is_poor}{matched}.", alignment.is_poor)

    def _show_refusal(self, problem: str) -> None:
        # A third pair can settle what two leave open. If three fail, one of them is wrong.
        self._pairs = self._pairs[:2] if len(self._pairs) < 3 else []
        self._show_spots()
        self._say(problem, True)

    def _say(self, text: str, is_problem: bool = False) -> None:
        self.status.display(text)
        self.status.setStyleSheet(WARNING_STYLE * is_problem)
        self._refresh()

    def _refresh(self) -> None:
        if path := self._state.beside:
            section, session = self._state.cases.survey.sections.get(path), self._state.session
            is_shown = section and session and not session.overlays.hidden
            self.title.display(title_of(self._state, path))
            self.view.regions = section.regions if section and is_shown else ()
            self.forget.setVisible(bool(self._alignment and self._alignment.clicked))
            self.view.update()

    def _swap(self) -> None:
        if self._state.beside and self._session and self._session.slide.path:
            self._state.slide_wanted.emit(self._state.beside)

    def _follow_slide(self) -> None:
        """Stay open for another slide of the case, which opens at the same place, or else close."""
        state, before, session = self._state, self._session, self._state.session
        if not (state.beside and before):
            return
        self._session = session
        cases = {case_key(each.editor.review.case.accession) for each in (before, session) if each}
        if session and session.slide.path == state.beside and before.slide.path:
            pixel = float(np.linalg.norm(self.view.turn, 2))
            state.camera.jump(*session.view.centring(self.view.centre, pixel))
            self._open(before.slide.path)
        elif session and (session.layer is before.layer or (len(cases) == 1 and "" not in cases)):
            self._align(None, keeps_place=session is not before and self._alignment is not None)
        else:
            self._close()

    # Matching points

    def _toggle_matching(self) -> None:
        self._state.mouse.toggle(Tool(_MATCH, lambda path: self._take_spot(0, path[0])))

    def _stop_matching(self) -> None:
        if self._state.mouse.tool == _MATCH:
            self._state.mouse.take(None)

    def _follow_tool(self) -> None:
        self.match.setChecked(is_matching := self._state.mouse.tool == _MATCH)
        if self._state.beside:
            self._pairs = [*self._alignment.clicked] if is_matching and self._alignment else []
            self._spots = [None, None]
            self._show_spots()
            if is_matching:
                self.view.link(None)
                self._say(_HOW_TO_MATCH)
            else:
                self._show_alignment()

    def _take_spot(self, side: int, point: Point | Vector) -> None:
        if not self.match.isChecked():
            return
        self._spots[side] = float(point[0]), float(point[1])
        first, second = self._spots
        if first and second:
            self._pairs.append((first, second))
            self._spots = [None, None]
            self._say("Click another pair, far from the first.")
            if self._pairs[1:]:
                self._align([*self._pairs])
        self._show_spots()

    def _show_spots(self) -> None:
        own, other = ([*(pair[at] for pair in self._pairs), self._spots[at]] for at in (0, 1))
        self.view.spots = [np.array(each) for each in other if each]
        self.view.update()
        if session := self._state.session:
            session.ring([each for each in own if each])
