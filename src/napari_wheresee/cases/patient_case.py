"""A case: its sections in the order in which they are read, and what needs a second look."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from napari_wheresee.assays.stains import GUIDES
from napari_wheresee.cases import her2_status
from napari_wheresee.cases.her2_status import BlockStatus, Her2Slide, Status
from napari_wheresee.cases.sections import Section, missing_section
from napari_wheresee.cohort.index import listed_path, path_of
from napari_wheresee.cohort.worklist import Worklist
from napari_wheresee.common.case_names import case_key
from napari_wheresee.review.tissue_times import Time, times_of

_PR_WITHOUT_ER = "PR is positive and ER negative, which is rare. Check the controls or stain again."
_ORDER = (*GUIDES, "ER", "PR", "HER2", "Ki-67")


@dataclass(frozen=True)
class PatientCase:
    # Empty for a slide that is in no case, and so stands alone.
    name: str
    sections: tuple[Section, ...]
    # A warning for each slide that a sheet puts in it, but whose review says otherwise.
    disputed: tuple[str, ...] = ()

    @property
    def markers(self) -> list[Section]:
        return [each for each in self.sections if not each.is_guide]

    @property
    def her2_slides(self) -> list[Section]:
        return [each for each in self.sections if each.stain == her2_status.ASSAY]

    @cached_property
    def her2_blocks(self) -> list[BlockStatus]:
        return her2_status.block_statuses(
            Her2Slide(e.details.block, bool(e.signed), e.score, e.ish) for e in self.her2_slides
        )

    @property
    def her2(self) -> Status | None:
        """The final status. It is never negative while a slide's stain or case is not known."""
        status = her2_status.final_status(self.her2_blocks)
        is_whole = not self.disputed and all(each.stain for each in self.sections)
        is_open = status is Status.NEGATIVE and not is_whole
        return Status.NOT_SIGNED if is_open else status

    @property
    def times(self) -> list[Time]:
        typed = (time for each in self.sections for time in times_of(each.details))
        return [*{(time.limit, time.hours or time.typed): time for time in typed}.values()]

    @property
    def warnings(self) -> list[str]:
        """What needs a second look. No unsigned result counts towards it."""
        found = [
            self.of_block(each.block, each.warning) for each in self.her2_blocks if each.warning
        ]
        found += [*self._receptors(), *(each.warning for each in self.times if each.is_outside)]
        problems = (each.problem for each in self.sections)
        return [*dict.fromkeys((*found, *filter(None, problems), *self.disputed))]

    def of_block(self, block: str, sentence: str) -> str:
        blocks = {case_key(each.details.block) for each in self.sections}
        return f"Block {block}: {sentence}" if block and len(blocks) > 1 else sentence

    def _receptors(self) -> Iterator[str]:
        ers = [each for each in self.sections if each.stain == "er" and each.score]
        for pr in (each for each in self.sections if each.stain == "pr"):
            er_scores = {each.score for each in ers if each.shares_block_with(pr)}
            if pr.score == "positive" and er_scores == {"negative"}:
                yield self.of_block(pr.details.block, _PR_WITHOUT_ER)


def case_of(own: Section, sections: Iterable[Section], tray: Worklist) -> PatientCase:
    """Return the case of one slide, with any slides that a sheet lists and that are not there."""
    if not (key := case_key(own.details.accession)):
        return PatientCase("", (own,))
    known = {listed_path(each.path): each for each in (*sections, own)}
    absent = {
        row.name.removeprefix("./"): missing_section(tray, row)
        for row in tray.results.expected_with(known)
        if case_key(row.case) == key and not (row.address and path_of(row.address) in known)
    }
    members = [each for each in known.values() if case_key(each.details.accession) == key]
    # A slide that has been renamed or moved has brought its review along.
    present = {(case_key(each.details.block), each.stain) for each in members}
    members += [e for e in absent.values() if (case_key(e.details.block), e.stain) not in present]
    others = (each for each in known.values() if each.problem and each not in members)
    disputed = tuple(str(e.problem) for e in others if e.may_be_of(key))
    return PatientCase(own.details.accession, tuple(sorted(members, key=reading_order)), disputed)


def reading_order(section: Section) -> tuple[str, int]:
    """Return a key that sorts sections by block, with the H&E first."""
    place = _ORDER.index(section.title) if section.title in _ORDER else len(_ORDER)
    return case_key(section.details.block), place
