"""What scoring returns. Positions are level-0 pixels."""

from dataclasses import InitVar, dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field

from napari_wheresee.assays import ASSAYS
from napari_wheresee.captions.phrases import Phrase
from napari_wheresee.geometry import Box, Pixels
from napari_wheresee.models.method import Method
from napari_wheresee.scoring.count import Count
from napari_wheresee.scoring.flaws import MARKS_LEFT_OUT, Flaw
from napari_wheresee.scoring.portions import Portion
from napari_wheresee.scoring.reasons import Reason, Reasoned

_CLOSE_CALL = 0.3
_OTHER_PIECE = "This result leaves out another piece of tissue that lies in the same tile."
_OF_READERS = ("agent_score", "count_score", "ultralow")
_VERDICTS = (
    "score",
    "confidence",
    "caption",
    "guideline_score",
    "dominant_score",
    "category",
    "comment",
)

Rule = Literal["guideline", "dominant"]
# An attribute that is no field, so that `asdict` gives what JSON can hold. `replace` keeps it.
if TYPE_CHECKING:
    Attached = Any
else:
    Attached = InitVar[Any]


@dataclass(frozen=True, slots=True)
class Glimpse:
    x: int
    y: int
    # The closer and the wider field.
    boxes: tuple[Box, ...]
    # Where no later glimpse could be centred.
    inhibited: Box
    # Of each class, once this glimpse had been seen.
    chances: tuple[float, ...] = ()


@dataclass(frozen=True)
class _Placed:
    x: Pixels
    y: Pixels
    width: Pixels
    height: Pixels

    @property
    def box(self) -> Box:
        return Box(self.x, self.y, self.width, self.height)


@dataclass(frozen=True)
class TileResult(_Placed, Reasoned):
    """Until it is published, it has a `score` or a `reason`. The probabilities are the agent's."""

    score: str | None = None
    reason: Reason | None = None
    probabilities: dict[str, float] | None = None
    caption: str | None = None
    glimpses: tuple[Glimpse, ...] = ()
    warnings: tuple[str, ...] = ()
    # "model", or "measurements" where no generated sentence passed its checks.
    caption_source: str | None = None
    phrases: tuple[Phrase, ...] = ()
    # The share of the tile that is tissue inside the regions: its weight.
    tissue: float = 0
    # Where that tissue lies, as `pieces` packs it.
    tissue_cells: str = ""
    # Names the way in which regions cut the tile. Empty if they do not.
    cut: str = ""
    portion: Portion = field(default_factory=Portion)
    # Where cells were counted: their figures, each reader's own score, and whether a 0 is 0+.
    cells: Count | None = None
    agent_score: str | None = None
    count_score: str | None = None
    ultralow: bool | None = None
    flaws: tuple[Flaw, ...] = ()
    # Where pen marks and black areas were left out, packed as `tissue_cells` are.
    marked_cells: str = ""
    # Where its tumour lies and how it stains, as `tumour_map` packs it. Empty without `cell_table`.
    tumour_map: str = ""
    # The cells themselves, as `cells.table.Cells`. They are stored in a file of their own.
    cell_table: Attached = None
    # Both are set by `published` alone.
    category: Annotated[str | None, Field(exclude=True)] = None
    origin: Attached = None

    def __post_init__(self, *attached: Any) -> None:
        vars(self)["cell_table"], vars(self)["origin"] = attached

    @cached_property
    def recounts(self) -> dict[object, "TileResult"]:
        """What corrections have made of it, kept for as long as it is."""
        return {}

    @property
    def omissions(self) -> list[str]:
        """Warnings of what lies in the tile and was left out."""
        marks, other_piece = bool(self.marked_cells), bool(self.portion.outline)
        return [MARKS_LEFT_OUT] * marks + [_OTHER_PIECE] * other_piece

    @property
    def is_counted(self) -> bool:
        return bool(self.cells and self.cells.counted)

    @property
    def confidence(self) -> float | None:
        return self.probabilities.get(self.score) if self.probabilities and self.score else None


