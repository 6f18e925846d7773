"""Whether the count bears a claim out. Neighbouring ranges overlap, as neither has a sharp end."""

import math

from napari_wheresee.captions.counted.claims import DARKNESS, EXTENT_SHARES, Claim
from napari_wheresee.captions.counted.facts import Facts

_TENTH, _THIRD, _TWO_THIRDS = EXTENT_SHARES
_SLACK = 0.08
# The fact that bears on each claim, and the range that does not contradict it.
_RANGES = {
    Claim.GLANDS: ("beside_lumen", 0.18, 1),
    Claim.NESTS: ("scattered_or_deep", 0, 0.6),
    Claim.SHEETS: ("deep", 0.4, 1),
    Claim.SINGLE_CELLS: ("loose", 0.3, 1),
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


def is_borne_out(claim: Claim, facts: Facts) -> bool:
    return _is_in_range(claim, facts) or is_scattered(claim, facts)


def has_stained_patches(facts: Facts) -> bool:
    """Whether the few stained cells of a tumour that scores 0 lie together."""
    stained = facts.at_least[0] * facts.arrangement.tumour
    return round(stained) >= _FEWEST_IN_PATCHES and facts.patchiness >= _LEAST_PATCHINESS


def is_scattered(claim: Claim, facts: Facts) -> bool:
    """Whether an extent holds of the tumour's area, though too few of its cells stain."""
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
    lie = facts.arrangement
    figures = lie._asdict() | facts.staining._asdict() | {"loose": facts.neighbours.loose}
    figures["patchiness"] = facts.patchiness
    figures |= {"stained": facts.at_least[0], "scattered_or_deep": max(lie.scattered, lie.deep)}
    return bool(least <= figures[name] <= most)
