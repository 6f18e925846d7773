"""A whole case as a synoptic text or as a page. Both are made from what is stored."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from importlib.metadata import version
from itertools import groupby
from pathlib import Path
from typing import Self

from napari_wheresee.cases.patient_case import PatientCase, case_of
from napari_wheresee.cases.sections import Section, read_section, section_of
from napari_wheresee.cases.synoptic import MARK, synopsis, synoptic_text
from napari_wheresee.cohort.worklist import Worklist
from napari_wheresee.common.case_names import case_key
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.files import APP_NAME, write_text
from napari_wheresee.common.own_files import check_is_own
from napari_wheresee.common.pages import render_page
from napari_wheresee.exporting.anonymous import PERSON, without_name
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.record import Case, now
from napari_wheresee.review.reviewer import SHARED, Reader
from napari_wheresee.review.tissue_times import FIXATION, ISCHAEMIA, times_of

TEXT, PAGE = ".txt", ".case.html"
TITLES = {PAGE: "Report of the case", TEXT: "Synoptic text of the case"}
_MARKS = {TEXT: MARK[: MARK.index("(")].encode(), PAGE: b'<meta name="format_version"'}


def suffix_of(path: Path) -> str | None:
    """Return the ending that marks a file of a whole case, or None for any other file."""
    return next((each for each in TITLES if path.name.lower().endswith(each)), None)


def file_name(case: str) -> str:
    return re.sub(r"[^\w.+-]", "_", case).lstrip(".")


@dataclass(frozen=True)
class StoredCase:
    case: PatientCase
    findings: dict[Path, Findings]

    @classmethod
    def read(
        cls, tray: Worklist, slide: Path, others: Iterable[Path], reader: Reader = SHARED
    ) -> Self:
        """Read the case of `slide`. `others` are the slides that may be of its case."""
        if tray.problem:
            raise WhereSeeError(tray.problem)
        sections, findings = dict[Path, Section](), dict[Path, Findings]()
        for path in dict.fromkeys((slide, *others)):
            try:
                found = tray.findings(path, reader.name)
            except WhereSeeError:
                if path == slide:
                    raise
                sections[path] = read_section(tray, path, reader)
            else:
                sections[path] = section_of(tray, path, found)
                keys = {case_key(sections[each].details.accession) for each in (slide, path)}
                findings |= {path: found} if found and len(keys) == 1 else {}
        if (own := findings.get(slide)) and own.review.array:
            raise WhereSeeError("A microarray is no case. The study's table has its cores' cases.")
        return cls(case_of(sections[slide], sections.values(), tray), findings)

    @property
    def text(self) -> str:
        return synoptic_text(self.case, self.findings)

    def write(self, path: Path, anonymous: bool = False, confirmed: bool = False) -> None:
        """Write the text or the page. `confirmed` says that a dialog asked about replacing it."""
        suffix = suffix_of(path) or PAGE
        if not confirmed:
            check_is_own(path, lambda head: _MARKS[suffix] in head)
        stored = replace(self, case=_anonymise(self.case)) if anonymous else self
        write_text(path, stored.text if suffix == TEXT else stored.page)

    @property
    def page(self) -> str:
        # It is slow to import.
        from napari_wheresee.cases.same_field import MICRONS, pictures_of

        items, sections = synopsis(self.case, self.findings), self.case.sections
        names = [case_key(each.details.block) for each in sections]
        is_one = len(set(names) - {""}) < 2
        blocks = groupby(sections, lambda each: is_one or case_key(each.details.block))
        return render_page(
            "cases/report.html",
            case=self.case,
            synopsis=items,
            blocks=[[*pictures_of([*own], self.findings)] for _, own in blocks],
            microns=MICRONS,
            version=version(APP_NAME),
            written=now(),
        )


def _anonymise(case: PatientCase) -> PatientCase:
    """Return the case without names. Blocks are numbered, and times keep only their numbers."""
    blocks = [*dict.fromkeys(filter(None, (case_key(e.details.block) for e in case.sections)))]

    def nameless(number: int, section: Section) -> Section:
        block = case_key(section.details.block)
        times = {each.limit: each.words for each in times_of(section.details) if each.hours}
        details = Case(
            block=block and str(blocks.index(block) + 1),
            fixation=times.get(FIXATION, ""),
            ischaemia=times.get(ISCHAEMIA, ""),
        )
        return replace(
            section,
            name=f"Slide {number}",
            details=details,
            signed=section.signed and without_name(section.signed),
            ish=section.ish and replace(section.ish, by=PERSON),
            problem=section.problem and "The review of a slide contradicts the sheet.",
        )

    sections = tuple(nameless(*each) for each in enumerate(case.sections, 1))
    disputed = ("A slide that the sheet puts in this case is left out.",) * bool(case.disputed)
    return PatientCase("(left out)", sections, disputed)
