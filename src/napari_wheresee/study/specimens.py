"""All that is known of each slide or core of a study: the machine's result, and each person's."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from napari_wheresee.assays import Assay
from napari_wheresee.cohort.results import Results
from napari_wheresee.cohort.sheet import Sheet
from napari_wheresee.cohort.worklist import name_in, stored_review
from napari_wheresee.errors import WhereSeeError
from napari_wheresee.microarray.cores import Core
from napari_wheresee.progress import Progress, unreported
from napari_wheresee.review.conclusion import Conclusion
from napari_wheresee.review.decisions import Subject
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.record import Review, Signature
from napari_wheresee.review.stamp import SlideStamp
from napari_wheresee.review.storage.file import read_review, readers_reviews, tag_of
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.scoring.results.decided import SlideResult
from napari_wheresee.scoring.results.reasons import Code
from napari_wheresee.slides import open_slide

_OTHER_CASES = (
    "Its review gives other cases than `wheresee score` was given; the review's are used."
)


class Answer(NamedTuple):
    # None: it cannot be determined.
    score: str | None
    percent: float | None = None
    ultralow: bool | None = None

    @classmethod
    def signed(cls, signature: Signature) -> "Answer":
        final = Conclusion.signed_as(signature, None)
        return cls(final.score, signature.stained_percent if final.score else None, final.ultralow)

    @classmethod
    def counted(cls, result: SlideResult) -> "Answer":
        percent = result.cells.percent if result.cells and result.score else None
        return cls(result.score, percent, result.ultralow)


class Source(StrEnum):
    """Of a final result. The table holds the values."""

    UNSIGNED = "not signed"
    SIGNED = "signed"
    ONE_READER = "one reader"
    AGREED = "readers agree"
    DISPUTED = "readers disagree"
    CONSENSUS = "consensus"


@dataclass(frozen=True)
class Specimen:
    """A slide, or one core of a microarray."""

    path: Path
    # Its path within the study's folder.
    slide: str
    machine: SlideResult
    # With the shared review's decisions and corrections.
    reviewed: SlideResult
    core: Core | None = None
    case: str = ""
    basis: Basis | None = None
    # As they were judged, and then how each control on the slide reads.
    controls: tuple[str, ...] = ()
    # Of the shared review.
    signed: Signature | None = None
    # By reader, oldest first.
    readings: Mapping[str, Sequence[Signature]] = field(default_factory=dict)
    problems: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.slide} {self.core.name}" if self.core else self.slide

    @property
    def assay(self) -> Assay | None:
        return self.basis.assay if self.basis else None

    @property
    def assay_name(self) -> str:
        """A marker's own name, where it has no assay."""
        return self.assay.name if self.assay else self.basis.marker if self.basis else ""

    @property
    def standing(self) -> dict[str, Signature]:
        """The readers' signatures that have not been reopened."""
        return {name: made[-1] for name, made in self.readings.items() if not made[-1].reopened_at}

    @property
    def readers_differ(self) -> bool:
        return len({Answer.signed(each).score for each in self.standing.values()}) > 1

    @property
    def source(self) -> Source:
        if self.signed:
            return Source.CONSENSUS if len(self.readings) > 1 else Source.SIGNED
        if self.readers_differ:
            return Source.DISPUTED
        return (Source.UNSIGNED, Source.ONE_READER, Source.AGREED)[min(len(self.standing), 2)]

    @property
    def deciding(self) -> list[Signature]:
        """Those that the final result rests on."""
        if self.signed:
            return [self.signed]
        return [] if self.readers_differ else [*self.standing.values()]

    @property
    def final(self) -> Answer | None:
        if not (answers := [*map(Answer.signed, self.deciding)]):
            return None
        percents = [each.percent for each in answers if each.percent is not None]
        ultralow = answers[0].ultralow if len({a.ultralow for a in answers}) == 1 else None
        return Answer(answers[0].score, fmean(percents) if percents else None, ultralow)


