"""What a tile adds to any group that holds it. Evidence adds up, so tiles pool in any order."""

import math
import operator
from collections.abc import Sequence
from itertools import accumulate
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from napari_wheresee.assays import Assay
from napari_wheresee.assays.assay import Reach
from napari_wheresee.assays.calibration import Calibration
from napari_wheresee.assays.her2 import SHARE
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.scoring.results.count import Count
from napari_wheresee.scoring.results.measured import Flaw, MeasuredTile

Figures = tuple[float, ...]

# A margin is how far a reader lies above a boundary between two scores, in grades. One grade is so
# many standard deviations of a share's probit, or so many of the agent's log odds.
_PROBITS_A_GRADE, _LOG_ODDS_A_GRADE = 1.3, 3.7
_FARTHEST = 2.5
# How far a calibration moves the agent by itself, beside what it follows of the count.
_GRADES_A_DOUBLING = 0.1
_NORMAL = NormalDist()
# The red density of the darker nuclei, up to which the readers know a counterstain.
_USUAL_COUNTERSTAIN = 0.35
_FINEST_NEEDED_MPP = 0.5
# The readers contradict each other from so many grades apart, beyond what coarse pixels explain.
_GRADES_APART = 1.5


class Conditions(NamedTuple):
    """How much of the `whole` was read under each condition."""

    whole: float = 0
    disputed: float = 0
    soft: float = 0
    clipped: float = 0
    # Counted once for each doubling of the counterstain's density beyond the usual.
    dark: float = 0
    # In tiles whose score a person has changed.
    rescored: float = 0
    # Counted by how much a calibration's doubt exceeds 1. It is negative for a trusted one.
    more_doubt: float = 0
    # Read with a calibration that is not yet proven.
    unproven: float = 0


class Evidence(NamedTuple):
    """The figures that a score is decided from. A reach holds the tumour cells that reach each
    class, so its first figure is all of them. Where none were counted, tissue takes their place."""

    # The count's reach, and the tiles that have a cluster of each class.
    counted: Figures
    clusters: Figures
    # The reach that the agent's probabilities stand for.
    agent: Figures
    # The reach if each tile were wholly as the agent reads it, and the clusters that this implies.
    agent_tiles: Figures
    agent_clusters: Figures
    # The same two before any correction or person's score.
    agent_own: Figures
    agent_own_clusters: Figures
    # The squares of the tumour's map that show each class.
    squares: Figures
    # The tissue that has each score, and that tissue by the probability of each score.
    areas: Figures
    chances: Figures
    conditions: Figures
    # What `counted` and `agent` would gain if a person's score held for all of its tile's cells.
    leeway: Figures


_OF_THE_AGENT = tuple(name for name in Evidence._fields if name.startswith("agent"))


class Correction(NamedTuple):
    """A tile's count before a profile or a brush changed it."""

    original: Count
    is_brushed: bool
    calibration: Calibration | None = None


def pool(parts: Sequence[Evidence], weights: Sequence[float] | None = None) -> Evidence:
    """Add up the evidence of at least one tile. In a sample, each stands for `weights` tiles."""
    factors = np.ones(len(parts)) if weights is None else np.asarray(weights, float)
    return Evidence(*(tuple((factors @ each).tolist()) for each in zip(*parts, strict=True)))


def subtract(whole: Evidence, part: Evidence) -> Evidence:
    return Evidence(*(tuple(map(operator.sub, *each)) for each in zip(whole, part, strict=True)))


def ends_of(evidence: Evidence) -> tuple[Evidence, Evidence]:
    """Return the evidence with the fewest cells that people's scores allow, and with the most."""
    fewest = evidence._replace(leeway=(0.0,) * len(evidence.leeway))
    counted, agent = (
        tuple(np.add(each, evidence.leeway).round(9).tolist())
        for each in (evidence.counted, evidence.agent)
    )
    return fewest, fewest._replace(counted=counted, agent=agent)


def reach_of(cells: Figures, clusters: Sequence[float]) -> Reach:
    whole = cells[0] or 1
    return Reach([each / whole for each in cells], [each > 0 for each in clusters], whole)


def share_margin(share: float, cut_off: float) -> float:
    if not 0 < share < 1:
        return math.copysign(_FARTHEST, share - 0.5)
    margin = (_NORMAL.inv_cdf(share) - _NORMAL.inv_cdf(cut_off)) / _PROBITS_A_GRADE
    return min(max(margin, -_FARTHEST), _FARTHEST)


def coarseness(basis: Basis) -> float:
    """Return 0 for pixels that show every membrane, and 1 from twice that size on."""
    return min(1, math.log2(max(1, max(basis.pixel_size or (0,)) / _FINEST_NEEDED_MPP)))


