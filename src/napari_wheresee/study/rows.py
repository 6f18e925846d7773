"""A study's two tables: a row for each slide or core, and a row for each case."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from napari_wheresee.assays import ASSAYS, Assay
from napari_wheresee.assays.her2 import CLASSES
from napari_wheresee.cases import her2_status
from napari_wheresee.exporting.tables import Row
from napari_wheresee.review.conclusion import Conclusion
from napari_wheresee.review.ish_count import SignedIsh, two_decimals
from napari_wheresee.review.record import Signature
from napari_wheresee.scoring.results.cautions import Caution
from napari_wheresee.scoring.results.count import Count
from napari_wheresee.scoring.results.wording import score_name
from napari_wheresee.study.cases import Case, cases_of
from napari_wheresee.study.specimens import Answer, Specimen

FIRST_OF_SPECIMEN, FIRST_OF_CASE = ("slide", "core", "case", "assay"), ("case", "assays")
_OF_ANSWER = ("result", "category", "percent")
_OF_COUNT = ("percent_low", "percent_high", "mean_intensity", "h_score", "allred", "tumour_cells")
_OF_SPECIMEN = (
    *(f"final_{name}" for name in (*_OF_ANSWER, "source")),
    *("signed_by", "signed_at", "comment"),
    *(f"machine_{name}" for name in (*_OF_ANSWER, *_OF_COUNT, "cells", "hot_spot_percent")),
    *(f"reviewed_{name}" for name in ("result", "percent", "h_score", "allred", "tumour_cells")),
    *("controls", "reason", "warnings"),
    *("model", "model_hash", "cell_finder_hash", "method_version", "mpp", "profile", "cut_offs"),
)
_OF_DOUBT = ("machine_plausible", "reviewed_plausible", "to_settle")
_OF_CLASSES = tuple(f"percent_{name}" for name in CLASSES)
_ADDED_TO_CASE = ("machine_plausible", "pooled_percent", *(f"machine_{n}" for n in _OF_CLASSES))
_OF_ISH = ("ratio", "group", "her2_per_cell", "cep17_per_cell", "cells", "signed_by", "signed_at")
_ISH_COLUMNS = tuple(f"ish_{name}" for name in _OF_ISH)
_OF_READER = ("result", "percent", "signed_at", "blind")
_OF_CASE = (
    *("final_result", "final_category", "final_percent", "final_discordant", "signed_by"),
    *("machine_result", "machine_percent", "machine_h_score", "machine_allred"),
    *("machine_tumour_cells", "machine_highest_result", "machine_highest", "machine_discordant"),
    *("specimens", "unsigned", "signed_at", "controls", "warnings", "model", "cut_offs"),
)


class Table(NamedTuple):
    columns: list[str]
    rows: list[Row]


def specimen_table(specimens: Sequence[Specimen]) -> Table:
    readers = dict.fromkeys(reader for each in specimens for reader in each.readings)
    of_readers = [f"reader_{reader}_{name}" for reader in readers for name in _OF_READER]
    of_classes = [f"{whose}_{name}" for whose in ("machine", "reviewed") for name in _OF_CLASSES]
    columns = [*FIRST_OF_SPECIMEN, *_OF_SPECIMEN, *of_readers, *_OF_DOUBT, *of_classes]
    return Table([*columns, "amendment_reason", "block", *_ISH_COLUMNS], [*map(_row, specimens)])


def case_table(specimens: Sequence[Specimen]) -> Table:
    """Return the table with a row for each case, in which the markers stand side by side."""
    rows: dict[str, Row] = {}
    cases, reasons = cases_of(specimens), defaultdict[str, dict[str, None]](dict)
    for case in cases:
        row = rows.setdefault(case.name, {"case": case.name, "assays": "", "reason": ""})
        row |= _prefix_keys(case.assay, _case_row(case))
        row |= _her2_row(case) if case.assay == her2_status.ASSAY else {}
        row["assays"] = f"{row['assays']} {case.assay}".strip()
        reasons[case.name] |= dict.fromkeys(case.why_no_final)
        row["reason"] = " ".join(reasons[case.name])
    used = dict.fromkeys(case.assay for case in cases if case.assay)
    assays = dict.fromkeys((*(name for name in ASSAYS if name in used), *used))
    columns = [f"{assay}_{name}" for assay in assays for name in _OF_CASE]
    columns += [f"{assay}_{name}" for assay in assays for name in _ADDED_TO_CASE]
    of_her2 = ("her2_status", *_ISH_COLUMNS, "her2_warnings") * (her2_status.ASSAY in used)
    return Table([*FIRST_OF_CASE, *columns, "reason", *of_her2], [*rows.values()])


def _row(specimen: Specimen) -> Row:
    machine, reviewed, assay = specimen.machine, specimen.reviewed, specimen.assay
    row: Row = {"slide": specimen.slide, "core": specimen.core and specimen.core.name}
    row |= {
        "case": specimen.case,
        "assay": specimen.assay_name,
        "final_source": specimen.source.value,
        "block": specimen.block,
        **_ish(specimen.ish),
    }
    row |= _prefix_keys("final", _answer(specimen.final, assay)) | _signatures(specimen.deciding)
    for name, result in (("machine", machine), ("reviewed", reviewed)):
        if result.score:
            counted = _answer(Answer.counted(result), assay) | _count(result.cells, assay)
            row |= _prefix_keys(name, counted | {"category": result.category})
        row[f"{name}_plausible"] = "; ".join(result.plausible)
    if machine.hot_spot and machine.hot_spot.cells:
        row["machine_hot_spot_percent"] = _percent(machine.hot_spot.cells.positive)
    for reader, signature in specimen.standing.items():
        said = _answer(Answer.signed(signature), assay) | _signatures([signature])
        row |= _prefix_keys(f"reader_{reader}", said | {"blind": signature.blind})
    open_points = (
        e for e in reviewed.warnings if not (specimen.final and e.code is Caution.PROVISIONAL)
    )
    warnings = [*specimen.problems, *open_points]
    row |= {"controls": _controls(specimen), "reason": reviewed.reason}
    row["to_settle"] = None if specimen.final else reviewed.to_settle
    return row | {"warnings": " ".join(warnings)} | _settings(specimen)


def _controls(specimen: Specimen) -> str:
    """Describe the controls, with each reader's judgement where the result is the readers'."""
    by_readers = (f"{each.by}: {each.controls}." for each in specimen.deciding)
    judged = specimen.signed.controls if specimen.signed else None
    first = f"{judged.capitalize()}." if judged else " ".join(by_readers)
    return (
        " ".join((first or specimen.controls[0], *specimen.controls[1:])) if specimen.basis else ""
    )


def _settings(specimen: Specimen) -> Row:
    basis, result = specimen.basis, specimen.reviewed
    if basis is None:
        return {}
    row: Row = (
        {"model": basis.model.name, "model_hash": basis.model_hash} if basis.has_agent else {}
    )
    cut_offs = (result.method or basis.method).settings
    return row | {
        "cell_finder_hash": basis.method.finder,
        "method_version": basis.method.version,
        "mpp": basis.pixel_size and basis.pixel_size[0],
        "profile": result.profile,
        "cut_offs": ", ".join(f"{name} {value:g}" for name, value in cut_offs.items()),
    }


def _case_row(case: Case) -> Row:
    names_of_lost = [each.name for each in case.lost]
    if not case.specimens:
        return {"specimens": "; ".join(names_of_lost), "unsigned": len(case.lost)}
    machine, assay = case.machine, case.specimens[0].assay
    finals = [each.final for each in case.specimens]
    row = _prefix_keys("final", _answer(case.final(finals), assay))
    pooled = case.pooled_percent(finals)
    row["pooled_percent"] = None if pooled is None else round(pooled, 3)
    if all(finals) and not case.lost:
        row["final_discordant"] = len({each.score for each in finals if each and each.score}) > 1
    if machine.highest and not case.lost:
        counted = {"result": score_name(machine.score, machine.ultralow, assay)}
        counted |= {"highest": machine.highest_core, "highest_result": machine.highest}
        row |= _prefix_keys("machine", counted | _count(machine.cells, assay))
        row["machine_discordant"] = machine.discordant
        row["machine_plausible"] = "; ".join(machine.plausible)
    names = dict.fromkeys(signature.by for each in case.specimens for signature in each.deciding)
    own = [*map(_row, case.specimens)]
    for name in ("controls", "warnings", "model", "cut_offs"):
        row[name] = "; ".join(dict.fromkeys(each[name] for each in own if each.get(name)))
    times = [signature.at for each in case.specimens for signature in each.deciding]
    return row | {
        "signed_by": "; ".join(names),
        "signed_at": max(times).isoformat() if times else None,
        "specimens": "; ".join((*machine.cores, *names_of_lost)),
        "unsigned": finals.count(None) + len(case.lost),
    }


def _her2_row(case: Case) -> Row:
    """Return a case's HER2 status and ISH, preferring the ISH of a block with that status."""
    blocks = case.her2_blocks
    status = her2_status.final_status(blocks)
    counted = [each for each in blocks if each.ish]
    deciding = min(counted, key=lambda each: each.status != status, default=None)
    warnings = " ".join(dict.fromkeys(filter(None, (each.warning for each in blocks))))
    ish = _ish(deciding.ish if deciding else None)
    return {"her2_status": str(status), "her2_warnings": warnings} | ish


