"""What scoring returns. Positions are level-0 pixels."""

from dataclasses import dataclass
from typing import Any

from napari_wheresee.captions.phrases import Phrase
from napari_wheresee.geometry import Box

_CLOSE_CALL = 0.3

ULTRALOW = "0+ (ultralow) was not assessed: a few glimpses cannot prove absence."


@dataclass(frozen=True)
class Glimpse:
    x: int
    y: int
    # The closer and the wider field.
    boxes: tuple[Box, ...]
    # Where no later glimpse could be centred.
    inhibited: Box


@dataclass(frozen=True)
class TileResult:
    """Either `score` and `probabilities` are set, or `reason` is."""

    x: int
    y: int
    width: int
    height: int
    score: str | None = None
    reason: str | None = None
    probabilities: dict[str, float] | None = None
    caption: str | None = None
    glimpses: tuple[Glimpse, ...] = ()
    warnings: tuple[str, ...] = ()
    # "model", or "measurements" where no generated sentence passed its checks.
    caption_source: str | None = None
    phrases: tuple[Phrase, ...] = ()

    @property
    def box(self) -> Box:
        return Box(self.x, self.y, self.width, self.height)

    @property
    def confidence(self) -> float | None:
        return self.probabilities[self.score] if self.probabilities and self.score else None


@dataclass(frozen=True)
class SlideResult:
    path: str
    score: str | None = None
    reason: str | None = None
    confidence: float | None = None
    caption: str | None = None
    tiles: tuple[TileResult, ...] = ()
    warnings: tuple[str, ...] = ()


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
        }

    return {
        "path": result.path,
        "score": result.score,
        "reason": result.reason,
        "confidence": result.confidence,
        "caption": result.caption,
        "warnings": list(result.warnings),
        "tiles": [tile_json(tile) for tile in result.tiles],
    }
