"""Where the readers place a result on the scale of grades, and how far they may be out."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from pydantic import TypeAdapter

from napari_wheresee.assays import Assay
from napari_wheresee.assays.assay import Part, Reach
from napari_wheresee.assays.her2 import SHARE
from napari_wheresee.models.config import BUNDLED
from napari_wheresee.scoring.decision.evidence import (
    Conditions,
    Evidence,
    coarseness,
    reach_of,
    share_margin,
)
from napari_wheresee.scoring.results.basis import Basis

ERRORS_FILE = BUNDLED.with_name("reader_errors.json")
# A score is plausible from these odds against the best one.
PLAUSIBLE_ODDS = 0.25

# The margin that a clause of the rule gives, such as a cluster, and the widest that is believed.
_OF_CLAUSE, _WIDEST = 0.3, 0.8
# The spread that a single cell at the cut-off adds.
_OF_ONE_CELL = 0.17
# A stain that is twice as dark as any known one moves the readers so many times as far as a flaw.
_OF_DARK = 4
# However poor the image, another score keeps this share of its distance from the best one.
_LEAST_DISTANCE = 0.1


class ReaderErrors(NamedTuple):
    """How far the readers may be out, in grades. `recipes/fit_reader_errors.py` fits both."""

    # The odds of a score fall by a factor of e over this distance. More tiles do not narrow it.
    spread: float
    # How far a whole flaw of the image may move the readers.
    drift: float


class Imaging(NamedTuple):
    """How severe each flaw of the image is, from 0 to about 1."""

    coarse: float = 0
    soft: float = 0
    clipped: float = 0
    dark: float = 0

    @classmethod
    def of(cls, evidence: Evidence, basis: Basis) -> "Imaging":
        met = Conditions(*evidence.conditions)
        return cls(
            coarseness(basis),
            *(each / (met.whole or 1) for each in (met.soft, met.clipped, met.dark)),
        )


@cache
def bundled_errors() -> dict[Part, ReaderErrors]:
    return TypeAdapter(dict[Part, ReaderErrors]).validate_json(ERRORS_FILE.read_bytes())


def errors_for(assay: Assay, doubt: float) -> ReaderErrors:
    """Return the errors of a laboratory whose calibration has this `doubt`. It has measured what
    its own flaws do, so their drift falls faster than the spread."""
    usual = bundled_errors()[assay.stained_part]
    return ReaderErrors(usual.spread * doubt, usual.drift * min(1, doubt) ** 2)


def count_grade(evidence: Evidence, assay: Assay) -> int | None:
    return (
        assay.grade(reach_of(evidence.counted, evidence.clusters)) if evidence.counted[0] else None
    )


def grade_of_tiles(cells: Sequence[float], clusters: Sequence[float], assay: Assay) -> int | None:
    """Apply the rule to an agent's reach. It counts no single cells, and any large share of its
    tiles holds a cluster."""
    if not cells[0]:
        return None
    shares = [each / cells[0] for each in cells]
    clustered = [found > 0 or share > SHARE for found, share in zip(clusters, shares, strict=True)]
    return assay.grade(Reach(shares, clustered, assay.cluster_size))


def join_margins(evidence: Evidence, assay: Assay) -> list[float]:
    """Return the margin of both readers at each boundary. The best grade is the number above 0.

    Where they differ, the reader nearer to the equivocal score leads, since that one is tested
    further and the others are acted on.
    """
    readers = []
    if (grade := count_grade(evidence, assay)) is not None:
        shares = reach_of(evidence.counted, ()).shares
        boundaries = assay.boundaries(evidence.counted[0])
        margins = [share_margin(shares[at], cut) for at, cut in boundaries]
        readers.append(_sign_margins(margins, grade))
    if (grade := _agent_grade(evidence, assay)) is not None:
        shares = reach_of(evidence.agent, ()).shares
        readers.append(_sign_margins([share_margin(share, SHARE) for share in shares[1:]], grade))
    by_boundary = enumerate(zip(*readers, strict=True))
    return [max(both) if at < assay.strong_grade else min(both) for at, both in by_boundary]


def best_grade(evidence: Evidence, assay: Assay) -> int:
    return sum(margin > 0 for margin in join_margins(evidence, assay))


def spread_of(cells: float, assay: Assay) -> float:
    """Return the spread that comes from having counted only so many tumour cells."""
    return cells and _OF_ONE_CELL / (cells * assay.boundaries(cells)[0].share)


def odds_of_grades(
    margins: Sequence[float], imaging: Imaging, cells: float, assay: Assay, errors: ReaderErrors
) -> list[float]:
    """Return each grade's odds against the best. `cells` is 0 where none were counted."""
    best, spread = sum(margin > 0 for margin in margins), errors.spread + spread_of(cells, assay)
    overrated = errors.drift * (imaging.coarse + _OF_DARK * imaging.dark)
    underrated = errors.drift * (imaging.coarse + imaging.clipped + imaging.soft / 2)
    odds = []
    for grade in range(len(margins) + 1):
        crossed = margins[min(grade, best) : max(grade, best)]
        distance = sum(min(abs(margin), _WIDEST) for margin in crossed)
        drift = overrated if grade < best else underrated
        odds.append(math.exp(-max(distance - drift, _LEAST_DISTANCE * distance) / spread))
    return odds


def _agent_grade(evidence: Evidence, assay: Assay) -> int | None:
    if not evidence.counted[0]:
        return grade_of_tiles(evidence.agent_tiles, evidence.agent_clusters, assay)
    both = [*map(min, evidence.agent_clusters, evidence.clusters)]
    return grade_of_tiles(evidence.agent, both, assay)


def _sign_margins(margins: Sequence[float], grade: int) -> list[float]:
    """Return the margins, each on the side of its boundary where the rule's `grade` puts it."""
    sides = (1 if at < grade else -1 for at in range(len(margins)))
    return [
        side * (max(margin * side, 1e-9) if margin * side > -1e-6 else _OF_CLAUSE)
        for margin, side in zip(margins, sides, strict=True)
    ]
