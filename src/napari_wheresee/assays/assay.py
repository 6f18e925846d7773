"""What the rest of the product may ask of an assay."""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from enum import Enum, StrEnum, auto
from typing import ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from napari_wheresee.assays.cut_offs import CutOffs, Profile
from napari_wheresee.cells.table import Cells
from napari_wheresee.common.case_names import plain_name
from napari_wheresee.tissue.stains import Density

Shares = NDArray[np.float64]
# Shares such as 0.1 are not exact in floating point.
ROUNDING = 1e-9


class Contradiction(Enum):
    """How the plain density of a stain can speak against the agent's grade."""

    TOO_BROWN = auto()
    TOO_PALE = auto()


class Part(StrEnum):
    """The part of a cell that a marker stains."""

    MEMBRANE = "membrane"
    NUCLEUS = "nucleus"


class Reach(NamedTuple):
    """What a guideline's rule is applied to."""

    # For each class: the share of the tumour cells that reach it, and whether a cluster does.
    shares: Sequence[float]
    clustered: Sequence[bool]
    cells: float = math.inf


class Boundary(NamedTuple):
    """A score begins where `share` of the tumour cells reach the class `grade`."""

    grade: int
    share: float


class Grounds(NamedTuple):
    """The grade whose share explains a score, and a clause to follow that share."""

    grade: int
    remark: str = ""


