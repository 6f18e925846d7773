"""Results as a user's program gets them, in Python and as JSON."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, TypeVar

from napari_wheresee.assays import ASSAYS, Assay
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.geometry.regions import Region
from napari_wheresee.scoring.decision.corrections import Corrections
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.scoring.results.decided import (
    CaseResult,
    Patch,
    Rule,
    SlideResult,
    TileResult,
    Verdict,
)
from napari_wheresee.scoring.results.measured import MeasuredTile
from napari_wheresee.scoring.slide.score_map import ScoreMap

Result = TypeVar("Result", TileResult, SlideResult, Patch, CaseResult)
_SCORES = (
    "score",
    "confidence",
    "count_score",
    "guideline_score",
    "dominant_score",
    "score_without",
)
_OF_VERDICT = (
    *(each.name for each in fields(Verdict)),
    "reason_code",
    "reason_kind",
    "warning_codes",
)
_ATTACHED = ("evidence", "origin")
_OF_CORE = ("name", "case", "x", "y", "width", "height", "comment", "area_mm2")


@dataclass(frozen=True)
class Origin:
    """What a result was worked out from, so that it can be drawn and tabled later."""

    basis: Basis
    bounds: Box
    scored: ScoreMap | MeasuredTile
    corrections: Corrections
    regions: Sequence[Region] = ()
    rule: Rule | None = None
    no_control: bool = False


def publish(result: SlideResult, origin: object = None) -> SlideResult:
    assay = ASSAYS.get(result.assay or "")
    parts: dict[str, Any] = {
        name: tuple(with_public_names(each, assay) for each in getattr(result, name))
        for name in ("tiles", "pieces", "foci", "possible_controls", "cases")
    }
    parts["cores"] = tuple(map(publish, result.cores))
    parts["hot_spot"] = result.hot_spot and with_public_names(result.hot_spot, assay)
    return with_public_names(result, assay, origin=origin, **parts)


def with_public_names(result: Result, assay: Assay | None, **changes: Any) -> Result:
    """Leave an ungraded assay only its categories, since a public `score` is a model's class."""
    if assay and not assay.is_graded:
        changes |= {name: None for name in _SCORES if hasattr(result, name)}
        changes["plausible"] = tuple(map(assay.category, result.plausible))
        if chances := getattr(result, "score_probabilities", None):
            changes["score_probabilities"] = {assay.category(k): p for k, p in chances.items()}
    return replace(result, **changes) if changes else result


def as_json(result: SlideResult) -> dict[str, Any]:
    """Return a published result for `wheresee score --json`. No key may be removed or renamed."""
    assay = ASSAYS.get(result.assay or "")

    def with_cells(each: Any, names: Sequence[str] = ()) -> dict[str, Any]:
        values = {name: getattr(each, name) for name in names} if names else vars(each)
        values = {k: list(v) if isinstance(v, tuple) else v for k, v in values.items()}
        return values | {"cells": each.cells and each.cells.as_json(assay)}

    def tile_json(tile: TileResult) -> dict[str, Any]:
        return {
            **tile.box._asdict(),
            "probabilities": tile.probabilities,
            "glimpses": [{"x": glimpse.x, "y": glimpse.y} for glimpse in tile.glimpses],
            "caption": tile.caption,
            "caption_source": tile.caption_source,
            "phrases": [
                {"text": p.text, "attention": list(p.attention), "attended": list(p.attended)}
                for p in tile.phrases
            ],
            "tissue": tile.tissue,
            **with_cells(tile, _OF_VERDICT),
        }

    def shared_json(each: SlideResult) -> dict[str, Any]:
        hot_spot = each.hot_spot and with_cells(each.hot_spot)
        return with_cells(each, _OF_VERDICT) | {"hot_spot": hot_spot}

    return {name: value for name, value in vars(result).items() if name not in _ATTACHED} | {
        "tiles": [tile_json(tile) for tile in result.tiles],
        "pieces": [with_cells(piece) for piece in result.pieces],
        "foci": [with_cells(focus) for focus in result.foci],
        "possible_controls": [with_cells(each) for each in result.possible_controls],
        "cores": [with_cells(core, _OF_CORE) | shared_json(core) for core in result.cores],
        "cases": [with_cells(case) for case in result.cases],
        "sample": result.sample and asdict(result.sample),
        "method": result.method and asdict(result.method),
        **shared_json(result),
    }