def specimens_of(
    folder: Path,
    slides: Sequence[Path],
    results: Results,
    sheet: Sheet | None = None,
    progress: Progress = unreported,
) -> list[Specimen]:
    """A slide that cannot be read, or has no result, is there with the reason."""
    found: list[Specimen] = []
    for done, path in enumerate(slides):
        progress("Reading the reviews", done, len(slides))
        name = name_in(folder, path)
        listing = sheet.listings.get(path) if sheet else None
        try:
            own = [*_of_slide(path, name, results)]
        except WhereSeeError as error:
            failed = SlideResult(name, reason=Code.OTHER(error))
            own = [Specimen(path, name, failed, failed)]
        for each in own:
            if listing and each.basis and listing.assay != each.assay_name:
                problem = f"The sheet gives the assay {listing.assay}, but it was scored otherwise."
                each = replace(each, problems=(*each.problems, problem))
            found.append(
                replace(each, case=listing.case)
                if listing and listing.case and not each.core
                else each
            )
    return _with_one_spelling(found)


def _of_slide(path: Path, name: str, results: Results) -> Iterator[Specimen]:
    with open_slide(path, icc=False) as slide:
        stamp, shared = SlideStamp.of(slide), stored_review(slide, results)
    reviews = [read_review(each, stamp).review for each in readers_reviews(path, stamp)]
    if not (shared and (shared.score_map or shared.spots)):
        # The readers may have scored it themselves.
        first = next((each for each in reviews if each.score_map or each.spots), None)
        shared = (shared or Review(slide=stamp)).with_results(first) if first else shared
    if shared is None:
        nothing = SlideResult(name, reason=Code.NOTHING_SCORED())
        yield Specimen(path, name, nothing, nothing)
        return
    readers = {each.reader: Findings(each.following(shared), name) for each in reviews}
    stale = [_OTHER_CASES] * _has_other_cases(results.of(path, stamp), shared)
    for each in specimens_in(Findings(shared, name), path, readers):
        yield replace(each, problems=(*stale, *each.problems))


def _has_other_cases(stored: Review | None, review: Review) -> bool:
    """As after scoring again with a corrected map or sheet."""
    if stored is None:
        return False
    if stored.array and review.array:
        return stored.array.case_map not in (None, review.array.case_map)
    return stored.case.accession not in ("", review.case.accession)


def specimens_in(
    findings: Findings, path: Path, readers: dict[str, Findings]
) -> Iterator[Specimen]:
    """`findings` are of the slide's shared review."""
    shared, name = findings.review, findings.name
    subject = findings.basis and Subject.of(findings.basis)
    others = [r for r, own in readers.items() if own.basis and Subject.of(own.basis) != subject]
    readers = {reader: own for reader, own in readers.items() if reader not in others}
    controls = f"{shared.controls.capitalize()}.", *(each.verdict for each in findings.controls)
    problems = tuple(f"{each} read it by another assay, which is left out." for each in others)
    whole = Specimen(path, name, findings.machine, findings.reviewed, basis=findings.basis)
    whole = replace(whole, case=shared.case.accession, controls=controls, problems=problems)
    if (array := shared.array) is None:
        readings = {reader: made for reader, own in readers.items() if (made := _signatures(own))}
        signed = _signatures(findings)[-1] if shared.signed else None
        yield replace(whole, signed=signed, readings=readings)
        return
    assert findings.basis is not None
    as_counted = findings.tiles.uncorrected.recount(findings.basis).with_hot_spot(findings.machine)
    cores = zip(array.cores, as_counted.cores, findings.reviewed.cores, strict=True)
    for core, machine, reviewed in cores:
        yield replace(
            whole,
            core=core,
            case=reviewed.case or "",
            machine=machine,
            reviewed=reviewed,
            signed=findings.signed_core(core),
            readings={r: s for r, own in readers.items() if (s := own.signatures_of(core))},
            problems=(*array.warnings, *problems),
        )


def _signatures(findings: Findings) -> list[Signature]:
    """Older files keep the reader's percentage in the review alone."""
    made: list[Signature] = [*findings.review.sign_offs]
    if findings.review.signed and made[-1].stained_percent is None:
        made[-1] = replace(made[-1], stained_percent=findings.stained_percent)
    return made


def _with_one_spelling(specimens: list[Specimen]) -> list[Specimen]:
    """A reader may have typed their name in capitals on another day."""
    names: dict[str, str] = {}
    return [
        replace(s, readings={names.setdefault(tag_of(r), r): m for r, m in s.readings.items()})
        for s in specimens
    ]