def read_evidence(
    tile: MeasuredTile, basis: Basis, correction: Correction | None = None
) -> Evidence:
    """Return what the two readers found. `areas` and `chances` are the agent's own."""
    assay, count, agent = basis.assay, tile.cells if tile.is_counted else None, tile.agent
    scores, classes, agents = map(len, (basis.scores, basis.cell_classes, basis.model.classes))
    found = Evidence(
        **dict.fromkeys(("counted", "clusters", "squares", "leeway"), (0.0,) * classes),
        **dict.fromkeys(_OF_THE_AGENT, (0.0,) * agents),
        **dict.fromkeys(("areas", "chances", "conditions"), (0.0,) * scores),
    )
    if count:
        reaching = tuple(accumulate(map(float, reversed(count.by_class.values()))))[::-1]
        squares = tuple(tile.tumour_map.count(str(grade + 1)) for grade in range(classes))
        found = found._replace(counted=reaching, clusters=count.clustered, squares=squares)
    apart = 0
    if agent and count and assay and assay.is_graded:
        found, apart = _with_agent(found, tile, assay, correction, coarseness(basis))
    elif agent and count and not agent.doubt:
        found = found._replace(agent_own=reaching_grade(count.tumour, agent.grade, agents))
    elif agent and not (count or agent.doubt):
        reach = reaching_grade(tile.tissue, agent.grade, scores)
        found = found._replace(
            agent=_expected_reach(tile.tissue, _agent_margins(agent.chances)),
            agent_tiles=reach,
            agent_clusters=reach,
            areas=at_grade(tile.tissue, agent.grade, scores),
            chances=tuple(tile.tissue * each for each in agent.chances),
        )
    # A trace of the tissue, so that a slide without tumour still tells of its flaws.
    whole = max(found.counted[:1] + found.agent[:1]) + 1e-6 * tile.tissue
    dark = max(0, math.log2(max(tile.counterstain or 0, 1e-3) / _USUAL_COUNTERSTAIN))
    is_disputed = apart > _GRADES_APART + coarseness(basis)
    met: Figures = (1, is_disputed, Flaw.SOFT in tile.flaws, Flaw.CLIPPED in tile.flaws, dark, 0)
    if correction and (calibration := correction.calibration):
        met += calibration.doubt - 1, not (calibration.is_proven or correction.is_brushed)
    else:
        met += 0, 0
    return found._replace(conditions=tuple(whole * each for each in met))


def at_grade(amount: float, grade: int, grades: int) -> Figures:
    return tuple(amount * (each == grade) for each in range(grades))


def reaching_grade(amount: float, grade: int, grades: int) -> Figures:
    return tuple(amount * (each <= grade) for each in range(grades))


def _with_agent(
    found: Evidence, tile: MeasuredTile, assay: Assay, correction: Correction | None, coarse: float
) -> tuple[Evidence, int]:
    """Add the agent's reading, and return how many grades the readers are apart."""
    count = tile.cells
    assert tile.agent is not None and count is not None
    read, grades = tile.agent.grade, len(assay.classes)
    reach = reach_of(found.counted, found.clusters)
    counted = [share_margin(share, SHARE) for share in reach.shares[1:]]
    margins = _agent_margins(tile.agent.chances)
    original = correction.original.reach if correction else reach
    if correction:
        before = [share_margin(share, SHARE) for share in original.shares[1:]]
        margins = [*map(_follow_count, margins, before, counted)]
    if calibration := correction and correction.calibration:
        offsets = zip(margins, calibration.offsets, strict=True)
        margins = [margin + _GRADES_A_DOUBLING * offset for margin, offset in offsets]
    grade = sum(margin > 0 for margin in margins)
    # Strong staining that was not taken for tumour may be a tumour that was missed.
    missed = count.strays if count.tumour else count.total
    cells, own_cells = (count.tumour + missed * (g >= assay.strong_grade) for g in (grade, read))
    margins = _with_shares(margins, counted, coarse)
    # A recorded score was the count's, unless the agent had raised it.
    is_raised = tile.recorded_score == assay.classes[read] and read > assay.grade(original)
    is_overruled = tile.recorded_score and not is_raised
    found = found._replace(
        agent=found.counted if is_overruled else _expected_reach(cells, margins),
        agent_tiles=reaching_grade(cells, grade, grades),
        agent_clusters=_confirm_clusters(grade, count),
        agent_own=reaching_grade(own_cells, read, grades),
        agent_own_clusters=_confirm_clusters(read, count),
    )
    # A brush or a calibration answers the agent's objection. A slider does not.
    objecting = grade if calibration or (correction and correction.is_brushed) else read
    if not count.tumour:
        return found, grades * (objecting >= assay.strong_grade)
    # A glimpse can miss the few cells on which the rule turns.
    by_count = assay.grade(reach), sum(margin > 0 for margin in counted)
    return found, min(abs(objecting - each) for each in by_count)


def _agent_margins(chances: Sequence[float]) -> list[float]:
    logs = [math.log(max(each, 1e-6)) for each in chances]
    return [(max(logs[at:]) - max(logs[:at])) / _LOG_ODDS_A_GRADE for at in range(1, len(logs))]


def _expected_reach(cells: float, margins: Sequence[float]) -> Figures:
    at_cut_off = _NORMAL.inv_cdf(SHARE)
    return cells, *(cells * _NORMAL.cdf(_PROBITS_A_GRADE * each + at_cut_off) for each in margins)


def _with_shares(agent: Sequence[float], counted: Sequence[float], coarse: float) -> list[float]:
    """Adjust the agent's margins to the count: glimpses tell the classes, but not their shares."""
    # The agent's probabilities level off, however many cells lie beyond a boundary.
    first, *rest = (min(max(c, a), max(a, 2 * a)) for a, c in zip(agent, counted, strict=True))
    # Only the share parts the two lowest scores, and only coarse pixels hide faint cells.
    first -= max(0, first - counted[0]) * max(0, 1 - 2 * coarse)
    return [max(first, *rest), *rest]


def _follow_count(agent: float, before: float, after: float) -> float:
    """Move the agent's margin as far as the count's, but never past it. Both saw the same cells."""
    low, high = sorted((agent, after))
    return min(max(agent + after - before, low), high)


def _confirm_clusters(grade: int, count: Count) -> Figures:
    """Return the agent's clusters. Each needs a counted one that is at most a grade weaker."""
    weaker = (count.clustered[0], *count.clustered[:-1])
    return tuple(float(found and at <= grade) for at, found in enumerate(weaker))
