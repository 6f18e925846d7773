"""What scoring returns. Positions are level-0 pixels."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from napari_wheresee.captions.phrases import Phrase
from napari_wheresee.geometry import Box

_CLOSE_CALL = 0.3

ULTRALOW = "0+ (ultralow) was not assessed: a few glimpses cannot prove absence."

Rule = Literal["guideline", "dominant"]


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
    x: int
    y: int
    width: int
    height: int

    @property
    def box(self) -> Box:
        return Box(self.x, self.y, self.width, self.height)


@dataclass(frozen=True)
class TileResult(_Placed):
    """Either `score` and `probabilities` are set, or `reason` is."""

    score: str | None = None
    reason: str | None = None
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

    @property
    def confidence(self) -> float | None:
        return self.probabilities[self.score] if self.probabilities and self.score else None


@dataclass(frozen=True)
class Patch(_Placed):
    """A piece of tissue or a focus, by the box around it."""

    score: str | None
    area_mm2: float


@dataclass(frozen=True)
class SlideResult:
    path: str
    score: str | None = None
    reason: str | None = None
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


def as_slide_result(path: str, tile: TileResult) -> SlideResult:
    return SlideResult(
        path, tile.score, tile.reason, tile.confidence, tile.caption, (tile,), tile.warnings
    )


def close_call(probabilities: dict[str, float]) -> str | None:
    first, second = sorted(probabilities, key=probabilities.__getitem__, reverse=True)[:2]
    if probabilities[first] - probabilities[second] < _CLOSE_CALL:
        return f"Close call between {first} and {second}."
    return None


def as_json(result: SlideResult) -> dict[str, Any]:
    """The keys of `wheresee score --json`. None may be removed or renamed."""

    def tile_json(tile: TileResult) -> dict[str, Any]:
        return {
            **tile.box._asdict(),
            "score": tile.score,
            "reason": tile.reason,
            "probabilities": tile.probabilities,
            "glimpses": [{"x": glimpse.x, "y": glimpse.y} for glimpse in tile.glimpses],
            "caption": tile.caption,
            "caption_source": tile.caption_source,
            "phrases": [
                {"text": p.text, "attention": list(p.attention), "attended": list(p.attended)}
                for p in tile.phrases
            ],
            "warnings": list(tile.warnings),
            "tissue": tile.tissue,
        }

    return vars(result) | {
        "warnings": list(result.warnings),
        "tiles": [tile_json(tile) for tile in result.tiles],
        "pieces": [asdict(piece) for piece in result.pieces],
        "foci": [asdict(focus) for focus in result.foci],
    }
