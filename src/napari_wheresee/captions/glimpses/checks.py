"""Whether a caption's claims stand beside the score, and beside the measured stain."""

import math
from collections.abc import Sequence

import numpy as np

from napari_wheresee.captions.glimpses.claims import EXTENT, EXTENT_SHARES, Claim
from napari_wheresee.captions.glimpses.measures import Measures

# After ASCO/CAP 2018. Moderate or intense staining that is incomplete is 2+ as well.
_SCORES_OF_PATTERN = {
    (Claim.NO_MEMBRANES,): ("0",),
    (Claim.FAINT, Claim.INCOMPLETE): ("1+",),
    (Claim.FAINT, Claim.INCOMPLETE, Claim.FEW): ("0",),
    (Claim.MODERATE,): ("2+",),
    (Claim.INTENSE, Claim.INCOMPLETE): ("2+",),
    (Claim.INTENSE, Claim.COMPLETE): ("3+",),
    (Claim.INTENSE, Claim.COMPLETE, Claim.FEW): ("2+",),
    (Claim.INTENSE, Claim.COMPLETE, Claim.SEVERAL): ("2+",),
}
# The measure that bears on each claim, and the range that does not contradict it. Neighbours
# overlap, since a density alone cannot draw the line between them.
_RANGES = {
    Claim.NO_MEMBRANES: ("outline", 0, 0.22),
    Claim.FAINT: ("outline", 0.025, 0.42),
    Claim.MODERATE: ("peak", 0.22, 1.6),
    Claim.INTENSE: ("peak", 0.7, math.inf),
    Claim.INCOMPLETE: ("rings", 0, 12),
    Claim.PALE_CYTOPLASM: ("body", 0, 0.5),
    Claim.STRONG_CYTOPLASM: ("body", 0.25, math.inf),
}
# With this many rings, brown is surely membranes and not pigment or debris.
_SURE_RINGS = 4
# A glimpse this near the darkest must be counted with it.
_ALIKE = 0.8


def fits_score(claims: Sequence[int], score: str) -> bool:
    return any(
        score in scores and tuple(claims[: len(start)]) == start
        for start, scores in _SCORES_OF_PATTERN.items()
    )


def fits_stain(
    claims: Sequence[int], attention: Sequence[Sequence[float]], measures: Sequence[Measures]
) -> bool:
    """Each claim is held to the glimpses that it attended to, and none darker may go unsaid."""
    measured = dict(zip(Measures._fields, np.array(measures).T, strict=True))
    for claim, weights in zip(claims, attention, strict=True):
        if claim in _RANGES:
            name, least, most = _RANGES[Claim(claim)]
            if not least <= measured[name] @ weights <= most:
                return False
    name, least, most = _RANGES[Claim(claims[0])]
    darkness = measured[name]
    if (darkness[measured["rings"] >= _SURE_RINGS] > 1.5 * most).any():
        return False
    if Claim.COMPLETE in claims and not measured["rings"].any():
        return False
    # One glimpse either way is allowed for.
    counts = (darkness >= _ALIKE * darkness.max()).sum() - 1, (darkness >= least).sum() + 1
    narrowest, widest = np.digitize(np.array(counts) / len(darkness), EXTENT_SHARES)
    return all(narrowest <= EXTENT.index(c) <= widest for c in claims if c in EXTENT)