@dataclass(frozen=True)
class Patch(_Placed):
    """A piece of tissue or a focus, by the box around it."""

    score: str | None
    area_mm2: float
    cells: Count | None = None
    # Set by `published` alone.
    category: str | None = None


@dataclass(frozen=True)
class Sample:
    """Of a slide that was read in part."""

    tiles: int
    of_tiles: int
    # The scores that reading the rest could still give.
    lowest: str
    highest: str
    # Whether the result stands.
    settled: bool


@dataclass(frozen=True)
class SlideResult(Reasoned):
    path: str
    score: str | None = None
    reason: Reason | None = None
    confidence: float | None = None
    caption: str | None = None
    tiles: tuple[TileResult, ...] = ()
    warnings: tuple[str, ...] = ()
    rule: Rule | None = None
    guideline_score: str | None = None
    dominant_score: str | None = None
    # Of the scored area.
    shares: dict[str, float] | None = None
    complete_membrane: float | None = None
    heterogeneity: float | None = None
    # Of all the tissue.
    unscored: float | None = None
    area_mm2: float | None = None
    provisional: bool = True
    pieces: tuple[Patch, ...] = ()
    foci: tuple[Patch, ...] = ()
    assay: str | None = None
    category: str | None = None
    comment: str | None = None
    cells: Count | None = None
    agent_score: str | None = None
    count_score: str | None = None
    ultralow: bool | None = None
    method: Method | None = None
    # The name of the laboratory's profile whose cut-offs were used.
    profile: str | None = None
    hot_spot: Patch | None = None
    # Of a microarray.
    cores: tuple["CoreResult", ...] = ()
    cases: tuple["CaseResult", ...] = ()
    sample: Sample | None = None
    # What it was worked out from. Set by `published` alone.
    origin: Attached = None

    def __post_init__(self, *attached: Any) -> None:
        (vars(self)["origin"],) = attached


@dataclass(frozen=True, kw_only=True)
class CoreResult(SlideResult):
    name: str
    case: str | None
    x: int
    y: int
    width: int
    height: int

    @property
    def box(self) -> Box:
        return Box(self.x, self.y, self.width, self.height)


@dataclass(frozen=True)
class CaseResult:
    """A case's cores or slides together, for one assay."""

    case: str
    # The names of all of them, and of the one with the highest result.
    cores: tuple[str, ...]
    highest_core: str | None = None
    highest: str | None = None
    # Of their cells, pooled.
    score: str | None = None
    ultralow: bool | None = None
    category: str | None = None
    cells: Count | None = None
    # Whether they have different scores.
    discordant: bool = False


def as_slide_result(path: str, tile: TileResult, method: Method) -> SlideResult:
    shared = {name: getattr(tile, name) for name in (*_OF_READERS, "cells")}
    answer = tile.score, tile.reason, tile.confidence, tile.caption if tile.score else None
    return labelled(SlideResult(path, *answer, (tile,), tile.warnings, **shared), method)


def labelled(result: SlideResult, method: Method) -> SlideResult:
    """With what it was scored by, and the guideline's words for its score."""
    assay, score = ASSAYS.get(method.assay or ""), result.score
    return replace(
        result,
        method=method,
        assay=method.assay,
        category=assay.category(score) if assay and score else None,
        comment=assay.comment(score, result.ultralow) if assay and score else None,
    )


def withheld(result: SlideResult, reason: Reason) -> SlideResult:
    """Its figures stay, but nothing that could be taken for a score."""
    cleared: dict[str, Any] = dict.fromkeys((*_VERDICTS, *_OF_READERS))
    return replace(result, reason=reason, warnings=(), **cleared)


def close_call(probabilities: dict[str, float]) -> str | None:
    first, second = sorted(probabilities, key=probabilities.__getitem__, reverse=True)[:2]
    if probabilities[first] - probabilities[second] < _CLOSE_CALL:
        return f"Close call between {first} and {second}."
    return None
