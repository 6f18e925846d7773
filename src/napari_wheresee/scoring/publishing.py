"""Results as a user's program gets them, in Python and as JSON."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, TypeVar

from napari_wheresee.assays import ASSAYS, Assay
from napari_wheresee.geometry import Box
from napari_wheresee.regions import Region
from napari_wheresee.scoring.corrections import Corrections
from napari_wheresee.scoring.results import CaseResult, Patch, Rule, SlideResult, TileResult
from napari_wheresee.scoring.score_map import Basis, ScoreMap

Result = TypeVar("Result", TileResult, SlideResult, Patch, CaseResult)
_SCORES = ("score", "count_score", "guideline_score", "dominant_score")
_OF_BOTH = ("reason_code", "reason_kind", "agent_score", "count_score", "ultralow", "category")
_OF_CORE = ("name", "case", "x", "y", "width", "height", "score", "reason", "comment", "area_mm2")


@dataclass(frozen=True)
class Origin:
    """What a result was worked out from, so that it can be drawn and tabled later."""

    basis: Basis
    bounds: Box
    scored: ScoreMap | TileResult
    corrections: Corrections
    regions: Sequence[Region] = ()
    rule: Rule | None = None


def published(result: SlideResult, origin: object = None) -> SlideResult:
    """A `score` is a class of a model, so a nuclear marker has a `category` only."""
    assay = ASSAYS.get(result.assay or "")
    parts: dict[str, Any] = {
        name: tuple(categorised(each, assay) for each in getattr(result, name))
        for name in ("tiles", "pieces", "foci", "cases")
    }
    parts["cores"] = tuple(map(published, result.cores))
    parts["hot_spot"] = result.hot_spot and categorised(result.hot_spot, assay)
    return replace(categorised(result, assay), origin=origin, **parts)


def categorised(result: Result, assay: Assay | None) -> Result:
    if assay is None:
        return result
    changes: dict[str, Any] = {name: None for name in _SCORES if hasattr(result, name)}
    changes = changes if assay.is_nuclear else {}
    return replace(result, category=result.score and assay.category(result.score), **changes)


def as_json(result: SlideResult) -> dict[str, Any]:
    """Of a published result, for `wheresee score --json`. No key may be removed or renamed."""
    assay = ASSAYS.get(result.assay or "")

    def with_cells(each: Any, names: Sequence[str] = ()) -> dict[str, Any]:
        values = {name: getattr(each, name) for name in names} if names else vars(each)
        return values | {"cells": each.cells and each.cells.as_json(assay)}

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
            **with_cells(tile, _OF_BOTH),
        }

    def shared_json(each: SlideResult) -> dict[str, Any]:
        hot_spot = each.hot_spot and with_cells(each.hot_spot)
        return with_cells(each, _OF_BOTH) | {"warnings": list(each.warnings), "hot_spot": hot_spot}

    return {name: value for name, value in vars(result).items() if name != "origin"} | {
        "tiles": [tile_json(tile) for tile in result.tiles],
        "pieces": [with_cells(piece) for piece in result.pieces],
        "foci": [with_cells(focus) for focus in result.foci],
        "cores": [with_cells(core, _OF_CORE) | shared_json(core) for core in result.cores],
        "cases": [with_cells(case) | {"cores": list(case.cores)} for case in result.cases],
        "sample": result.sample and asdict(result.sample),
        "method": result.method and asdict(result.method),
        **shared_json(result),
    }
