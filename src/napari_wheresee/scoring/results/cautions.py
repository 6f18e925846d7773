"""What to be wary of in a result. A warning is compared by its code, and shown as a sentence."""

from enum import Enum
from typing import Any, Self


class Caution(Enum):
    """A warning's code. Its name, in lower case, is printed as JSON. The wording may change."""

    READERS_DIFFER = "The readers differ: the agent reads {}, and the count {}."
    AGENT_UNSURE = "The agent is unsure. {}"
    NEAR_CUT_OFF = "Near the {} cut-off: {} of the {}."
    FEW_CELLS = "Only {} tumour cells were counted; a score should rest on at least {}."
    UNSURE_OF_TUMOUR = "The count is unsure which cells are tumour, and has counted {}: check them."
    DEPENDS_ON_TUMOUR = "The result depends on which cells are tumour; the likeliest give {}."
    NUCLEAR_SIZE = (
        "The larger nuclei seem {} µm wide, where 5 to 11 is usual: check the pixel size of {} µm."
    )
    STRAY_MEMBRANES = "Strong membrane staining was found in {} not taken for tumour."
    STRAY_NUCLEI = (
        "{} stained nuclei were not taken for tumour, and would raise the result: check that they "
        "are lymphocytes, stroma or normal ducts."
    )
    MAY_BE_IN_SITU = "The score rests on nests that are stronger than the rest, which reads {}."
    MAY_BE_ULTRALOW = "A few cells seem stained, which may be {} or the count's own errors."
    ULTRALOW_UNASSESSED = "{} (ultralow) was not assessed: a few glimpses cannot prove absence."

    COARSE = (
        "At {} µm per pixel the image is coarser than the model's {}; the stain may be misjudged."
    )
    SOFT = "The image is slightly blurred{}; staining may be underrated."
    CLIPPED = (
        "The image is overexposed, and its highlights are clipped{}; staining may be underrated."
    )
    DARK = "The counterstain is very dark; staining may be overrated."
    UNLIKE_PROFILE = "This slide is read with the defaults, not with {}: {}."
    CONTROL_OUTSIDE_BAND = "{} The result may be {}."
    MARKS_LEFT_OUT = "Pen marks or black areas were left out, with any tissue under them."
    OTHER_PIECE = "This result leaves out another piece of tissue that lies in the same tile."

    FOCI = "{} up to {}."
    DISPUTED_TILES = "The readers disagree on {}, whose cells are counted all the same."
    NOT_IN_COUNT = "Tiles that you scored, where no cells could be counted, are not in the count."
    UNSCORED_TISSUE = "{} of the tissue could not be scored.{}"
    PROVISIONAL = "Provisional: no {}."
    OF_AREA = "Shares are of area, not of cells."
    SINGLE_TILES = "From tiles placed one by one, which may overlap; not from the whole tissue."
    TOUCHING_CORE = "This core touches another. What they may share is left out; check its outline."
    IN_SITU_COUNTED = (
        "The count does not tell invasive carcinoma from in-situ carcinoma or normal glands."
    )

    SAMPLE = "This is a sample: {} of {} tiles were read, and {} of the tissue was counted."
    SAMPLE_UNSETTLED = "The cells so far {}."
    SCORE_UNSETTLED = "It settles the category, but not {} against {}."
    ULTRALOW_UNSETTLED = "Only reading all the tumour tells 0 from {}."

    LAPSED_DECISIONS = "{} not count in this score."
    CARRIED_DECISIONS = "{} carried over from another tile; check the result."

    # These pass on a sentence from elsewhere.
    SLIDE_FILE = "{}"
    REGIONS = "{}"
    MICROARRAY = "{}"
    CORRECTIONS = "{}"
    CONTROL_QUESTION = "{}"

    wording: str

    def __new__(cls, wording: str) -> Self:
        # Numbered, so that codes with the same wording stay apart.
        code = object.__new__(cls)
        code._value_, code.wording = len(cls.__members__), wording
        return code

    def __call__(self, *details: object) -> "CodedWarning":
        return CodedWarning(self, *details)


class CodedWarning(str):
    """A warning's sentence, which callers can use as any string, with its code attached."""

    code: Caution
    details: tuple[str, ...]

    def __new__(cls, code: Caution, *details: object) -> Self:
        warning = super().__new__(cls, code.wording.format(*details))
        warning.code, warning.details = code, tuple(map(str, details))
        return warning

    def __reduce__(self) -> tuple[Any, ...]:
        return CodedWarning, (self.code, *self.details)
