"""A folder of slides to review, and where each of them stands."""

import logging
from collections.abc import Iterable
from contextlib import suppress
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel

from napari_wheresee.cells.classifier import Classifier
from napari_wheresee.cohort.index import INDEX_FILE, Expected
from napari_wheresee.cohort.kept_sheet import keep_sheet, kept_sheet
from napari_wheresee.cohort.results import Results
from napari_wheresee.cohort.sheet import Sheet
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.files import make_printable, read_versioned, write_text
from napari_wheresee.review.adopting import up_to_date
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.record import Review
from napari_wheresee.review.stamp import SlideStamp
from napari_wheresee.review.storage.file import read_review
from napari_wheresee.review.storage.places import (
    find_review,
    holds_readers_review,
    is_made_for,
    strays_below,
    strays_in,
    tag_of,
)
from napari_wheresee.scoring.results.wording import score_range
from napari_wheresee.slides import Slide, open_slide
from napari_wheresee.slides.finding import slides_at

CLASSIFIER_FILE = "wheresee-classifier.json"

log = logging.getLogger(__name__)


class SlideState(StrEnum):
    UNKNOWN = "…"
    UNREADABLE = "unreadable"
    # An H&E, or another stain that only shows where the tumour is.
    GUIDE = "guide stain"
    NOT_SCORED = "not scored"
    SCORED = "scored"
    IN_REVIEW = "in review"
    SIGNED = "signed off"
    REOPENED = "being amended"


class Standing(NamedTuple):
    state: SlideState
    score: str | None = None
    problem: str | None = None

    @property
    def is_read(self) -> bool:
        """Whether it has been signed at some time, or cannot be."""
        return self.state is SlideState.REOPENED or not self.is_waiting

    @property
    def is_waiting(self) -> bool:
        return self.state not in (SlideState.SIGNED, SlideState.UNREADABLE, SlideState.GUIDE)


def stored_review(slide: Slide, results: Results, reader: str = "") -> Review | None:
    """Return the slide's own review or a reader's, or else the results for it."""
    review = _read_stored(slide, results, reader)
    row = review and results.row_for(slide.path, review.slide)
    return review.in_case(row.case, row.block) if review and row else review


def _read_stored(slide: Slide, results: Results, reader: str) -> Review | None:
    stamp = SlideStamp.of(slide)
    own = find_review(slide.path, stamp, tag_of(reader), results.strays) if slide.path else None
    review = read_review(own, stamp).review if own else None
    if reader:
        shared = _read_stored(slide, results, "")
        return (
            (review or Review(slide=stamp, reader=reader)).following(shared) if shared else review
        )
    if review and review.signed:
        return review
    try:
        found = results.of(slide.path, stamp)
    except WhereSeeError:
        if not (review and review.score_map):
            raise
        return review
    return up_to_date(review, found) if review and found else review or found


def standing_of(findings: Findings | None, is_blind: bool = False) -> Standing:
    if findings and (array := findings.review.array):
        signed, cores = findings.signed_core_count, len(array.present)
        begun = signed or findings.coverage.pending or _has_work(findings.review)
        state = SlideState.IN_REVIEW if begun else SlideState.SCORED
        state = SlideState.REOPENED if all(map(findings.signatures_of, array.present)) else state
        return Standing(SlideState.SIGNED if signed == cores else state, f"{signed} of {cores}")
    if findings and findings.review.signed:
        return Standing(SlideState.SIGNED, findings.conclusion.name)
    if findings is None or not (findings.basis or findings.regions):
        return Standing(SlideState.NOT_SCORED)
    review = findings.review
    if review.sign_offs:
        state = SlideState.REOPENED
    elif _has_work(review) or not review.score_map or findings.is_unfinished:
        state = SlideState.IN_REVIEW
    else:
        state = SlideState.SCORED
    if is_blind:
        return Standing(state, "hidden")
    result, assay = findings.brief, findings.assay
    score = score_range(result, assay)
    if score and result.sample:
        score += " (sample)"
    return Standing(state, score, None if findings.is_unfinished else result.reason)


def _has_work(review: Review) -> bool:
    corrected = review.corrections.strokes, review.corrections.cells
    return any((review.decisions, review.final, review.control_pieces, *corrected))


def name_in(folder: Path, path: Path) -> str:
    return make_printable(path.name if path == folder else path.relative_to(folder).as_posix())


def results_near(folder: Path) -> Results:
    """Return the results in the folder, and in the folders beside it and directly in it."""
    results = Results()
    # Later ones take precedence.
    for pattern in (f"../*/{INDEX_FILE}", f"*/{INDEX_FILE}", INDEX_FILE):
        with suppress(OSError):
            for index in sorted(folder.glob(pattern), key=lambda each: each.stat().st_mtime):
                try:
                    results.add(index.parent, is_chosen=False)
                except WhereSeeError as error:
                    log.warning("%s", error)
    return results


class _KeptClassifier(BaseModel):
    format_version: Literal[1] = 1
    classifier: Classifier | None


class Worklist:
    """A tray: the slides of a folder with their results. `slides` limits it to some of them."""

    def __init__(self, folder: Path, slides: list[Path] | None = None) -> None:
        self.folder, self.slides = folder, slides or slides_at(folder)
        self.results = results_near(folder if folder.is_dir() else folder.parent)
        self.results.strays = strays_in(folder) if slides else [*strays_below(folder, self.slides)]
        # The stray reviews that fit none of the slides that have been read so far.
        self.without_slide = [*self.results.strays]
        # Why the tray's own sheet is not used, if it is not.
        self.problem: str | None = None
        self._read_sheet()

    def confirm(self, rows: Iterable[Expected]) -> Path:
        """Save these slides' cases in the tray's sheet, beside the others, and return its path."""
        if self.problem:
            raise WhereSeeError(f"{self.problem} Mend it or delete it first.")
        kept = {each.address or each.name: each for each in (*self.results.confirmed, *rows)}
        path = keep_sheet(self.folder, kept.values())
        self._read_sheet()
        return path

    def _read_sheet(self) -> None:
        try:
            if path := kept_sheet(self.folder):
                self.results.use_sheet(Sheet(path, self.slides, self.folder).expected)
        except WhereSeeError as error:
            self.problem = str(error)

    @cached_property
    def has_readers(self) -> bool:
        """Whether a named reader had a review beside its slides when it was opened."""
        return any(map(holds_readers_review, {each.parent for each in self.slides}))

    def kept_classifier(self) -> Classifier | None:
        path = self.folder / CLASSIFIER_FILE
        return read_versioned(path, _KeptClassifier).classifier if path.is_file() else None

    def keep_classifier(self, classifier: Classifier | None) -> None:
        """Save the classifier for the tray's other slides. None removes it."""
        kept = _KeptClassifier(classifier=classifier and classifier.for_other_slides)
        write_text(self.folder / CLASSIFIER_FILE, kept.model_dump_json() + "\n")

    def findings(self, path: Path, reader: str = "") -> Findings | None:
        with open_slide(path, icc=False) as slide:
            stamp, review = SlideStamp.of(slide), stored_review(slide, self.results, reader)
            self.without_slide = [
                e for e in self.without_slide if not is_made_for(e, stamp) and e.path.exists()
            ]
            return Findings(review, slide.name) if review else None
