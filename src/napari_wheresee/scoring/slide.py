"""Scoring all the tissue of a slide, and summing its tiles up."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from napari_wheresee.geometry import Box
from napari_wheresee.models.config import ModelConfig
from napari_wheresee.models.folder import Model, load_model
from napari_wheresee.scoring import refusals
from napari_wheresee.scoring.field import tile_around
from napari_wheresee.scoring.results import ULTRALOW, SlideResult, close_call
from napari_wheresee.scoring.tile import Weighed, score_batch
from napari_wheresee.slides import Slide
from napari_wheresee.slides.pyramid import Progress

_BATCH = 8
_GUIDELINE_SHARE = 0.1
_MOST_UNSCORED = 1 / 3
_PROVISIONAL = "Provisional: shares are of all tissue area, not of invasive tumour cells."


def score_slide(
    slide: Slide, model: Model | None = None, progress: Progress | None = None
) -> SlideResult:
    """Score every tile with tissue. `progress(done, total)` counts tiles."""
    whole = Box(0, 0, slide.width, slide.height)
    return score_area(slide, whole, model or load_model(), progress)


def score_area(
    slide: Slide, area: Box, model: Model, progress: Progress | None = None
) -> SlideResult:
    path = str(slide.path or slide.name)
    if reason := refusals.for_slide(slide):
        return SlideResult(path, reason=reason)
    _, _, width, height = tile_around(0, 0, slide.pixel_size, model.config.agent)
    grid = [
        Box(area.x + x, area.y + y, width, height)
        for y in _starts(area.height, height)
        for x in _starts(area.width, width)
    ]
    weighed: list[Weighed] = []
    for start in range(0, len(grid), _BATCH):
        weighed += score_batch(slide, grid[start : start + _BATCH], model, area)
        if progress:
            progress(len(weighed), len(grid))
    empty = (refusals.NO_TISSUE, refusals.TOO_SMALL)
    tiles = [tile for tile in weighed if tile.result.reason not in empty]
    if not tiles:
        return SlideResult(path, reason=weighed[0].result.reason)
    warning = refusals.coarseness_warning(slide, model.config.agent)
    return summarise(path, tiles, model.config, warning)


def _starts(length: int, tile: int) -> range:
    """Centred, so that no edge tile is a sliver with six glimpses of the same few cells."""
    return range(-(-length % tile // 2), length, tile)


def summarise(
    path: str, tiles: Sequence[Weighed], model: ModelConfig, warning: str | None = None
) -> SlideResult:
    """By scored tissue area: the guideline's 10% rule for HER2, else the dominant class."""
    classes = model.classes
    results = tuple(tile.result for tile in tiles)
    scored, refused = dict.fromkeys(classes, 0.0), defaultdict[str, float](float)
    for result, tissue in tiles:
        if result.score:
            scored[result.score] += tissue
        else:
            refused[str(result.reason)] += tissue
    unscored = sum(refused.values()) / sum(tile.tissue for tile in tiles)
    if unscored > _MOST_UNSCORED:
        commonest = max(refused, key=refused.__getitem__)
        reason = f"{unscored:.0%} of the tissue could not be scored. {commonest}"
        return SlideResult(path, reason=reason, tiles=results)

    shares = np.array(list(scored.values())) / sum(scored.values())
    grade = _by_guideline(shares) if model.is_her2 else int(shares.argmax())
    counted = classes[grade:] if model.is_her2 else (classes[grade],)
    deciding = [tile for tile in tiles if tile.result.score in counted]
    typical = max(deciding, key=lambda t: (t.result.score == classes[grade], t.result.confidence))
    caption = typical.result.caption
    if caption and not shares[grade]:
        caption = f"In part of the tissue only: {caption}"
    left_out = f"{unscored:.0%} of the tissue could not be scored." if unscored >= 0.01 else None
    chances = np.average(
        [[(tile.result.probabilities or {})[name] for name in classes] for tile in deciding],
        axis=0,
        weights=[tile.tissue for tile in deciding],
    )
    close = close_call(dict(zip(classes, chances, strict=True)))
    ultralow = ULTRALOW if model.is_her2 and grade == 0 else None
    return SlideResult(
        path,
        score=classes[grade],
        confidence=float(chances[grade]),
        caption=caption,
        tiles=results,
        warnings=tuple(filter(None, (warning, close, ultralow, left_out, _PROVISIONAL))),
    )


def _by_guideline(shares: np.ndarray) -> int:
    at_least = shares[::-1].cumsum()[::-1]
    grade = int(np.flatnonzero(at_least > _GUIDELINE_SHARE + 1e-9)[-1])
    # Intense staining of 10% or less is equivocal, never negative.
    return max(grade, 2) if shares[3] else grade
