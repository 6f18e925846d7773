"""agreement.json: how well readers, the machine and a reference agree. No key may be removed."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np
from pydantic import BaseModel

from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.review.conclusion import INDETERMINATE
from napari_wheresee.study.cases import Case, cases_of
from napari_wheresee.study.reference import Reference
from napari_wheresee.study.specimens import Answer, Specimen, problems_of
from napari_wheresee.study.statistics import Percentages, percentages
from napari_wheresee.training.evaluation.kappa import grades_apart, kappa_interval, quadratic_kappa

MACHINE, FINAL, REFERENCE = "machine", "final", "reference"


class Comparison(BaseModel):
    assay: str
    first: str
    second: str
    of: Literal["slides and cores", "cases"]
    scores: tuple[str, ...]
    # How many both have answered, even with no score, and how many cases those come from.
    count: int
    cases: int
    # The first's answers down, and the second's across. The last of each is no score.
    confusion: list[list[int]]
    # No score counts as a miss.
    same: int
    two_or_more_apart: int
    # Quadratic, over those that both scored, with a 95% interval over cases.
    kappa: float | None
    kappa_interval: tuple[float, float] | None
    percentages: Percentages | None
    # Those that kappa leaves out, because one of the two has no result for them.
    without_result: int = 0


class Disagreement(BaseModel):
    slide: str
    core: str | None
    case: str
    assay: str
    readers: dict[str, str]
    machine: str | None
    consensus: str | None
    # By reader, for those who signed one.
    percents: dict[str, float] = {}


class Readings(BaseModel):
    signed: int
    blind: int


class Agreement(BaseModel):
    format_version: Literal[1] = 1
    readers: dict[str, Readings]
    comparisons: list[Comparison]
    disagreements: list[Disagreement]
    warnings: list[str]


class _Item(NamedTuple):
    case: str
    answers: dict[str, Answer | None]


def agreement_of(specimens: Sequence[Specimen], reference: Reference | None = None) -> Agreement:
    readers = sorted({reader for each in specimens for reader in each.readings})
    names = {
        f"{each} (reader)" if each in (MACHINE, FINAL, REFERENCE) else each: each
        for each in readers
    }
    raters: dict[str, Callable[[Specimen], Answer | None]] = {
        name: partial(_reading, reader=reader) for name, reader in names.items()
    }
    raters |= {FINAL: lambda each: each.final, MACHINE: lambda each: Answer.counted(each.machine)}
    by_assay = defaultdict[str, list[Specimen]](list)
    for each in specimens:
        if each.basis and not (each.core and each.core.is_missing):
            by_assay[each.assay_name].append(each)
    for assay, own in by_assay.items():
        own += (each for each in specimens if not each.basis and each.assay_name in ("", assay))
    comparisons = [
        comparison
        for own in by_assay.values()
        for comparison in _comparisons(own, raters, reference or Reference({}, {}, []))
    ]
    if not comparisons:
        raise WhereSeeError(
            "There is nothing to compare: no scored slide or core has been signed, or has a "
            "result in a reference table."
        )
    return Agreement(
        readers={name: _readings(specimens, reader) for name, reader in names.items()},
        comparisons=comparisons,
        disagreements=[_disagreement(each) for each in specimens if each.readers_differ],
        warnings=[*_warnings(specimens, reference)],
    )


def _reading(specimen: Specimen, reader: str) -> Answer | None:
    """Return a reader's answer. A blind one stands, whatever they signed afterwards."""
    blind = (each for each in specimen.readings.get(reader, ()) if each.blind)
    signature = next(blind, None) or specimen.standing.get(reader)
    return Answer.signed(signature) if signature else None


def _readings(specimens: Sequence[Specimen], reader: str) -> Readings:
    read = [each.readings[reader] for each in specimens if _reading(each, reader)]
    return Readings(signed=len(read), blind=sum(any(s.blind for s in made) for made in read))


