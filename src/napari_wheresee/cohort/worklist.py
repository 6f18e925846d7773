"""A folder of slides to review, with the results that `wheresee score --out` has for them."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from napari_wheresee.cohort.index import INDEX_FILE, SCORES_SUFFIX, read_index
from napari_wheresee.errors import WhereSeeError
from napari_wheresee.review.file import find_review, read_review
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.record import Review, SlideStamp
from napari_wheresee.slides import Slide, open_slide
from napari_wheresee.slides.finding import slides_at

SIGNED, UNREADABLE = "signed off", "unreadable"


class Standing(NamedTuple):
    state: str
    score: str | None = None
    problem: str | None = None


class Results:
    """Output folders. A slide is found in them by its content, wherever it has moved."""

    def __init__(self) -> None:
        self._files: dict[str, Path] = {}

    def add(self, folder: Path) -> None:
        if not (folder / INDEX_FILE).exists():
            raise WhereSeeError(f"{folder} holds no results of `wheresee score --out`.")
        for listed in read_index(folder).values():
            if listed.edition and listed.figures.get("status") != "failed":
                self._files[listed.identity] = folder / f"{listed.name}{SCORES_SUFFIX}"

    def of(self, stamp: SlideStamp) -> Review | None:
        path = self._files.get(stamp.identity)
        return read_review(path, stamp) if path else None


def stored_review(slide: Slide, results: Results) -> Review | None:
    """The slide's own review, or else the results for it."""
    stamp = SlideStamp.of(slide)
    own = find_review(slide.path, stamp) if slide.path else None
    review = read_review(own, stamp) if own else None
    if review and (review.score_map or review.signed):
        return review
    found = results.of(stamp)
    return review.with_results(found) if review and found else review or found


def standing_of(findings: Findings | None) -> Standing:
    if findings is None or not (findings.basis or findings.review.regions):
        return Standing("not scored")
    review = findings.review
    if review.signed:
        return Standing(SIGNED, review.signed.score)
    if review.sign_offs:
        state = "reopened"
    elif review.notes or not review.score_map or findings.coverage.pending:
        state = "in review"
    else:
        state = "scored"
    return Standing(state, findings.reviewed.score, findings.reviewed.reason)


class Worklist:
    def __init__(self, folder: Path) -> None:
        self.folder, self.slides, self.results = folder, slides_at(folder), Results()
        # Later ones take precedence.
        for pattern in (f"../*/{INDEX_FILE}", f"*/{INDEX_FILE}", INDEX_FILE):
            with suppress(OSError):
                for index in sorted(folder.glob(pattern), key=lambda each: each.stat().st_mtime):
                    with suppress(WhereSeeError):
                        self.results.add(index.parent)

    def findings(self, path: Path) -> Findings | None:
        with open_slide(path, icc=False) as slide:
            review = stored_review(slide, self.results)
            return Findings(review, slide.name) if review else None

    def standing(self, path: Path) -> Standing:
        try:
            return standing_of(self.findings(path))
        except WhereSeeError as error:
            return Standing(UNREADABLE, problem=str(error))
