"""All that a tile's caption can say. Each phrase makes one claim, and its place is its token."""

from enum import IntEnum
from itertools import product


class Claim(IntEnum):
    END = 0
    NO_MEMBRANES = 1
    FAINT = 2
    MODERATE = 3
    INTENSE = 4
    INCOMPLETE = 5
    COMPLETE = 6
    FEW = 7
    SEVERAL = 8
    MOST = 9
    PALE_CYTOPLASM = 10
    STRONG_CYTOPLASM = 11


WORDING = {
    Claim.NO_MEMBRANES: "No membrane staining in the glimpses.",
    Claim.FAINT: "Faint,",
    Claim.MODERATE: "Weak to moderate,",
    Claim.INTENSE: "Intense,",
    Claim.INCOMPLETE: "incomplete membrane staining",
    Claim.COMPLETE: "complete membrane staining",
    Claim.FEW: "in few glimpses.",
    Claim.SEVERAL: "in several glimpses.",
    Claim.MOST: "in most glimpses.",
    # A faint tint cannot be told from none across scanners, so one phrase covers both.
    Claim.PALE_CYTOPLASM: "Faint or no cytoplasmic staining.",
    Claim.STRONG_CYTOPLASM: "Strong cytoplasmic staining.",
}
DARKNESS = (Claim.NO_MEMBRANES, Claim.FAINT, Claim.MODERATE, Claim.INTENSE)
COMPLETENESS = (Claim.INCOMPLETE, Claim.COMPLETE)
EXTENT = (Claim.FEW, Claim.SEVERAL, Claim.MOST)
CYTOPLASM = (Claim.PALE_CYTOPLASM, Claim.STRONG_CYTOPLASM)
# In the order of a caption.
ATTRIBUTES = (DARKNESS, COMPLETENESS, EXTENT, CYTOPLASM)
# The shares of the glimpses that part few from several, and several from most.
EXTENT_SHARES = (0.35, 0.7)
CAPTIONS = (*product(DARKNESS[:1], CYTOPLASM), *product(DARKNESS[1:], *ATTRIBUTES[1:]))
