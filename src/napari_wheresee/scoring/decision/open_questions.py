"""What a result leaves open. Each point gives a warning, and some keep another score plausible."""

from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from napari_wheresee.assays import Assay
from napari_wheresee.assays.assay import Reach, at_least
from napari_wheresee.assays.her2 import SHARE
from napari_wheresee.scoring.decision.doubt import Imaging, count_grade, grade_of_tiles
from napari_wheresee.scoring.decision.evidence import Conditions, Evidence, reach_of, share_margin
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.scoring.results.cautions import Caution, CodedWarning
from napari_wheresee.scoring.results.count import Count, SampledCount
from napari_wheresee.slides.pixel_size import NOMINAL_SLACK

# At a cut-off of 10%, this margin runs from about 6% to 15%.
_NEAR = 0.2
# A flaw of less of the tumour than this seldom decides a score.
_LEAST_FLAWED = 0.1
# In doublings of the usual density.
_VERY_DARK = 0.2
# The rest must be this share of the tumour's area. A nest has so many weaker squares at its rim.
_LEAST_REST, _RIM = 0.25, 0.25
# Fewer cells than this give no share.
_FEWEST_CELLS = 20
# In µm. Real images at their true pixel size gave 4.2 to 10.9.
_NUCLEAR_WIDTHS = (4, 12)


class Question(NamedTuple):
    warning: CodedWarning | None
    # The grade that stays plausible until it is answered.
    grade: int | None = None


def of_readers(evidence: Evidence, assay: Assay) -> Iterator[Question]:
    """Yield each reader's own grade, and any other that lies just across a cut-off."""
    by_count = count_grade(evidence, assay)
    by_agent = grade_of_tiles(evidence.agent_tiles, evidence.agent_clusters, assay)
    yield from (Question(None, by_count), Question(None, by_agent))
    met = Conditions(*evidence.conditions)
    if assay.is_graded and 2 * met.unproven > met.whole:
        # A calibrated agent follows the count, so only its first reading is a second opinion.
        yield Question(None, grade_of_tiles(evidence.agent_own, evidence.agent_own_clusters, assay))
    if by_count is None:
        reach, of = reach_of(evidence.agent_tiles, evidence.agent_clusters), "scored area reaches"
    else:
        reach, of = reach_of(evidence.counted, evidence.clusters), "tumour cells reach"
    own = assay.grade(reach)
    for at, cut_off in assay.boundaries(max(1, evidence.counted[0]))[max(0, own - 1) : own + 1]:
        share = reach.shares[at]
        if abs(share_margin(share, cut_off)) > _NEAR:
            continue
        below = [*reach.shares[:at], *(min(each, 0.99 * cut_off) for each in reach.shares[at:])]
        above = [max(each, 1.01 * cut_off * (g <= at)) for g, each in enumerate(reach.shares)]
        for other in {assay.grade(reach._replace(shares=each)) for each in (below, above)} - {own}:
            which = f"{of} {assay.classes[at]}" if assay.is_graded else "nuclei are stained"
            warning = Caution.NEAR_CUT_OFF(f"{cut_off:.0%}", f"{share:.1%}", which)
            # A share that a person's score has moved is no measurement to quote.
            yield Question(None if met.rescored else warning, other)


def of_cells(count: Count, best: int, assay: Assay) -> Iterator[Question]:
    if count.unsure:
        which = "them all" if count.tumour == count.total else "the likeliest"
        yield Question(Caution.UNSURE_OF_TUMOUR(which))
    other = _grade_by_chance(count, assay)
    if other is not None and other != best == assay.grade(count.reach):
        yield Question(Caution.DEPENDS_ON_TUMOUR(assay.scores[other]), other)
    if 0 < count.tumour < assay.enough_cells:
        yield Question(Caution.FEW_CELLS(count.tumour, assay.enough_cells))
    if not count.strays:
        return
    # The finder can miss a tumour, above all a lobular one, and that must not pass for negative.
    stained = ((count.positive or 0) * count.tumour + count.strays) / (count.tumour + count.strays)
    if (score := assay.score_at(stained)) is None:
        if best < assay.strong_grade:
            cells = "1 cell" if count.strays == 1 else f"{count.strays:,} cells"
            yield Question(Caution.STRAY_MEMBRANES(cells))
    elif count.strays >= assay.cluster_size and assay.scores.index(score) > best:
        # A few are the stained normal ducts that most sections have.
        grade = assay.scores.index(score) if 2 * count.strays > count.tumour else None
        yield Question(Caution.STRAY_NUCLEI(f"{count.strays:,}"), grade)


def _grade_by_chance(count: Count, assay: Assay) -> int | None:
    if not count.tumour or sum(count.by_chance) < _FEWEST_CELLS or isinstance(count, SampledCount):
        return None
    reaching = at_least(np.array(count.by_chance))
    return assay.grade(count.reach._replace(shares=(reaching / reaching[0]).tolist()))


def of_pixel_size(count: Count, basis: Basis) -> Iterator[Question]:
    width, (least, most) = count.nuclear_width, _NUCLEAR_WIDTHS
    if width and basis.pixel_size and not least < width < most:
        yield Question(Caution.NUCLEAR_SIZE(f"{width:.1f}", f"{basis.pixel_size[0]:.3g}"))


def of_nests(evidence: Evidence, best: int, assay: Assay) -> Iterator[Question]:
    """Ask whether nests that are two grades above the rest of the tumour are in-situ carcinoma."""
    squares = evidence.squares
    if best < assay.strong_grade:
        return
    for grade in range(best, len(assay.tile_scores)):
        nests, rest = sum(squares[grade:]), [*squares[:grade]]
        rest[-1] = max(0, rest[-1] - _RIM * nests)
        if nests and sum(rest) >= _LEAST_REST * sum(squares):
            reaching = [*accumulate(reversed(rest))][::-1] + [0] * (len(squares) - grade)
            shares = [each / reaching[0] for each in reaching]
            lower = assay.grade(Reach(shares, [share > SHARE for share in shares]))
            if lower <= grade - 2:
                yield Question(Caution.MAY_BE_IN_SITU(assay.scores[lower]), lower)
                return


def of_imaging(imaging: Imaging, best: int, basis: Basis) -> Iterator[Question]:
    mpp, agent = max(basis.pixel_size or (0,)), basis.model.agent
    if mpp > (widest := agent.mpp * max(agent.reductions)) * NOMINAL_SLACK:
        # Cytoplasm can pass for a thick membrane there, and the top score is acted on untested.
        is_top = best == len(basis.tile_scores) - 1
        yield Question(Caution.COARSE(f"{mpp:.3g}", f"{widest:.2g}"), best - is_top)
    if best and imaging.dark >= _VERY_DARK:
        yield Question(Caution.DARK())
    for code, share in ((Caution.SOFT, imaging.soft), (Caution.CLIPPED, imaging.clipped)):
        if share >= _LEAST_FLAWED and best < len(basis.scores) - 1:
            yield Question(code("" if share > 0.99 else f" in {share:.0%} of the tissue"))
