"""Whether what was measured bears a claim out. Neighbouring ranges overlap on purpose."""

import math
from collections.abc import Sequence

import numpy as np

from napari_wheresee.captions.tiles.claims import DARKNESS, EXTENT_SHARES, Claim
from napari_wheresee.captions.tiles.facts import Facts
from napari_wheresee.captions.tiles.measures import Measures

_TENTH, _THIRD, _TWO_THIRDS = EXTENT_SHARES
_SLACK = 0.08
# The fact that bears on each claim, and the range that does not contradict it.
_RANGES = {
    Claim.FAINT: ("darkness", 0, 0.5),
    Claim.MODERATE: ("darkness", 0.2, math.inf),
    Claim.INTENSE: ("darkness", 0.6, math.inf),
    Claim.INCOMPLETE: ("completeness", 0, 0.8),
    Claim.COMPLETE: ("completeness", 0.6, 1),
    # The guidelines turn at a tenth, so there is no slack there.
    Claim.FEW: ("stained", 0, _TENTH),
    Claim.MINORITY: ("stained", math.nextafter(_TENTH, 1), _THIRD + _SLACK),
    Claim.HALF: ("stained", _THIRD, _TWO_THIRDS + _SLACK),
    Claim.MOST: ("stained", _TWO_THIRDS - _SLACK, 1),
    Claim.UNIFORM: ("unevenness", 0, 0.22),
    Claim.PATCHY: ("patchiness", 0.1, 1),
    Claim.CYTOPLASM: ("cytoplasm", 0.1, 1),
    Claim.LYMPHOCYTES: ("crowded", 20, math.inf),
    Claim.EDGE: ("at_edge", 0.02, 1),
    Claim.LITTLE_TUMOUR: ("tumour", 0, 130),
}
# The share of the tumour cells that lie amid stain.
_SCATTERED_RANGES = {Claim.HALF: (0.45, 0.85), Claim.MOST: (0.75, 1)}
# Few cells cannot be as uneven as many.
_FEWEST_IN_PATCHES, _LEAST_PATCHINESS = 5, 0.04
# The measure of a glimpse that bears on each darkness, and the range that does not contradict it.
_GLIMPSE_RANGES = (
    ("outline", 0, 0.22),
    ("outline", 0.025, 0.42),
    ("peak", 0.22, 1.6),
    ("peak", 0.7, math.inf),
)
# With this many rings, brown is surely membranes and not pigment, and with this many, complete.
_SURE_RINGS, _MANY_RINGS = 4, 12
_BROWN_BODY = 0.08


def claims_that_fit_the_count(facts: Facts) -> set[Claim]:
    return {claim for claim in Claim if _is_in_range(claim, facts) or is_scattered(claim, facts)}


def claims_that_fit_the_glimpses(measures: Sequence[Measures], grade: int) -> set[Claim]:
    """Return the claims that contradict neither the agent's grade nor the measured stain."""
    measured = dict(zip(Measures._fields, np.array(measures).T, strict=True))
    name, least, most = _GLIMPSE_RANGES[grade]
    darkness, rings = measured[name], measured["rings"]
    is_darker = darkness.mean() > most or (darkness[rings >= _SURE_RINGS] > 1.5 * most).any()
    fitting = {
        Claim.SILENT: True,
        DARKNESS[grade]: darkness.max() >= least and not is_darker,
        Claim.INCOMPLETE: grade < 2 or (grade < 3 and rings.mean() <= _MANY_RINGS),
        Claim.COMPLETE: grade > 1 and rings.any(),
        Claim.CYTOPLASM: measured["body"].max() >= _BROWN_BODY,
    }
    return {claim for claim, fits in fitting.items() if fits}


def has_stained_patches(facts: Facts) -> bool:
    """Return whether the few stained cells of a tumour that scores 0 lie together."""
    stained = facts.at_least[0] * facts.arrangement.tumour
    return round(stained) >= _FEWEST_IN_PATCHES and facts.patchiness >= _LEAST_PATCHINESS


def is_scattered(claim: Claim, facts: Facts) -> bool:
    """Return whether an extent holds of the tumour's area, though too few of its cells stain."""
    if claim not in _SCATTERED_RANGES:
        return False
    least, most = _SCATTERED_RANGES[claim]
    too_few = _TENTH < facts.at_least[0] < _RANGES[claim][1]
    return too_few and least <= facts.neighbours.amid_stain <= most


def _is_in_range(claim: Claim, facts: Facts) -> bool:
    if claim in DARKNESS and DARKNESS.index(claim) != facts.staining.grade:
        return False
    if claim not in _RANGES:
        return True
    name, least, most = _RANGES[claim]
    figures = facts.arrangement._asdict() | facts.staining._asdict()
    figures |= {"patchiness": facts.patchiness, "stained": facts.at_least[0]}
    return bool(least <= figures[name] <= most)
