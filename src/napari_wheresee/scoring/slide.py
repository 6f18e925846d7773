"""Scoring all the tissue of a slide, and summing its tiles up."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from napari_wheresee.geometry import Box
from napari_wheresee.models.folder import Model, load_model
from napari_wheresee.scoring import refusals
from napari_wheresee.scoring.field import tile_around
from napari_wheresee.scoring.results import SlideResult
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
    model = model or load_model()
    path = str(slide.path or slide.name)
    if reason := refusals.for_slide(slide):
        return SlideResult(path, reason=reason)
    _, _, width, height = tile_around(0, 0, slide.pixel_size, model.config.agent)
    grid = [
        Box(x, y, width, height)
        for y in _starts(slide.height, height)
        for x in _starts(slide.width, width)
    ]
    weighed: list[Weighed] = []
    for start in range(0, len(grid), _BATCH):
        weighed += score_batch(slide, grid[start : start + _BATCH], model)
        if progress:
            progress(len(weighed), len(grid))
    empty = (refusals.NO_TISSUE, refusals.TOO_SMALL)
    tiles = [tile for tile in weighed if tile.result.reason not in empty]
    if not tiles:
        return SlideResult(path, reason=weighed[0].result.reason)
    warning = refusals.coarseness_warning(slide, model.config.agent)
    return summarise(path, tiles, model.config.classes, warning)


def _starts(length: int, tile: int) -> range:
    """Centred, so that no edge tile is a sliver with six glimpses of the same few cells."""
    return range(-(-length % tile // 2), length, tile)


def summarise(
    path: str, tiles: Sequence[Weighed], classes: Sequence[str], warning: str | None = None
) -> SlideResult:
    """The guideline's 10% rule, over the scored tissue area."""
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
    at_least = shares[::-1].cumsum()[::-1]
    grade = int(np.flatnonzero(at_least > _GUIDELINE_SHARE + 1e-9)[-1])
    if shares[-1]:
        # Intense staining of 10% or less is equivocal, never negative.
        grade = max(grade, len(classes) - 2)
    deciding = [tile for tile in tiles if tile.result.score in classes[grade:]]
    sureness = [(tile.result.probabilities or {})[classes[grade]] for tile in deciding]
    typical = max(deciding, key=lambda t: (t.result.score == classes[grade], t.result.confidence))
    left_out = f"{unscored:.0%} of the tissue could not be scored." if unscored >= 0.01 else None
    return SlideResult(
        path,
        score=classes[grade],
        confidence=float(np.average(sureness, weights=[tile.tissue for tile in deciding])),
        caption=typical.result.caption,
        tiles=results,
        warnings=tuple(filter(None, (warning, left_out, _PROVISIONAL))),
    )
