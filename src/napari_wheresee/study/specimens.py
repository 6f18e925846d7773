"""All that is known of each slide or core of a study: the machine's result, and each person's."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from napari_wheresee.assays import Assay
from napari_wheresee.microarray.cores import Core
from napari_wheresee.review.conclusion import Conclusion
from napari_wheresee.review.decisions import Subject
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.ish_count import SignedIsh
from napari_wheresee.review.record import Controls, Signature
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.scoring.results.decided import SlideResult
from napari_wheresee.scoring.results.reasons import Code, Reason
from napari_wheresee.scoring.results.wording import score_name, with_percent

# Readers agree on a percentage only within so many points.
TOLERANCE = 10
_FAILED_SINCE = "The controls were marked as inadequate after cores had been signed with a score."
_REMOVED_SINCE = "{} was removed after readers had signed it, and their results do not count."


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
    """Where a final result comes from. The table holds the values."""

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
    # How the controls were judged, and then how each control on the slide reads.
    controls: tuple[str, ...] = ()
    # The shared review's signature.
    signed: Signature | None = None
    # By reader, oldest first.
    readings: Mapping[str, Sequence[Signature]] = field(default_factory=dict)
    problems: tuple[str, ...] = ()
    # What a sheet or its review says that it is stained for.
    expected_assay: str = ""
    block: str = ""
    ish: SignedIsh | None = None

    @classmethod
    def lost(cls, path: Path, name: str, why: object) -> "Specimen":
        """Return a specimen that has no result, with the reason."""
        nothing = SlideResult(name, reason=why if isinstance(why, Reason) else Code.OTHER(why))
        return cls(path, name, nothing, nothing)

    @property
    def name(self) -> str:
        return f"{self.slide} {self.core.name}" if self.core else self.slide

    @property
    def assay(self) -> Assay | None:
        return self.basis.assay if self.basis else None

    @property
    def assay_name(self) -> str:
        """The assay's name, or the marker's own where it has no assay."""
        if self.basis is None:
            return self.expected_assay
        return self.assay.name if self.assay else self.basis.marker

    @property
    def standing(self) -> dict[str, Signature]:
        """The readers' signatures that have not been reopened."""
        return {name: made[-1] for name, made in self.readings.items() if not made[-1].reopened_at}

    @property
    def readers_differ(self) -> bool:
        answers = [*map(Answer.signed, self.standing.values())]
        is_percentage = self.assay and self.assay.score_at(0)
        return len({each.score for each in answers}) > 1 or bool(
            is_percentage and _are_apart(answers)
        )

    def in_words(self, signature: Signature) -> str:
        name = Conclusion.signed_as(signature, self.assay).name
        percent = Answer.signed(signature).percent
        return name if percent is None else f"{name}, {percent:.3g}%"

    def answers_in_words(self) -> str:
        """Return a line for each reader, with their comment, and one for the machine."""
        machine, assay = self.machine, self.assay
        name = with_percent(
            score_name(machine.score, machine.ultralow, assay), machine.cells, assay
        )
        said = (f"{e.by}: {self.in_words(e)}. {e.comment}".strip() for e in self.standing.values())
        return "\n".join([*said, f"Machine: {name or 'no score'}."])

    @property
    def consensus(self) -> Signature | None:
        """The shared review's signature, if it came after two readers' own."""
        firsts = (made[0] for made in self.readings.values())
        signed = self.signed
        return signed if signed and sum(each.at <= signed.at for each in firsts) > 1 else None

    @property
    def source(self) -> Source:
        if self.signed:
            return Source.CONSENSUS if self.consensus else Source.SIGNED
        if self.readers_differ:
            return Source.DISPUTED
        return (Source.UNSIGNED, Source.ONE_READER, Source.AGREED)[min(len(self.standing), 2)]

    @property
    def deciding(self) -> list[Signature]:
        """The signatures that the final result rests on."""
        if self.signed:
            return [self.signed]
        return [] if self.readers_differ else [*self.standing.values()]

    @property
    def final(self) -> Answer | None:
        if not (answers := [*map(Answer.signed, self.deciding)]):
            return None
        percents = [each.percent for each in answers if each.percent is not None]
        percent = fmean(percents) if percents and not _are_apart(answers) else None
        ultralow = answers[0].ultralow if len({a.ultralow for a in answers}) == 1 else None
        return Answer(answers[0].score, percent, ultralow)


def _are_apart(answers: Sequence[Answer]) -> bool:
    percents = [each.percent for each in answers if each.percent is not None]
    return bool(percents) and round(max(percents) - min(percents), 6) > TOLERANCE


def problems_of(specimens: Sequence[Specimen]) -> list[str]:
    """Return a line for each slide that has no result, and for whatever else is amiss."""
    lost = (f"{s.slide} has no result. {s.machine.reason}" for s in specimens if s.basis is None)
    others = (f"{each.slide}: {problem}" for each in specimens for problem in each.problems)
    return [*dict.fromkeys((*lost, *others))]


def specimens_in(
    findings: Findings, path: Path, readers: dict[str, Findings]
) -> Iterator[Specimen]:
    """Yield a slide's specimen, or one for each core. `findings` are of its shared review."""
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
        yield replace(
            whole, signed=signed, readings=readings, block=shared.case.block, ish=shared.ish
        )
        return
    assert findings.basis is not None
    as_counted = findings.tiles.uncorrected.recount(findings.basis).with_hot_spot(findings.machine)
    cores = zip(array.cores, as_counted.cores, findings.reviewed.cores, strict=True)
    for core, machine, reviewed in cores:
        own_signature = findings.signed_core(core)
        has_failed = shared.controls is Controls.INADEQUATE
        late = [_FAILED_SINCE] * bool(has_failed and own_signature and own_signature.score)
        read = {r: s for r, own in readers.items() if (s := own.signatures_of(core))}
        late += [_REMOVED_SINCE.format(core.name)] * bool(core.is_missing and read)
        yield replace(
            whole,
            core=core,
            case=reviewed.case or "",
            machine=machine,
            reviewed=reviewed,
            signed=own_signature,
            readings={} if core.is_missing else read,
            problems=(*array.warnings, *late, *problems),
        )


def _signatures(findings: Findings) -> list[Signature]:
    """Return the sign-offs, adding the percentage that older files keep in the review alone."""
    made: list[Signature] = [*findings.review.sign_offs]
    if findings.review.signed and made[-1].stained_percent is None:
        made[-1] = replace(made[-1], stained_percent=findings.stained_percent)
    return made
