"""What a case needs to know of each of its slides. It is small, so that a tray can hold all."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from napari_wheresee.assays import ASSAYS, Assay
from napari_wheresee.assays.stains import GUIDES, HE, title_of
from napari_wheresee.cohort.index import Expected, listed_path, path_of
from napari_wheresee.cohort.kept_sheet import kept_sheet
from napari_wheresee.cohort.worklist import (
    SlideState,
    Standing,
    Worklist,
    name_in,
    results_near,
    standing_of,
)
from napari_wheresee.common.case_names import case_key
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.geometry.regions import Region, portable_regions
from napari_wheresee.review.conclusion import Conclusion
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.ish_count import SignedIsh
from napari_wheresee.review.record import Case, Signature, fields_of
from napari_wheresee.review.reviewer import SHARED, Reader
from napari_wheresee.review.storage.places import reviews_in
from napari_wheresee.scoring.results.reasons import Code
from napari_wheresee.scoring.results.wording import percent_text
from napari_wheresee.slides.finding import Kind, slides_at, walk
from napari_wheresee.slides.opening import scenes_at
from napari_wheresee.slides.scenes import file_of


@dataclass(frozen=True)
class Section:
    path: Path
    name: str
    standing: Standing = field(default=Standing(SlideState.UNKNOWN))
    details: Case = field(default_factory=Case)
    # An assay's name, a guide stain's, or the marker of a user's own model. Empty if not known.
    stain: str = ""
    signed: Signature | None = None
    percent: float | None = None
    ish: SignedIsh | None = None
    regions: tuple[Region, ...] = ()
    # How its review contradicts a sheet, if it does.
    problem: str | None = None
    listed_case: str = ""

    @property
    def assay(self) -> Assay | None:
        return ASSAYS.get(self.stain)

    @property
    def is_guide(self) -> bool:
        return self.stain in GUIDES

    @property
    def title(self) -> str:
        return title_of(self.stain) or self.name

    @property
    def final(self) -> Conclusion | None:
        return Conclusion.signed_as(self.signed, self.assay) if self.signed else None

    @property
    def score(self) -> str | None:
        """Return the signed score, and never any other."""
        return self.final.score if self.final else None

    @property
    def result(self) -> str:
        """The slide's score and percentage in words, signed or not."""
        percent = percent_text(self.percent, self.assay)
        return ", ".join(filter(None, (self.standing.score, percent)))

    @property
    def own_regions(self) -> list[Region]:
        """The regions that were drawn on this section, and can be carried to another."""
        return [each for each in portable_regions(self.regions) if not each.origin]

    def may_be_of(self, case: str) -> bool:
        own = {case_key(self.details.accession), case_key(self.listed_case)} - {""}
        return case_key(case) in own

    def shares_block_with(self, other: "Section") -> bool:
        """Return whether both may be of one block. A block that is not known may be any."""
        blocks = {case_key(each.details.block) for each in (self, other)} - {""}
        return len(blocks) < 2


def listed_section(tray: Worklist, path: Path, standing: Standing | None = None) -> Section:
    """Return what is known of a slide without opening it."""
    return _from_row(path, _name(tray, path), tray.results.row_of(path), standing)


def missing_section(tray: Worklist, row: Expected) -> Section:
    missing = Standing(SlideState.UNREADABLE, problem="The sheet lists it, but it is not there.")
    return _from_row(tray.folder / row.name, row.name.removeprefix("./"), row, missing)


def _from_row(path: Path, name: str, row: Expected | None, standing: Standing | None) -> Section:
    row, standing = row or Expected(name=name), standing or Standing(SlideState.UNKNOWN)
    return Section(path, name, standing, Case(row.case, row.block), row.assay)


def read_section(tray: Worklist, path: Path, reader: Reader = SHARED) -> Section:
    try:
        return section_of(tray, path, tray.findings(path, reader.name), reader.is_blind)
    except WhereSeeError as error:
        return listed_section(tray, path, Standing(SlideState.UNREADABLE, problem=str(error)))


def section_of(
    tray: Worklist, path: Path, findings: Findings | None, is_blind: bool = False
) -> Section:
    standing, listed = standing_of(findings, is_blind), listed_section(tray, path)
    if findings and findings.review.array:
        return Section(path, listed.name, standing)
    stain = (findings and _stain_of(findings, listed)) or listed.stain
    if stain in GUIDES:
        standing = Standing(SlideState.GUIDE)
    if findings is None:
        return Section(path, listed.name, standing, listed.details, stain)
    review = findings.review.in_case(listed.details.accession, listed.details.block)
    signed, problem = review.signed, None
    if case_key(listed.details.accession) not in ("", case_key(review.case.accession)):
        problem = (
            f"The sheet puts {listed.name} in {listed.details.accession}, but its review does not."
        )
    elif listed.stain and title_of(stain) != listed.title:
        problem = f"The sheet lists {listed.name} as {listed.title}, not as {title_of(stain)}."
    count = None if signed or is_blind or not standing.score else findings.brief.cells
    return Section(
        path,
        listed.name,
        standing,
        review.case,
        stain,
        Signature(**fields_of(signed, Signature)) if signed else None,
        findings.stained_percent if signed else count.percent if count else None,
        review.ish,
        review.regions,
        problem,
        listed.details.accession,
    )


def _stain_of(findings: Findings, listed: Section) -> str:
    """Return the stain that a slide was scored as, unless that was plainly a mistake."""
    if (basis := findings.basis) is None or (listed.is_guide and not findings.review.signed):
        return ""
    reason = None if findings.review.signed else findings.brief.reason
    if reason and Code.EOSIN() in reason:
        return HE
    return basis.assay.name if basis.assay else basis.marker


def _name(tray: Worklist, path: Path) -> str:
    return name_in(tray.folder, path) if path.is_relative_to(tray.folder) else path.name


def tray_around(slide: Path, results: Path | None = None) -> Worklist:
    """Return a slide with those that may be of its case: the slides of a tray that has a sheet,
    those beside it that have a review, and any that were scored by one sheet with it."""
    folder = slide.parent
    for above in (folder, folder / "..", folder / ".." / ".."):
        if kept_sheet(above) and (tray := _tray_listing(slide, listed_path(above))):
            return tray
    known = results_near(folder)
    if results:
        known.add(results)
    near = [each.slide for each in reviews_in(folder)]
    if not os.access(folder, os.W_OK):
        # Their reviews are in the data folder, under no name.
        with suppress(WhereSeeError):
            files = (
                path for path, kind in walk(folder, lambda _: False).items() if kind is Kind.SLIDE
            )
            near += [scene for file in files for scene in scenes_at(file)]
    near += [path_of(row.address) for row in known.expected_with([slide]) if row.address]
    paths = {listed_path(each): each for each in (*near, slide) if file_of(each).exists()}
    return Worklist(folder, [*paths.values()] or [slide])


def _tray_listing(slide: Path, folder: Path) -> Worklist | None:
    with suppress(WhereSeeError):
        paths = [slide if each == listed_path(slide) else each for each in slides_at(folder)]
        return Worklist(folder, paths) if slide in paths else None
    return None
