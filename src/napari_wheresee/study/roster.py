"""Which slides a study should have, by its sheets and reviews, and whose a lost one is."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from napari_wheresee.assays.stains import GUIDES
from napari_wheresee.cohort.index import Expected, listed_path, path_of
from napari_wheresee.cohort.results import Results
from napari_wheresee.cohort.sheet import Sheet, SlideNames
from napari_wheresee.cohort.worklist import name_in
from napari_wheresee.common.case_names import case_key
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.review.decisions import Subject
from napari_wheresee.review.storage.file import read_review
from napari_wheresee.review.storage.places import NamedReview, Strays, reviews_in, stamp_in
from napari_wheresee.slides.scenes import file_of
from napari_wheresee.study.specimens import Specimen

_NOT_IN_SHEET = "The sheet lists it, but it is not there."
_NOT_IN_RUN = (
    "It is in the sheet or map that was scored, but it is not among these slides. To leave it "
    "out, take it off the sheet and score again."
)
_WITHOUT_SLIDE = (
    "Its review is there, but the slide is not. To leave it out, move {} out of the folder."
)


class Roster:
    """The slides that a study should have. `former` maps each one there to its former paths."""

    def __init__(
        self,
        folder: Path,
        former: Mapping[Path, Sequence[Path]],
        results: Results,
        sheet: Sheet | None,
    ) -> None:
        self._folder = folder
        self._now = {was: path for path, paths in former.items() for was in paths}
        self._former_names = SlideNames([*self._now])
        self._listed = sheet.expected if sheet else []
        restated = {key for each in self._listed for key in _cases_and_assay(each)}
        self._remembered = [
            each
            for each in results.expected_with([*former, *self._now])
            if restated.isdisjoint(_cases_and_assay(each))
        ]

    def completed(self, found: Sequence[Specimen], strays: Strays) -> list[Specimen]:
        """Return the specimens with the sheet's cases, and one for every slide that is missing."""
        without_slide = {each.slide: each for each in reversed(strays)}
        specimens = [*found]
        for path, review in reversed(without_slide.items()):
            why = _WITHOUT_SLIDE.format(review.path.name)
            specimens.append(Specimen.lost(path, name_in(self._folder, path), why))
        paths = [each.path for each in specimens]
        names = SlideNames([*paths, *map(file_of, paths)])
        listed, unfound = self._match_rows(self._listed, names)
        remembered, forgotten = self._match_rows(self._remembered, names)
        whole = [
            each
            for specimen in specimens
            for each in _attribute(specimen, *(_row_of(specimen, r) for r in (listed, remembered)))
        ]
        present = {(case_key(each.case), each.assay_name) for each in whole}
        missing = {
            each.name: (each, _NOT_IN_RUN) for each in forgotten if self._is_due(each, present)
        }
        missing |= {each.name: (each, _NOT_IN_SHEET) for each in unfound}
        for name, (row, why) in missing.items():
            whole += _copy_per_case(Specimen.lost(self._folder / name, name, why), row)
        return whole

    def _match_rows(
        self, rows: Sequence[Expected], names: SlideNames
    ) -> tuple[dict[Path, Expected], list[Expected]]:
        """Return the rows that name a slide, and the rest."""
        found, unnamed, rest = dict[Path, Expected](), [], []
        # A name that fits several slides is none that is missing.
        for row in rows:
            with suppress(ValueError):
                if path := names.slide(row.name):
                    found[path] = row
                else:
                    unnamed.append(row)
        named = set(found)
        for row in unnamed:
            with suppress(ValueError):
                if (was := self._former_names.slide(row.name)) and self._now[was] not in named:
                    found[self._now[was]] = row
                else:
                    rest.append(row)
        return found, rest

    def _is_due(self, row: Expected, present: set[tuple[str, str]]) -> bool:
        """Return whether an absent slide was in this folder, or a case that is here needs it."""
        was_here = row.address and path_of(row.address).is_relative_to(listed_path(self._folder))
        return bool(was_here) or not present.isdisjoint(_cases_and_assay(row))


def _cases_and_assay(row: Expected) -> list[tuple[str, str]]:
    return [(case_key(case), row.assay) for case in (row.case, *row.mapped_cases) if case]


def _row_of(specimen: Specimen, rows: Mapping[Path, Expected]) -> Expected | None:
    return rows.get(specimen.path) or rows.get(file_of(specimen.path))


def _attribute(
    specimen: Specimen, listed: Expected | None, remembered: Expected | None
) -> Iterator[Specimen]:
    if specimen.basis is None:
        reviewed = (
            each for each in reviews_in(specimen.path.parent) if each.slide == specimen.path
        )
        rows = [*filter(None, (listed, *map(_row_in, reviewed), remembered))]
        known = next((row for row in rows if row.case or row.mapped_cases), None)
        assay = next((row.assay for row in rows if row.assay), "")
        row = known or Expected(name="", case=specimen.case)
        yield from _copy_per_case(specimen, row.model_copy(update={"assay": assay}))
        return
    if remembered and not listed and remembered.assay in GUIDES:
        listed = remembered
    if listed and listed.assay != specimen.assay_name:
        problem = f"The sheet gives the assay {listed.assay}, but it was scored otherwise."
        problems = (*specimen.problems, problem)
        specimen = replace(specimen, problems=problems, expected_assay=listed.assay)
    yield (
        replace(specimen, case=listed.case, block=listed.block or specimen.block)
        if listed and listed.case and not specimen.core
        else specimen
    )


def _copy_per_case(lost: Specimen, row: Expected) -> list[Specimen]:
    """Return a lost slide once for each of its cases, of which a microarray has many."""
    cases = row.mapped_cases or [row.case]
    return [replace(lost, case=case, expected_assay=row.assay, block=row.block) for case in cases]


def _row_in(file: NamedReview) -> Expected | None:
    """Return what a review says of its slide, whatever has become of that."""
    if (stamp := stamp_in(file.path)) is None:
        return None
    try:
        review = read_review(file.path, stamp).review
    except WhereSeeError:
        return None
    sources = (review.score_map, *review.spots[-1:])
    subjects = [Subject.of(each.basis) for each in sources if each]
    subjects += [each.subject for each in (review.final, *review.decisions[-1:]) if each]
    case_map = review.array.case_map if review.array else None
    return Expected(
        name=file.slide.name,
        assay=(subjects[0].assay or subjects[0].marker) if subjects else "",
        case=review.case.accession,
        mapped_cases=tuple(dict.fromkeys(case_map.cases.values())) if case_map else (),
    )
