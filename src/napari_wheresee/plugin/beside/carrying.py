"""Proposing another section's regions for the slide on show."""

from pathlib import Path
from weakref import WeakSet

from napari_wheresee.alignment.aligning import align
from napari_wheresee.alignment.carrying import Carried, carry_regions
from napari_wheresee.cohort.results import Results
from napari_wheresee.cohort.worklist import stored_review
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.progress import Progress
from napari_wheresee.geometry.regions import Region, portable_regions
from napari_wheresee.plugin.other_slides import check_same_block
from napari_wheresee.plugin.session import SlideSession
from napari_wheresee.plugin.state import DockState
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.to_do import Step
from napari_wheresee.slides import open_slide

_WAY_FORWARD = "Show the two side by side and match points, or draw the regions here."


class Carrying:
    def __init__(self, state: DockState) -> None:
        self._state, self._job = state, state.job("carry the regions")
        self._offered: WeakSet[Editor] = WeakSet()
        self._last_carried: dict[Path | None, tuple[Region, ...]] = {}
        state.carrying_wanted.connect(self._carry)
        state.slide_changed.connect(self._cancel)
        state.changed.connect(self._offer)
        state.cases.progressed.connect(self._offer)
        state.alignment_corrected.connect(self._start_afresh)

    def _start_afresh(self) -> None:
        self._last_carried.clear()
        self._cancel()

    def _cancel(self) -> None:
        """Stop carrying, and let an offer that has not arrived be made again."""
        self._job.cancel()
        self._offered.clear()

    def _offer(self) -> None:
        """Carry regions unasked to a marker's slide that has none, unless they were discarded.

        Those that are still proposed are carried anew, unless their source is known to be the same.
        """
        state, session, own = self._state, self._state.session, self._state.cases.section
        if not (session and own and own.details.accession) or session.editor in self._offered:
            return
        editor, review = session.editor, session.editor.review
        is_settled = review.proposed == () or portable_regions(review.regions) or editor.obstacle
        if is_settled or own.is_guide or state.is_hidden or not (case := state.cases.case):
            return
        sources = (
            each
            for each in case.sections
            if each.own_regions and each.shares_block_with(own)
            if not review.proposed or review.proposed[0].origin == self._origin(each.path)
        )
        source, carried = next(sources, None), self._last_carried.get(session.slide.path)
        if source and not (review.proposed and carried == source.regions):
            self._offered.add(editor)
            self._start(session, source.path)

    def _carry(self, path: Path) -> None:
        if session := self._state.session:
            with self._state.acting():
                session.editor.check_open()
                check_same_block(self._state, path)
                self._start(session, path)

    def _origin(self, path: Path) -> str:
        section = self._state.cases.survey.sections.get(path)
        return f"the {section.title} ({path.name})" if section and section.stain else path.name

    def _start(self, session: SlideSession, path: Path) -> None:
        state, origin = self._state, self._origin(path)
        section = state.cases.survey.sections.get(path)
        results = state.cases.survey.tray.results if state.cases.survey.tray else Results()

        def work(progress: Progress) -> Carried:
            with open_slide(path, state.tray_mpp, state.tray_icc) as source:
                review = stored_review(source, results, session.editor.reader.name)
                if not (regions := portable_regions(review.regions if review else ())):
                    raise WhereSeeError(f"No regions are drawn on {origin}.")
                try:
                    alignment = align(source, session.slide, progress=progress)
                    return carry_regions(regions, alignment, origin)
                except WhereSeeError as error:
                    raise WhereSeeError(f"{error} {_WAY_FORWARD}") from error

        def propose(carried: Carried) -> None:
            self._last_carried[session.slide.path] = section.regions if section else ()
            self._propose(session.editor, carried)

        state.show_news(f"Carrying the regions of {origin}…")
        self._job.start(work, propose, state.show_problem)

    def _propose(self, editor: Editor, carried: Carried) -> None:
        with self._state.acting():
            if not editor.review.signed:
                editor.propose(carried.regions)
                self._state.step_wanted.emit(Step.ACCEPT_REGIONS)
                self._state.show_problem(carried.remark or None)
