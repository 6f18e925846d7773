"""The rows of a slide's list of regions: what a person has outlined, and what they may want to."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import shapely

from napari_wheresee.geometry.boxes import Box
from napari_wheresee.geometry.regions import Region, RegionClass, box_around, rectangle
from napari_wheresee.review.controls import ControlPiece
from napari_wheresee.review.decisions import Decision
from napari_wheresee.review.findings import Findings
from napari_wheresee.scoring.results.decided import Focus, Patch, SlideResult
from napari_wheresee.scoring.results.wording import (
    as_area,
    as_percent,
    score_range,
    size_of,
    with_percent,
)

Tags = list[tuple[str, tuple[float, float]]]

_MOST_OUTSIDE, _MOST_TAGS = 12, 40


class Proposal(NamedTuple):
    region: Region


class Listed(NamedTuple):
    name: str
    class_name: str
    box: Box
    # A number is an island of tissue outside every region, and a text an unused imported class.
    source: Region | Proposal | ControlPiece | Patch | Decision | int | str
    score: str = ""
    # The area of its tissue, or of its outline until that is scored.
    area_mm2: float | None = None
    tumour_cells: int | None = None
    # Its share of the patient's tumour cells.
    share: float | None = None
    control: ControlPiece | None = None
    remark: str = ""

    @property
    def region(self) -> Region | None:
        return self.source if isinstance(self.source, Region) else None

    @property
    def is_named(self) -> bool:
        """Whether a person has made it, so that it can be renamed and deleted."""
        return isinstance(self.source, Region | ControlPiece)

    @property
    def area(self) -> str:
        return "" if self.area_mm2 is None else as_area(self.area_mm2)


def listed_regions(findings: Findings) -> list[Listed]:
    """Return the proposed regions, a person's regions and controls, their decisions on tiles that
    have since changed, and then the foci and pieces of tissue."""
    kinds = _list_proposals, named_regions, _list_displaced, _list_foci, _list_pieces
    return [row for kind in kinds for row in kind(findings)]


def _list_proposals(findings: Findings) -> Iterator[Listed]:
    for region, name in _name_proposals(findings):
        remark = f"It was carried from {region.origin}, and does not count until you accept it."
        box = box_around(region.shape)
        yield Listed(name, region.class_name, box, Proposal(region), "proposed", remark=remark)


def _name_proposals(findings: Findings) -> Iterator[tuple[Region, str]]:
    named = _name_regions(findings, findings.review.proposed or ())
    return ((each, f"{name}?") for each, name in named)


def named_regions(findings: Findings) -> list[Listed]:
    controls = {each.piece.outline: each for each in findings.controls}
    rows = []
    for region, name in _name_regions(findings, findings.review.regions):
        row = _make_row(region, name, findings)
        if control := controls.get((region,)):
            row = row._replace(control=control.piece, remark=control.verdict)
        rows.append(row)
    for piece, name in _name_marked_controls(findings):
        row = Listed(name, "Control", piece.box, piece, control=piece)
        control = controls[piece.outline]
        rows.append(_with_result(row, control.result, findings)._replace(remark=control.verdict))
    return rows


def _name_marked_controls(findings: Findings) -> list[tuple[ControlPiece, str]]:
    """Return the controls that are pieces of tissue and not regions, with their names."""
    pieces = (each for each in findings.review.control_pieces if not each.is_drawn)
    return [(each, each.name or f"Control {number}") for number, each in enumerate(pieces, 1)]


def _name_regions(findings: Findings, regions: Sequence[Region]) -> Iterator[tuple[Region, str]]:
    numbers = defaultdict[str, int](int)
    # Drawn controls are numbered after the marked pieces.
    numbers["Control"] = len(_name_marked_controls(findings))
    for region in regions:
        word = "Tumour" if region.limits_score else region.class_name
        numbers[word] += 1
        yield region, region.name or f"{word} {numbers[word]}"


def name_tags(findings: Findings) -> Tags:
    """Return the names of regions and controls, each with the middle of its upper edge."""
    boxes = [(name, each.box) for each, name in _name_marked_controls(findings)]
    named = chain(_name_regions(findings, findings.review.regions), _name_proposals(findings))
    boxes += [(name, box_around(each.shape)) for each, name in islice(named, _MOST_TAGS)]
    return [(name, (box.centre[0], box.y)) for name, box in boxes]


def _make_row(region: Region, name: str, findings: Findings) -> Listed:
    size, result = findings.basis and findings.basis.pixel_size, findings.result_in(region)
    area = (
        (region.shape & rectangle(findings.bounds)).area * size[0] * size[1] / 1e6 if size else None
    )
    row = Listed(name, region.class_name, box_around(region.shape), region, area_mm2=area)
    row = _with_result(row, result, findings) if result else row
    if region.include and row.tumour_cells and (whole := findings.brief.cells) and whole.tumour:
        row = row._replace(share=min(1, row.tumour_cells / float(whole.represented.sum())))
    remarks = (
        row.share and f"{row.tumour_cells:,} cells, {as_percent(row.share)} of the tumour.",
        region.every_cell and "Every cell counts as tumour.",
        region.origin and f"It was carried from {region.origin}.",
        region.for_ish and "Marked for ISH.",
        region.include and region not in findings.regions and "It is set aside.",
    )
    return row._replace(remark=" ".join(str(each) for each in remarks if each))


def _with_result(row: Listed, result: SlideResult, findings: Findings) -> Listed:
    score = with_percent(score_range(result, findings.assay), result.cells, findings.assay)
    return row._replace(
        score=score or "none",
        area_mm2=result.area_mm2 or row.area_mm2,
        tumour_cells=result.cells.tumour if result.cells else None,
    )


def _list_displaced(findings: Findings) -> Iterator[Listed]:
    for decision, fate in findings.displaced:
        remark = fate.value + f" Your reason: {decision.reason}" * bool(decision.reason)
        state = "Counts" if fate.counts else "Not counted"
        yield Listed(decision.title, state, decision.place.box, decision, remark=remark)


def open_foci(findings: Findings) -> list[tuple[int, Focus]]:
    """Return the numbered foci that no clone stands for."""
    clones = [each.shape for each in findings.regions if each.kind is RegionClass.CLONE]
    return [
        (number, focus)
        for number, focus in enumerate(findings.reviewed.foci, 1)
        if not any((clone & rectangle(focus.box)).area > clone.area / 2 for clone in clones)
    ]


def _list_foci(findings: Findings) -> Iterator[Listed]:
    for number, focus in open_foci(findings):
        figures = focus.score or "", focus.area_mm2
        yield Listed(f"Focus {number}", "", focus.box, focus, *figures, remark=f"{size_of(focus)}.")


def _list_pieces(findings: Findings) -> Iterator[Listed]:
    pieces = findings.reviewed.pieces
    if not any(each.limits_score for each in findings.regions):
        for number, piece in enumerate(pieces if pieces[1:] else (), 1):
            figures = piece.score or "none", piece.area_mm2
            yield Listed(f"Piece {number}", "", piece.box, piece, *figures)
        return
    islands, score_map = defaultdict[int, list[Box]](list), findings.review.score_map
    for task in score_map.tasks if score_map and not score_map.array else ():
        islands[task.piece.on_island].append(task.tile)
    taken = [each.shape for each in findings.review.regions if not each.include]
    taken += [each.shape for each in findings.control_pieces]
    done, pending = findings.coverage
    outside = islands.keys() - {0, *(e.piece.on_island for e in done)}
    outside -= {each.piece.on_island for each in pending}
    largest = sorted(outside, key=lambda each: (-len(islands[each]), each))[:_MOST_OUTSIDE]
    for number, island in enumerate(largest, 1):
        box = Box.holding(islands[island]).clipped(findings.bounds)
        if not shapely.intersects_xy(taken, *box.centre).any():
            yield Listed(f"Other piece {number}", "Not counted", box, island)
