"""A case's signed results as items and answers, after CAP's template for breast biomarkers."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from napari_wheresee.assays.assay import Part
from napari_wheresee.cases.her2_status import BlockStatus, Status, group_of
from napari_wheresee.cases.patient_case import PatientCase
from napari_wheresee.cases.sections import Section
from napari_wheresee.cohort.worklist import SlideState
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.ish_count import SignedIsh, two_decimals
from napari_wheresee.review.record import Signature
from napari_wheresee.review.tissue_times import FIXATION, ISCHAEMIA
from napari_wheresee.scoring.results.wording import as_percent, percent_text

HEADING = "BIOMARKER RESULTS, for research use only"
MARK = "Written by WhereSee (format_version 1). Not for diagnosis."

_TITLES = {
    "ER": "Oestrogen receptor (ER)",
    "PR": "Progesterone receptor (PR)",
    "HER2": "HER2 by IHC",
}
_INTENSITIES = ("weak", "moderate", "strong")
_ON_LOW_HER2 = (
    "ASCO/CAP (2023) counts both 0 and 1+ as negative, but asks for the exact score. Drugs that "
    "act on low levels of HER2 may be an option at 1+, or at 2+ without amplification."
)

Item = tuple[str, object]


class Block(NamedTuple):
    """A heading, and the items under it that have an answer."""

    title: str
    items: list[tuple[str, str]]

    @classmethod
    def of(cls, title: str, items: Iterator[Item]) -> "Block":
        return cls(
            title, [(name, " ".join(str(answer).split())) for name, answer in items if answer]
        )


def synopsis(case: PatientCase, findings: Mapping[Path, Findings]) -> list[Block]:
    """Return the items of a case's report. `findings` must have those of the signed slides."""
    blocks = []
    for each in (each for each in case.markers if each.signed):
        title = _with_block(_TITLES.get(each.title, each.title), each.details.block)
        blocks.append(Block.of(title, _marker(each, findings[each.path])))
    for block in (each for each in case.her2_blocks if each.ish):
        blocks.append(Block.of(_with_block("HER2 by dual-probe ISH", block.block), _ish(block)))
    if not blocks:
        raise WhereSeeError(
            "Nothing of this case is signed yet, and its report holds nothing else."
        )
    if case.her2:
        blocks.append(Block.of("Final HER2 status", _status(case)))
    return [*blocks, Block.of("Specimen", _specimen(case))]


def synoptic_text(case: PatientCase, findings: Mapping[Path, Findings]) -> str:
    lines = [HEADING, MARK, f"Case: {' '.join(case.name.split()) or 'not recorded'}"]
    for block in synopsis(case, findings):
        lines += ["", block.title, *(f"  {name}: {answer}" for name, answer in block.items)]
    return "\n".join(lines) + "\n"


def _with_block(title: str, block: str) -> str:
    return f"{title}, block {' '.join(block.split())}" if block else title


def _marker(section: Section, findings: Findings) -> Iterator[Item]:
    signed, final, assay = section.signed, section.final, section.assay
    assert signed is not None and final is not None
    # The count speaks only for a result that it bears out, and that was signed with it in view.
    is_borne_out = final.score == findings.reviewed.count_score == signed.reviewed_score
    count = findings.reviewed.cells if is_borne_out and not signed.blind else None
    if not final.score:
        yield "Result", "Cannot be determined"
    elif assay and assay.stained_part is Part.NUCLEUS:
        yield "Result", final.category
        yield "Tumour nuclei stained", percent_text(section.percent, assay) or "not recorded"
        if count and findings.review.percent is None:
            allred, strength = assay.allred(count.at_least), count.mean_intensity
            if allred and strength and final.score != assay.scores[0]:
                yield "Average intensity", _INTENSITIES[allred[1] - 1]
                yield "Allred score", f"{sum(allred)} ({allred[0]} + {allred[1]})"
            yield "Tumour cells counted", f"{count.tumour:,}"
    else:
        category = (final.category or "").partition(":")[0]
        yield "Result", f"{category} (score {final.name})" if category else final.name
        if (own := findings.review.percent) is not None:
            yield "Tumour cells stained, by the reader", f"{own:g}%"
        if count and assay and final.score in assay.scores[assay.strong_grade :]:
            yield f"Tumour cells with {assay.stainings[-1]}", as_percent(count.at_least[-1])
    yield "Controls", signed.controls
    yield "Antibody", section.details.antibody
    yield "Guideline", assay and assay.source
    yield "Note", final.comment if assay and assay.stained_part is Part.NUCLEUS else None
    yield "Comment", signed.comment
    yield "Amended because", signed.amendment_reason
    yield "Signed", _signature(signed)


def _ish(block: BlockStatus) -> Iterator[Item]:
    assert block.ish is not None and block.count is not None
    count = block.count
    yield "Group (ASCO/CAP 2018)", group_of(count)
    yield "HER2/CEP17 ratio", two_decimals(count.ratio)
    yield "HER2 signals a cell", two_decimals(count.her2_per_cell)
    yield "CEP17 signals a cell", two_decimals(count.cep17_per_cell)
    yield "Tumour cells counted", count.cells
    yield "Observers", 1 + count.is_recounted
    yield "Note", block.comment
    yield "Signed", _signature(block.ish)


def _status(case: PatientCase) -> Iterator[Item]:
    status = str(case.her2)
    yield "Result", status[0].upper() + status[1:]
    for each in case.her2_blocks if case.her2_blocks[1:] else ():
        yield f"Block {each.block or 'not recorded'}", each.status
    is_low = any(each.score for each in case.her2_blocks) and case.her2 is Status.NEGATIVE
    yield "Note", is_low and _ON_LOW_HER2


def _specimen(case: PatientCase) -> Iterator[Item]:
    for limit in (ISCHAEMIA, FIXATION):
        times = [each for each in case.times if each.limit is limit]
        yield limit.title, not times and "not recorded"
        for time in times:
            where = "outside" if time.is_outside else "within"
            typed = time.words if time.typed[-1].isdigit() and time.hours else time.typed
            judged = f"{where} the guideline's {limit.words}" if time.hours else "no time recorded"
            yield limit.title, f"{typed} ({judged})"
    for each in (each for each in case.markers if not each.signed):
        is_lost = each.standing.state is SlideState.UNREADABLE
        why = "missing or unreadable" if is_lost else "not signed"
        yield "Not reported", f"{_with_block(each.title, each.details.block)} ({why})"
    said = [each.warning for each in case.times]
    yield from (("To review", each) for each in case.warnings if each not in said)


def _signature(signed: Signature | SignedIsh) -> str:
    return f"{signed.by}, {signed.at:%Y-%m-%d %H:%M %z}"
