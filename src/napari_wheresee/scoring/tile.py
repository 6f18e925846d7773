"""Scoring tiles: the checks, one episode, and its caption."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from napari_wheresee.agent.config import AgentConfig
from napari_wheresee.agent.episode import Episode, rollout
from napari_wheresee.captions.decoder import CaptionDecoder
from napari_wheresee.captions.glimpses.measures import measure_glimpses
from napari_wheresee.captions.glimpses.writing import write_caption
from napari_wheresee.captions.phrases import Phrase, text_of
from napari_wheresee.geometry import Box
from napari_wheresee.models.folder import Model, load_model
from napari_wheresee.regions import Area
from napari_wheresee.scoring import refusals
from napari_wheresee.scoring.field import SlideField, tile_around
from napari_wheresee.scoring.grid import Task, tasks_in
from napari_wheresee.scoring.pieces import packed_cells
from napari_wheresee.scoring.results import ULTRALOW, Glimpse, TileResult, close_call
from napari_wheresee.slides import Slide
from napari_wheresee.tissue.mask import tissue_mask
from napari_wheresee.tissue.survey import survey


def score_tile(slide: Slide, x: float, y: float, model: Model | None = None) -> TileResult:
    """Score the tile centred on (x, y). The same input always gives the same result."""
    return score_tile_in(slide, x, y, model or load_model(), None)


def score_tile_in(slide: Slide, x: float, y: float, model: Model, area: Area | None) -> TileResult:
    tile = tile_around(x, y, slide.pixel_size, model.config.agent)
    if reason := refusals.for_slide(slide):
        return TileResult(*tile, reason=reason)
    tasks = [Task(tile)] if area is None else tasks_in([tile], area, slide._bounds)
    if not tasks:
        return TileResult(*tile, reason=refusals.OUTSIDE_REGIONS)
    return score_batch(slide, tasks, model)[0]


@torch.inference_mode()
def score_batch(slide: Slide, tasks: Sequence[Task], model: Model) -> list[TileResult]:
    """Tiles of a slide that has passed `refusals.for_slide`."""
    config, glass = model.config.agent, survey(slide).glass
    results, fields = [], {}
    for index, task in enumerate(tasks):
        field = SlideField(slide, task.tile, glass, config, task.part)
        mask = tissue_mask(field.context)
        reason = refusals.before_looking(field, mask, config)
        # What cannot be read may be tissue.
        tissue = field.share_inside if field.damage else min(float(mask.mean()), field.share_inside)
        weight = {"tissue": tissue, "tissue_cells": packed_cells(mask), "cut": task.cut}
        results.append(TileResult(*task.tile, reason=reason, **weight))  # type: ignore[arg-type]
        if reason is None:
            fields[index] = field
    if fields:
        allowed = np.stack([field.open for field in fields.values()])
        episodes = rollout(model._scorer, [*fields.values()], allowed=allowed, keep_crops=False)
        for episode, (index, field) in zip(episodes.of_each_tile(), fields.items(), strict=True):
            results[index] = judged(results[index], field, episode, model, slide)
    return results


def judged(
    blank: TileResult, field: SlideField, episode: Episode, model: Model, slide: Slide
) -> TileResult:
    """`blank` gives the tile's place and weight."""
    config = model.config
    history = (episode.logits / (config.temperature or 1)).softmax(dim=1).numpy()
    steps = zip(field.looks, episode.inhibited.numpy(), history.tolist(), strict=True)
    seen = replace(blank, glimpses=tuple(_glimpse(field, *step, config.agent) for step in steps))
    chances, off_target = history[-1], float(episode.off_target[-1])
    doubt = refusals.after_looking(field.wide_crops, chances, off_target, config)
    if reason := field.damage or doubt:
        return replace(seen, reason=reason)
    best = int(chances.argmax())
    probabilities = dict(zip(config.classes, chances.tolist(), strict=True))
    warnings = (
        refusals.coarseness_warning(slide.pixel_size, config.agent),
        close_call(probabilities),
        ULTRALOW if config.is_her2 and best == 0 else None,
    )
    caption, source, phrases = _caption(field, episode, best, model)
    return replace(
        seen,
        score=config.classes[best],
        probabilities=probabilities,
        caption=caption,
        caption_source=source,
        phrases=phrases,
        warnings=tuple(filter(None, warnings)),
    )


def _caption(
    field: SlideField, episode: Episode, grade: int, model: Model
) -> tuple[str | None, str | None, tuple[Phrase, ...]]:
    if model.captioner is None:
        return None, None, ()
    if isinstance(model.captioner, CaptionDecoder):
        return model.captioner.describe(episode.features, grade), "model", ()
    measures = measure_glimpses(field.wide_crops, model.config.agent)
    score = model.config.classes[grade]
    phrases, claims = write_caption(model.captioner, episode.features, measures, score)
    return text_of(phrases), "model" if claims else "measurements", phrases


def _glimpse(
    field: SlideField,
    boxes: tuple[Box, ...],
    inhibited: np.ndarray,
    chances: list[float],
    config: AgentConfig,
) -> Glimpse:
    rows, columns = zip(
        *(divmod(cell, config.cells) for cell in inhibited.nonzero()[0].tolist()), strict=True
    )
    left, top, right, bottom = min(columns), min(rows), max(columns) + 1, max(rows) + 1
    cells = ((left + right) / 2, (top + bottom) / 2, right - left, bottom - top)
    closed = field.box_at(*(value * config.cell_size for value in cells))
    x, y = boxes[0].centre
    return Glimpse(int(x), int(y), boxes, closed, tuple(chances))