def _comparisons(
    specimens: Sequence[Specimen],
    raters: dict[str, Callable[[Specimen], Answer | None]],
    reference: Reference,
) -> Iterator[Comparison]:
    def of_case(case: Case) -> _Item:
        if case.lost:
            return _Item(case.name, {REFERENCE: reference.of_cases.get(case[:2])})
        answers = {name: case.final([*map(of, case.specimens)]) for name, of in raters.items()}
        machine = case.machine
        answers[MACHINE] = Answer(machine.score, machine.cells.percent if machine.cells else None)
        return _Item(case.name, answers | {REFERENCE: reference.of_cases.get(case[:2])})

    items = [
        _Item(
            each.case or each.name,
            {name: of(each) for name, of in raters.items() if each.basis}
            | {REFERENCE: reference.of_specimens.get(each.name)},
        )
        # A lost microarray is there once for each of its cases.
        for each in {each.name: each for each in specimens}.values()
    ]
    cases = [*map(of_case, cases_of(specimens))] if reference.of_cases else []
    for first, second in combinations([REFERENCE, *raters], 2):
        # The final result is made of the readers', so to compare them would flatter both.
        if second != FINAL or first == REFERENCE:
            yield from _compare(specimens[0], items, first, second, "slides and cores")
            if first == REFERENCE:
                yield from _compare(specimens[0], cases, first, second, "cases")


def _compare(
    example: Specimen,
    items: Sequence[_Item],
    first: str,
    second: str,
    of: Literal["slides and cores", "cases"],
) -> Iterator[Comparison]:
    both = [
        (i.case, a, b)
        for i in items
        if (a := i.answers.get(first)) and (b := i.answers.get(second))
    ]
    if not (both and example.basis):
        return
    scores = example.basis.scores
    grades = {name: grade for grade, name in enumerate((*scores, None))}
    _, cases = np.unique([case for case, _, _ in both], return_inverse=True)
    by_case = np.zeros((cases.max() + 1, len(grades), len(grades)), int)
    for case, (_, one, other) in zip(cases, both, strict=True):
        by_case[case, grades[one.score], grades[other.score]] += 1
    confusion = by_case.sum(axis=0)
    scored = confusion[:-1, :-1]
    pairs = [
        (a.percent, b.percent)
        for _, a, b in both
        if a.percent is not None and b.percent is not None
    ]
    yield Comparison(
        assay=example.assay_name,
        first=first,
        second=second,
        of=of,
        scores=scores,
        count=len(both),
        cases=len(by_case),
        confusion=confusion.tolist(),
        same=int(scored.trace()),
        two_or_more_apart=int(scored[grades_apart(len(scores)) >= 2].sum()),
        kappa=quadratic_kappa(scored),
        kappa_interval=kappa_interval(by_case[:, :-1, :-1]),
        percentages=percentages(pairs),
        without_result=len(items) - int(scored.sum()),
    )


def _disagreement(specimen: Specimen) -> Disagreement:
    said = {name: Answer.signed(each) for name, each in specimen.standing.items()}
    signed = specimen.consensus
    return Disagreement(
        slide=specimen.slide,
        core=specimen.core.name if specimen.core else None,
        case=specimen.case,
        assay=specimen.assay_name,
        readers={name: each.score or INDETERMINATE for name, each in said.items()},
        percents={name: each.percent for name, each in said.items() if each.percent is not None},
        machine=specimen.machine.score,
        consensus=(Answer.signed(signed).score or INDETERMINATE) if signed else None,
    )


def _warnings(specimens: Sequence[Specimen], reference: Reference | None) -> Iterator[str]:
    yield from problems_of(specimens)
    if reference and reference.unmatched:
        yield (
            f"Rows of the reference that give no result, or name nothing scored: "
            f"{len(reference.unmatched)}, the first being row {reference.unmatched[0]}."
        )
    sighted = (s for each in specimens for s in (*each.standing.values(), each.signed) if s)
    if any(not signature.blind for signature in sighted):
        yield (
            "Some results were signed with the machine's in view, and may hold its percentage. "
            "Their agreement with the machine is no test of it."
        )
