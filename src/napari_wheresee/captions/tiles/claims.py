"""All that a tile's caption can say. A claim's value is its token."""

from enum import IntEnum


class Claim(IntEnum):
    # Starts a caption, and stands where there is nothing to say.
    SILENT = 0
    UNSTAINED = 1
    FAINT = 2
    MODERATE = 3
    INTENSE = 4
    INCOMPLETE = 5
    COMPLETE = 6
    FEW = 7
    MINORITY = 8
    HALF = 9
    MOST = 10
    UNIFORM = 11
    PATCHY = 12
    CYTOPLASM = 13
    LYMPHOCYTES = 14
    EDGE = 15
    LITTLE_TUMOUR = 16


WORDING = {
    Claim.UNSTAINED: "Little or no membrane staining.",
    Claim.FAINT: "Faint,",
    Claim.MODERATE: "Weak to moderate,",
    Claim.INTENSE: "Intense,",
    Claim.INCOMPLETE: "mainly incomplete membrane staining",
    Claim.COMPLETE: "mainly complete membrane staining",
    Claim.FEW: "in a tenth of the tumour cells or fewer.",
    Claim.MINORITY: "in a minority of the tumour cells.",
    Claim.HALF: "in about half of the tumour cells.",
    Claim.MOST: "in most tumour cells.",
    Claim.UNIFORM: "It is uniformly spread.",
    Claim.PATCHY: "It is patchy.",
    Claim.CYTOPLASM: "Brown cytoplasm is not counted.",
    Claim.LYMPHOCYTES: "Crowded cells, such as lymphocytes, are left out.",
    Claim.EDGE: "Some tumour lies at an edge.",
    Claim.LITTLE_TUMOUR: "There is little tumour.",
}
# Where most stained cells are fainter than the claim, and where a tenth or fewer of all reach it.
AMONG_FAINTER = {Claim.MODERATE: "Partly moderate,", Claim.INTENSE: "Partly intense,"}
FOCAL = {Claim.INTENSE: "Focally intense,"}
IN_A_ZERO = {Claim.PATCHY: "A few cells stain, in patches."}
# Where stained cells lie all through that much of the tumour, but fewer of them are counted.
SCATTERED = {
    Claim.HALF: "scattered through about half of the tumour.",
    Claim.MOST: "scattered through most of the tumour.",
}
# Where the caption is of the glimpses, and not of counted cells.
OF_GLIMPSES = {
    Claim.UNSTAINED: "No membrane staining in the glimpses.",
    Claim.INCOMPLETE: "incomplete membrane staining in the glimpses.",
    Claim.COMPLETE: "complete membrane staining in the glimpses.",
}
AGENT_SEES_MORE, AGENT_SEES_LESS = "The agent sees more staining.", "The agent sees less staining."
# By grade.
DARKNESS = (Claim.UNSTAINED, Claim.FAINT, Claim.MODERATE, Claim.INTENSE)
EXTENTS = (Claim.FEW, Claim.MINORITY, Claim.HALF, Claim.MOST)
# The shares of the tumour cells at which one extent ends and the next begins.
EXTENT_SHARES = (0.1, 0.35, 0.65)
CAUTIONS = (Claim.CYTOPLASM, Claim.LYMPHOCYTES, Claim.EDGE, Claim.LITTLE_TUMOUR)
# In the order of a caption, which makes one claim of each kind.
KINDS = {
    "darkness": DARKNESS,
    "completeness": (Claim.INCOMPLETE, Claim.COMPLETE),
    "extent": EXTENTS,
    "spread": (Claim.UNIFORM, Claim.PATCHY),
    **{caution.name.lower(): (Claim.SILENT, caution) for caution in CAUTIONS},
}
# Not asked of unstained tumour.
OF_STAINING = ("completeness", "extent", "spread")
