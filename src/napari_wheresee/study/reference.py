"""A table of known results, by slide, by core or by case."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from napari_wheresee.assays import assay_named
from napari_wheresee.cohort.sheet import ASSAY, SLIDE, SlideNames
from napari_wheresee.common.case_names import case_key
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.spreadsheets import CASE, Column, has_headings, read_table
from napari_wheresee.microarray.names import place_of
from napari_wheresee.review.conclusion import INDETERMINATE
from napari_wheresee.review.signing import check_percent, score_at
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.study.specimens import Answer, Specimen

_SCORE = Column("score", ("result", "final result", "category", "label", "grade"))
_PERCENT = Column(
    "percent", ("percent positive", "% positive", "% stained", "percentage", "final percent")
)
_OPTIONAL = (SLIDE, Column("core", ("position",)), CASE, ASSAY)
_UNKNOWN = {"", "-", "na", "n/a", "none", "?"}


class Reference(NamedTuple):
    # By a specimen's name, and by a case's name and assay.
    of_specimens: dict[str, Answer]
    of_cases: dict[tuple[str, str], Answer]
    # The numbers of the rows that give no result, or name nothing in the study.
    unmatched: list[str]


def read_reference(path: Path, specimens: Sequence[Specimen]) -> Reference:
    reference, names = Reference({}, {}, []), SlideNames([each.path for each in specimens])
    by_key = defaultdict[object, list[Specimen]](list)
    for each in specimens:
        if each.basis:
            by_key[each.path, each.core and each.core.place].append(each)
            by_key[case_key(each.case)].append(each)
    needed = next((each for each in (_SCORE, _PERCENT) if has_headings(path, [each])), None)
    if needed is None:
        raise WhereSeeError(f"Cannot use {path}: no row in it has the heading score or percent.")
    columns = [each._replace(required=each is needed) for each in (*_OPTIONAL, _SCORE, _PERCENT)]
    for number, cells in read_table(path, columns, spread=True):
        try:
            if not (cells["slide"] or cells["case"]):
                raise ValueError("it names neither a slide nor a case")
            place = place_of(cells["core"]) or cells["core"] or None
            key = (
                (names.slide(cells["slide"]), place) if cells["slide"] else case_key(cells["case"])
            )
            if not _add(reference, cells, by_key[key]):
                reference.unmatched.append(number)
        except (ValueError, WhereSeeError) as error:
            cause = str(error).rstrip(".")
            raise WhereSeeError(f"Cannot use {path}, row {number}: {cause}.") from error
    if not (reference.of_specimens or reference.of_cases):
        raise WhereSeeError(f"Cannot use {path}: it gives a result for nothing in this study.")
    return reference


def _add(reference: Reference, cells: dict[str, str], named: list[Specimen]) -> bool:
    if text := cells["assay"]:
        named = [each for each in named if _is_of(each, text)]
    if not named:
        return False
    if len({each.assay_name for each in named}) > 1:
        raise ValueError(f"case {cells['case']} has several assays, so name one in a column assay")
    first = named[0]
    assert first.basis is not None
    if (answer := _answer(cells["score"], cells["percent"], first.basis)) is None:
        return False
    if cells["slide"]:
        known = reference.of_specimens.setdefault(first.name, answer)
    else:
        known = reference.of_cases.setdefault((first.case, first.assay_name), answer)
    if known != answer:
        raise ValueError("an earlier row gives it another result")
    return True


def _is_of(specimen: Specimen, text: str) -> bool:
    """Return whether `text` names the specimen's assay. HER2 stands for any of its assays."""
    if (assay := specimen.assay) is None:
        return specimen.assay_name.casefold() == text.casefold()
    return assay.is_for(text) or assay_named(text) is assay


def _answer(score: str, percent: str, basis: Basis) -> Answer | None:
    stained = None
    if percent.casefold() not in _UNKNOWN:
        if not re.fullmatch(r"[0-9]+([.,][0-9]+)?\s*%?", percent):
            raise ValueError(f"{percent!r} is no number from 0 to 100")
        check_percent(stained := float(percent.rstrip("% ").replace(",", ".")))
    if score.casefold() in _UNKNOWN:
        return Answer(due, stained) if (due := score_at(stained, basis)) else None
    names: dict[str, str | None] = {INDETERMINATE: None}
    for each in basis.scores:
        # A spreadsheet makes a number of +2, and people leave the sign out.
        names |= dict.fromkeys((each.casefold(), each.rstrip("+"), f"+{each.rstrip('+')}"), each)
        names |= dict.fromkeys(basis.assay.spellings(each) if basis.assay else (), each)
    if basis.assay and basis.assay.ultralow_name:
        names[basis.assay.ultralow_name] = basis.scores[0]
    if (text := " ".join(score.casefold().split())) not in names:
        raise ValueError(f"{score!r} is none of {', '.join(basis.scores)}")
    # A report's "positive" of 5% is this assay's "low positive".
    said, due = names[text], score_at(stained, basis)
    if said and due and abs(basis.scores.index(said) - basis.scores.index(due)) > 1:
        raise ValueError(f"{stained:g}% cannot be {said}")
    return Answer(said and (due or said), stained)