def _ish(signed: SignedIsh | None) -> Row:
    if not (signed and (count := signed.count)):
        return {}
    ratio, her2, cep17 = (
        float(two_decimals(each))
        for each in (count.ratio, count.her2_per_cell, count.cep17_per_cell)
    )
    values = ratio, her2_status.group_of(count), her2, cep17, count.cells
    return dict(zip(_ISH_COLUMNS, (*values, signed.by, signed.at.isoformat()), strict=True))


def _answer(answer: Answer | None, assay: Assay | None) -> Row:
    if answer is None:
        return {}
    conclusion = Conclusion(answer.score, answer.ultralow, assay)
    percent = None if answer.percent is None else round(answer.percent, 3)
    return {"result": conclusion.name, "category": conclusion.category, "percent": percent}


def _count(count: Count | None, assay: Assay | None) -> Row:
    if not (count and count.positive_interval):
        return {}
    low, high = map(_percent, count.positive_interval)
    row: Row = {"percent": _percent(count.positive), "percent_low": low, "percent_high": high}
    row |= {"mean_intensity": count.mean_intensity and round(count.mean_intensity, 2)}
    row |= {"h_score": count.h_score, "allred": count.allred(assay)}
    row |= {f"percent_{name}": _percent(share) for name, share in (count.shares or {}).items()}
    return row | {"tumour_cells": count.tumour, "cells": count.total}


def _signatures(signatures: Sequence[Signature]) -> Row:
    return {
        "signed_by": "; ".join(each.by for each in signatures),
        "signed_at": "; ".join(each.at.isoformat() for each in signatures),
        "comment": "; ".join(each.comment for each in signatures if each.comment),
        "amendment_reason": "; ".join(filter(None, (each.amendment_reason for each in signatures))),
    }


def _percent(share: float | None) -> float | None:
    return None if share is None else round(100 * share, 3)


def _prefix_keys(prefix: str, row: Row) -> Row:
    return {f"{prefix}_{name}": value for name, value in row.items()}
