"""What is decided from the measurements. It is worked out afresh, and never stored."""

from dataclasses import dataclass, fields, replace
from typing import Any, Literal, TypeVar

from napari_wheresee.assays import ASSAYS
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.models.method import Method
from napari_wheresee.scoring.results.cautions import Caution, CodedWarning
from napari_wheresee.scoring.results.count import Count
from napari_wheresee.scoring.results.measured import Attached, MeasuredTile, Placed
from napari_wheresee.scoring.results.reasons import Code, Reason

Rule = Literal["guideline", "dominant"]


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """The answer for a tile or for any group of tiles. It has a `score` or a `reason`."""

    score: str | None = None
    reason: Reason | None = None
    # The neighbouring scores that may be right, lowest first.
    plausible: tuple[str, ...] = ()
    score_probabilities: dict[str, float] | None = None
    confidence: float | None = None
    category: str | None = None
    # What would leave only one score plausible.
    to_settle: str | None = None
    # Where cells were counted: each reader's own score, and whether a 0 is 0+.
    agent_score: str | None = None
    count_score: str | None = None
    ultralow: bool | None = None
    warnings: tuple[CodedWarning, ...] = ()

    @property
    def reason_code(self) -> str | None:
        return self.reason.code.name.lower() if self.reason else None

    @property
    def reason_kind(self) -> str | None:
        return self.reason.kind.value if self.reason else None

    @property
    def warning_codes(self) -> list[str]:
        return [each.code.name.lower() for each in self.warnings]

    def lacks_score_for(self, *codes: Code) -> bool:
        return self.reason is not None and self.reason.code in codes

    def warns_of(self, code: Caution) -> bool:
        return any(each.code is code for each in self.warnings)


@dataclass(frozen=True, kw_only=True)
class TileResult(Verdict, MeasuredTile):
    # The agent's own.
    probabilities: dict[str, float] | None = None
    # What the tile adds to a group, and what a published result was worked out from.
    evidence: Attached = None
    origin: Attached = None

    def __post_init__(self, *attached: Any) -> None:
        vars(self).update(zip(("cell_table", "evidence", "origin"), attached, strict=True))


@dataclass(frozen=True)
class Patch(Placed):
    """A piece of tissue or a focus, by the box around it."""

    score: str | None
    area_mm2: float
    cells: Count | None = None
    category: str | None = None
    plausible: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Focus(Patch):
    """The cells that reach a strong score, with their area. Its box is that of their tiles."""

    # Of the tumour cells, or of the tissue if the agent scored alone.
    share: float | None


@dataclass(frozen=True, kw_only=True)
class PossibleControl(Patch):
    """The strongest or the weakest tissue that lies apart, when a control is asked about."""

    score_without: str | None
    islands: tuple[int, ...]


@dataclass(frozen=True)
class Sample:
    """How much was read of a slide that was read in part, and what that leaves open."""

    tiles: int
    of_tiles: int
    # The scores that reading the rest could still give.
    lowest: str
    highest: str
    # Whether the result stands.
    settled: bool


@dataclass(frozen=True)
class SlideResult(Verdict):
    path: str
    caption: str | None = None
    tiles: tuple[TileResult, ...] = ()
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
    foci: tuple[Focus, ...] = ()
    possible_controls: tuple[PossibleControl, ...] = ()
    assay: str | None = None
    comment: str | None = None
    cells: Count | None = None
    method: Method | None = None
    # The name of the laboratory's profile whose cut-offs were used.
    profile: str | None = None
    hot_spot: Patch | None = None
    # Of a microarray.
    cores: tuple["CoreResult", ...] = ()
    cases: tuple["CaseResult", ...] = ()
    sample: Sample | None = None
    # As in a tile's result.
    evidence: Attached = None
    origin: Attached = None

    def __post_init__(self, *attached: Any) -> None:
        vars(self)["evidence"], vars(self)["origin"] = attached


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
class CaseResult(Verdict):
    """A case's cores or slides together, for one assay."""

    case: str
    # The names of all of them, and of the one with the highest result.
    cores: tuple[str, ...]
    highest_core: str | None = None
    highest: str | None = None
    cells: Count | None = None
    # Whether they have different scores.
    discordant: bool = False


Result = TypeVar("Result", bound=Verdict)
_Slide = TypeVar("_Slide", bound=SlideResult)
_OF_VERDICT = tuple(each.name for each in fields(Verdict))


def verdict_fields(verdict: Verdict) -> dict[str, Any]:
    return {name: getattr(verdict, name) for name in _OF_VERDICT}


def with_warnings(result: Result, *first: CodedWarning) -> Result:
    return replace(result, warnings=(*first, *result.warnings)) if first else result


def as_slide_result(path: str, tile: TileResult, method: Method) -> SlideResult:
    caption = tile.caption if tile.score else None
    result = SlideResult(path, caption, (tile,), cells=tile.cells, **verdict_fields(tile))
    return label_result(result, method)


def label_result(result: _Slide, method: Method) -> _Slide:
    """Add what it was scored by, and the guideline's comment on its score."""
    assay, score = ASSAYS.get(method.assay or ""), result.score
    comment = assay.comment(score, result.ultralow) if assay and score else None
    return replace(result, method=method, assay=method.assay, comment=comment)


def withhold_score(result: _Slide, reason: Reason) -> _Slide:
    """Return the result with its figures, but nothing that could be taken for a score."""
    cleared: dict[str, Any] = dict.fromkeys(
        ("caption", "guideline_score", "dominant_score", "comment")
    )
    return replace(result, **verdict_fields(Verdict(reason=reason)) | cleared)