class Assay(ABC):
    """A marker's guideline. A cell has one of `classes`, and a tile or slide one of `scores`.
    Both run from no stain to the strongest, and a grade is a place in either."""

    name: ClassVar[str]
    title: ClassVar[str]
    marker: ClassVar[str]
    # What else people call the marker.
    other_names: ClassVar[tuple[str, ...]] = ()
    classes: ClassVar[tuple[str, ...]]
    scores: ClassVar[tuple[str, ...]]
    stained_part: ClassVar[Part]
    # The measures of a cell that grow with its stain. The first is the stained part's density.
    stain_measures: ClassVar[tuple[str, ...]]
    # The scores that an agent or a person can give to a tile, and the rules that a slide can go by.
    tile_scores: ClassVar[tuple[str, ...]] = ()
    rules: ClassVar[tuple[str, ...]] = ("guideline",)
    # What its JSON holds of a count, beside what every assay's does.
    more_json: ClassVar[tuple[str, ...]] = ()
    # Whether a case's result is of all its cells together, and not its highest one.
    is_pooled: ClassVar[bool] = False
    has_hot_spot: ClassVar[bool] = False
    # For each class, what its cells have.
    stainings: ClassVar[tuple[str, ...]]
    # Whom the rule and the categories follow.
    source: ClassVar[str]
    # The rule in two or three words.
    rule_name: ClassVar[str]
    # A name for each digit of the tumour's map, from 1 on.
    map_keys: ClassVar[tuple[str, ...]]
    # What the marks on a cell's picture and `measures_in_brief` stand for.
    picture_meaning: ClassVar[str]
    # The lowest grade that must never be missed.
    strong_grade: ClassVar[int]
    # So many cells that touch are a cluster.
    cluster_size: ClassVar[int] = 5
    # A count of fewer tumour cells gets a warning.
    enough_cells: ClassVar[int] = 100
    # What the lowest score is called if some cells stain, where that is reported.
    ultralow_name: ClassVar[str | None] = None
    # Whether the project can draw tiles of it, and whether the HER2 contest's points apply.
    can_be_drawn: ClassVar[bool] = False
    has_captions: ClassVar[bool] = False
    has_contest: ClassVar[bool] = False

    cut_offs: CutOffs

    @property
    def is_graded(self) -> bool:
        """Whether an agent is one of its readers. A percentage can only be counted."""
        return bool(self.tile_scores)

    def is_for(self, marker: str) -> bool:
        return plain_name(marker) in map(plain_name, (self.marker, *self.other_names))

    def with_profile(self, profile: Profile | None) -> Self:
        """Return the assay with its marker's profile applied. Raise ValueError if unusable."""
        if profile is None or profile.marker != self.marker:
            return self
        other = copy.copy(self)
        other.cut_offs = self.cut_offs.model_validate(profile.cut_offs)
        if profile.calibration and len(profile.calibration.offsets) != self.cut_offs.freedoms:
            raise ValueError(f"its calibration must have {self.cut_offs.freedoms} offsets")
        return other

    @abstractmethod
    def cell_grades(self, cells: Cells) -> NDArray[np.uint8]:
        """Return the class of each cell, from its measures."""

    @abstractmethod
    def grade(self, reach: Reach) -> int:
        """Apply the guideline's rule."""

    @abstractmethod
    def boundaries(self, cells: float) -> Sequence[Boundary]:
        """Return where each score above the lowest begins, in a tumour of so many cells."""

    @abstractmethod
    def grounds(self, reach: Reach) -> Grounds:
        """Return why `grade` gives what it gives."""

    @abstractmethod
    def map_digits(self, reaching: NDArray[np.int64]) -> NDArray[np.int64]:
        """Return each square's place in `map_keys`, from its cells that reach each class."""

    @abstractmethod
    def measures_in_words(self, cell: np.void) -> str:
        """Describe the cell's measures for whoever points at it."""

    @abstractmethod
    def measures_in_brief(self, cell: np.void) -> str:
        """Return what stands under the cell's picture."""

    @abstractmethod
    def category(self, score: str) -> str:
        """Return the guideline's own word for a score."""

    def rescaled(self, cells: Cells, factor: float) -> Cells:
        """Return a copy with the stain `factor` times as strong, to see cells near a cut-off."""
        other = cells.copy()
        for name in self.stain_measures:
            other[name] *= factor
        return other

    def densities(self, cells: Cells) -> NDArray[np.float16]:
        """Return how dark each cell's stain is, in the part that this marker stains."""
        return np.asarray(cells[self.stain_measures[0]])

    def category_of(self, scores: Sequence[str]) -> str:
        """Name every category among these scores, as in "Negative or equivocal"."""
        first, *others = dict.fromkeys(map(self.category, scores))
        if not others:
            return first
        names = [each.partition(":")[0] for each in (first, *others)]
        names[1:] = [each if each[:2].isupper() else each.lower() for each in names[1:]]
        return f"{', '.join(names[:-1])} or {names[-1]}"

    def spellings(self, score: str) -> tuple[str, ...]:
        """Return what else a person may write for a score."""
        return ()

    def further_test(self, plausible: Sequence[str]) -> str | None:
        """Return what the laboratory can do to choose among these scores."""
        return None

    def rule_on_controls(self, score: str, percent: float | None) -> str | None:
        """Return why this result is not reported without the state of the controls, if it is so."""
        return None

    def score_at(self, stained: float) -> str | None:
        """Return the score that a share of stained cells leaves no choice about."""
        return None

    def percent_text(self, stained: float | None) -> str | None:
        """Return the percentage, if the assay reports its result as one."""
        return None

    def more_figures(self, at_least: Shares) -> str:
        """Return the sentences that follow the number of tumour cells."""
        return f"H-score {h_score(at_least)}."

    def count_strays(self, cells: Cells, scattered: int) -> int:
        """Count the stained cells outside the tumour, given the `scattered` strong ones."""
        return scattered

    @property
    def least_dab_of_focus(self) -> float:
        """The density that a cluster of the top class shows at low power, if one must be sought."""
        return math.inf

    def strong_cells(self, cells: Cells) -> NDArray[np.bool_]:
        """Return the cells of which a cluster is taken for tumour, whatever the finder says."""
        return np.asarray(cells["grade"] >= self.strong_grade)

    def stained_elsewhere(self, cells: Cells) -> NDArray[np.bool_]:
        """Return the cells that are plainly brown in another part than this marker stains."""
        return np.zeros(len(cells), bool)

    def allred(self, at_least: Shares) -> tuple[int, int] | None:
        """Return the Allred scores for proportion and intensity, where they are reported."""
        return None

    def comment(self, score: str, ultralow: bool | None) -> str | None:
        """Return what a report adds to the category."""
        return None

    def is_ultralow(self, reach: Reach) -> bool | None:
        """Return whether some cells stain despite the lowest score, if the assay reports that."""
        return None

    def contradiction(self, crops: list[Density], grade: int) -> Contradiction | None:
        """Return how the stain in the agent's `crops` speaks against its `grade`, if it does."""
        return None


def h_score(at_least: Shares) -> int:
    return round(100 * float(at_least[1:].sum()))


def at_least(by_class: np.ndarray) -> np.ndarray:
    """Return how much reaches each class. The classes run along the last axis, from the weakest."""
    return by_class[..., ::-1].cumsum(axis=-1)[..., ::-1]
