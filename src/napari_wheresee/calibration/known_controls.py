"""Recognising a laboratory's control on a new slide, by its place, size and stain."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import median

from napari_wheresee.geometry.boxes import Box
from napari_wheresee.review.control_log import LoggedControl, logged_series, series_of
from napari_wheresee.review.controls import ControlPiece, density_of
from napari_wheresee.review.findings import Findings
from napari_wheresee.scoring.decision.groups import area_mm2
from napari_wheresee.scoring.results.decided import TileResult

# The slides needed before a control is known, and how many of the latest describe it.
FEWEST_SLIDES, _LATEST = 3, 10
# How far it may lie from its usual place, as a share of the image.
_FARTHEST = 0.15
# By what factor its area may differ, and its density. A faded control must still be recognised.
_AREAS, _DENSITIES = 1.6, 2.2
# Added to densities, so that those of unstained controls are alike.
_UNSTAINED = 0.03


def recognised_controls(findings: Findings) -> list[ControlPiece]:
    """Return the unmarked pieces that are like a known control. At least one piece is left."""
    review, basis = findings.review, findings.basis
    if not basis or review.no_control or review.signed or review.array or not review.score_map:
        return []
    marked, series = {each.expected for each in findings.control_pieces}, logged_series(findings)
    known = {
        score: earlier[-_LATEST:]
        for score in basis.scores
        if len(earlier := series.get(series_of(findings, score), [])) >= FEWEST_SLIDES
        and score not in marked
    }
    islands = defaultdict[int, list[TileResult]](list)
    for entry in findings.of_patient if known else ():
        islands[entry.machine.piece.on_island].append(entry.machine)
    unread = {0} | {task.piece.on_island for task in findings.coverage.pending}
    whole = {number: tiles for number, tiles in islands.items() if number not in unread}
    chosen: dict[int, str] = {}
    for _, number, score in sorted(_likenesses(whole, known, findings)):
        if number not in chosen and score not in chosen.values():
            chosen[number] = score
    if not (islands.keys() | unread) - {0} - chosen.keys():
        return []
    return [ControlPiece.of(whole[number], score) for number, score in chosen.items()]


def _likenesses(
    islands: dict[int, list[TileResult]], known: dict[str, list[LoggedControl]], findings: Findings
) -> Iterator[tuple[float, int, str]]:
    """Yield each island that fits a score's control, after its distance from that."""
    for number, tiles in islands.items():
        for score, earlier in known.items():
            if (distance := _distance(tiles, earlier, findings)) <= 1:
                yield distance, number, score


def _distance(
    tiles: Sequence[TileResult], earlier: Sequence[LoggedControl], findings: Findings
) -> float:
    """Return an island's largest difference from a control, as a share of what is allowed."""
    assert findings.basis is not None
    image, (x, y) = findings.bounds, Box.holding(tile.box for tile in tiles).centre
    usual_place = (median(each.place[axis] for each in earlier) for axis in (0, 1))
    place = math.dist((x / image.width, y / image.height), [*usual_place]) / _FARTHEST
    area = _log_gap(area_mm2(tiles, findings.basis), median(e.area_mm2 for e in earlier), _AREAS)
    if max(place, area) > 1 or (density := density_of(tiles, findings.assay)) is None:
        return math.inf
    usual = median(each.density for each in earlier)
    return max(place, area, _log_gap(density + _UNSTAINED, usual + _UNSTAINED, _DENSITIES))


def _log_gap(first: float, second: float, factor: float) -> float:
    return abs(math.log(first / second, factor)) if min(first, second) > 0 else math.inf
