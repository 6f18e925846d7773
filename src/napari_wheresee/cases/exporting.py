"""Exporting what is stored for slides that are not open."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from napari_wheresee.assays.stains import GUIDES
from napari_wheresee.cases.case_files import StoredCase, file_name, suffix_of
from napari_wheresee.cases.sections import Section, read_section
from napari_wheresee.cohort.results import Results
from napari_wheresee.cohort.worklist import Worklist, stored_review
from napari_wheresee.common.case_names import case_key
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.files import unused_name
from napari_wheresee.common.logs import NOTICE, explain_error
from napari_wheresee.common.progress import Progress, unreported
from napari_wheresee.exporting.export import export, format_of
from napari_wheresee.review.adopting import unused_results
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.stamp import SlideStamp
from napari_wheresee.scoring.results.basis import open_as_scored
from napari_wheresee.slides import open_slide
from napari_wheresee.slides.identity import content_of
from napari_wheresee.slides.scenes import file_of, scene_mark

NAME = "NAME"

log = logging.getLogger(__name__)


def export_stored(
    slides: Sequence[Path],
    patterns: Sequence[Path],
    tray: Worklist,
    anonymous: bool = False,
    progress: Progress = unreported,
    reader: str = "",
) -> Iterator[Path | str]:
    """Yield each file that is written, and each slide's problem. NAME in a pattern is a slide's
    name, or a case's. The slides' files are of the `reader`'s own reviews, if one is named."""
    for pattern in patterns:
        suffix = suffix_of(pattern) or format_of(pattern).suffix
        if slides[1:] and NAME not in pattern.name:
            example = pattern.with_name(NAME + suffix)
            raise WhereSeeError(f"For several slides, put {NAME} in each file's name: {example}.")
    names, cases = _Names(tray.results, anonymous), _Cases(tray, anonymous)
    of_cases = [each for each in patterns if suffix_of(each)]
    of_slides = [each for each in patterns if each not in of_cases]
    for done, path in enumerate(slides):
        progress("Exporting", done, len(slides))
        try:
            row = tray.results.row_of(path)
            if of_slides and not (slides[1:] and row and row.assay in GUIDES):
                yield from _export(path, of_slides, tray.results, names, anonymous, reader)
            if of_cases:
                yield from cases.export(path, of_cases)
        except Exception as error:  # whatever one slide does, the others are still exported
            yield explain_error(error, f"export {path}")


class _Cases:
    def __init__(self, tray: Worklist, anonymous: bool) -> None:
        self._tray, self._anonymous = tray, anonymous
        self._done, self._taken = set[Path](), set[str]()

    @cached_property
    def _sections(self) -> list[Section]:
        return [read_section(self._tray, path) for path in self._tray.slides]

    def export(self, slide: Path, patterns: Sequence[Path]) -> Iterator[Path]:
        if slide in self._done:
            return
        case = read_section(self._tray, slide).details.accession
        others = [each for each in self._sections if each.may_be_of(case)] if case else []
        self._done.update(e.path for e in others if case_key(e.details.accession) == case_key(case))
        stored = StoredCase.read(self._tray, slide, (each.path for each in others))
        name = file_name(stored.case.name) or file_of(slide).stem + scene_mark(slide)
        name = f"case-{content_of(slide)[:10]}" if self._anonymous else name
        name = unused_name(Path(f"{name}.x"), self._taken)
        for pattern in patterns:
            target = pattern.with_name(pattern.name.replace(NAME, name))
            stored.write(target, self._anonymous)
            yield target


class _Names:
    """Gives each slide a name of its own: the one in the table of results, if it has one."""

    def __init__(self, results: Results, anonymous: bool) -> None:
        self._results, self._anonymous, self._given = results, anonymous, set[str]()
        self._taken = {name.casefold() for name in results.names}

    def of(self, path: Path, stamp: SlideStamp) -> str:
        if self._anonymous:
            # By content, so that another run gives it the same name, and no other slide's.
            return unused_name(Path(f"slide-{stamp.content[:10]}"), self._taken)
        name = self._results.name_of(path, stamp)
        if name is None or name.casefold() in self._given:
            name = unused_name(file_of(path), self._taken, scene_mark(path))
        self._given.add(name.casefold())
        return name


def _export(
    path: Path,
    patterns: Sequence[Path],
    results: Results,
    names: _Names,
    anonymous: bool,
    reader: str,
) -> Iterator[Path]:
    with open_slide(path, icc=False) as slide:
        name, review = names.of(path, SlideStamp.of(slide)), stored_review(slide, results, reader)
    if review is None:
        raise WhereSeeError(
            f"{path} has no review or results. Score it in napari, or name the results of "
            "`wheresee score --out`."
        )
    with suppress(WhereSeeError):
        if warning := unused_results(review, results.of(path, review.slide)):
            log.warning("%s: %s", path, warning)
    findings = Findings(review, slide.name)
    basis = findings.basis
    # The pictures are to show what was scored. Regions alone need no colour profile.
    with open_as_scored(path, basis) if basis else open_slide(path, icc=False) as slide:
        for pattern in patterns:
            target = pattern.with_name(pattern.name.replace(NAME, name))
            yield from export(target, findings, slide, anonymous)
    if anonymous and any(NAME in pattern.name for pattern in patterns):
        log.log(NOTICE, "%s is exported as %s.", path, name)
