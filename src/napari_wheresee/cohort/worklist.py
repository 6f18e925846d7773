"""A folder of slides to review, and where each of them stands."""

import logging
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from napari_wheresee.cohort.index import INDEX_FILE
from napari_wheresee.cohort.results import Results
from napari_wheresee.errors import WhereSeeError
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.record import Review
from napari_wheresee.review.stamp import SlideStamp
from napari_wheresee.review.storage.file import find_review, read_review
from napari_wheresee.slides import Slide, open_slide
from napari_wheresee.slides.finding import slides_at

log = logging.getLogger(__name__)


class SlideState(StrEnum):
    UNKNOWN = "…"
    UNREADABLE = "unreadable"
    NOT_SCORED = "not scored"
    SCORED = "scored"
    IN_REVIEW = "in review"
    SIGNED = "signed off"
    REOPENED = "being amended"


class Standing(NamedTuple):
    state: SlideState
    score: str | None = None
    problem: str | None = None


def stored_review(slide: Slide, results: Results) -> Review | None:
    """The slide's own review, or else the results for it."""
    stamp = SlideStamp.of(slide)
    own = find_review(slide.path, stamp) if slide.path else None
    review = read_review(own, stamp).review if own else None
    if review and (review.score_map or review.signed):
        return review
    found = results.of(slide.path, stamp)
    return review.with_results(found) if review and found else review or found


def standing_of(findings: Findings | None) -> Standing:
    if findings and (signed := findings.review.signed):
        return Standing(SlideState.SIGNED, signed.score)
    if findings is None or not (findings.basis or findings.regions):
        return Standing(SlideState.NOT_SCORED)
    review = findings.review
    if review.sign_offs:
        state = SlideState.REOPENED
    elif review.decisions or review.final or not review.score_map or findings.coverage.pending:
        state = SlideState.IN_REVIEW
    else:
        state = SlideState.SCORED
    return Standing(
        state, findings.brief.score, None if findings.coverage.pending else findings.brief.reason
    )


class Worklist:
    def __init__(self, folder: Path) -> None:
        self.folder, self.slides, self.results = folder, slides_at(folder), Results()
        # Later ones take precedence.
        for pattern in (f"../*/{INDEX_FILE}", f"*/{INDEX_FILE}", INDEX_FILE):
            with suppress(OSError):
                for index in sorted(folder.glob(pattern), key=lambda each: each.stat().st_mtime):
                    try:
                        self.results.add(index.parent)
                    except WhereSeeError as error:
                        log.warning("%s", error)

    def findings(self, path: Path) -> Findings | None:
        with open_slide(path, icc=False) as slide:
            review = stored_review(slide, self.results)
            return Findings(review, slide.name) if review else None

    def standing(self, path: Path) -> Standing:
        try:
            return standing_of(self.findings(path))
        except WhereSeeError as error:
            return Standing(SlideState.UNREADABLE, problem=str(error))
