"""Scoring tiles: the checks, one episode, and its caption."""

from collections.abc import Sequence
from typing import NamedTuple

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
from napari_wheresee.scoring import refusals
from napari_wheresee.scoring.field import SlideField, tile_around
from napari_wheresee.scoring.results import ULTRALOW, Glimpse, TileResult, close_call
from napari_wheresee.slides import Slide
from napari_wheresee.tissue.mask import tissue_mask
from napari_wheresee.tissue.survey import survey


class Weighed(NamedTuple):
    result: TileResult
    # The share of the tile that is tissue.
    tissue: float


def score_tile(slide: Slide, x: float, y: float, model: Model | None = None) -> TileResult:
    """Score the tile centred on (x, y). The same input always gives the same result."""
    model = model or load_model()
    tile = tile_around(x, y, slide.pixel_size, model.config.agent)
    if reason := refusals.for_slide(slide):
        return TileResult(*tile, reason=reason)
    return score_batch(slide, [tile], model)[0].result


@torch.inference_mode()
def score_batch(
    slide: Slide, tiles: Sequence[Box], model: Model, area: Box | None = None
) -> list[Weighed]:
    """Tiles of a slide that has passed `refusals.for_slide`, judged by their part in `area`."""
    config = model.config.agent
    tissue: dict[Box, float] = {}
    results: dict[Box, TileResult] = {}
    fields = []
    for tile in tiles:
        field = SlideField(slide, tile, survey(slide).glass, config, area)
        mask = tissue_mask(field.context)
        tissue[tile] = 1.0 if field.damage else float(mask.mean())
        if reason := refusals.before_looking(field, mask, config):
            results[tile] = TileResult(*tile, reason=reason)
        else:
            fields.append(field)
    if fields:
        episodes = rollout(model.agent, fields)
        warning = refusals.coarseness_warning(slide, config)
        for index, field in enumerate(fields):
            episode = Episode(*(values[index] for values in episodes))
            results[field.tile] = _result(field, episode, model, warning)
    return [Weighed(results[tile], tissue[tile]) for tile in tiles]


def _result(field: SlideField, episode: Episode, model: Model, warning: str | None) -> TileResult:
    glimpses = tuple(
        _glimpse(field, boxes, inhibited.cpu().numpy(), model.config.agent)
        for boxes, inhibited in zip(field.looks, episode.inhibited, strict=True)
    )
    chances = (episode.logits[-1] / (model.config.temperature or 1)).softmax(dim=0).cpu().numpy()
    off_target = float(episode.off_target[-1])
    doubt = refusals.after_looking(field.wide_crops, chances, off_target, model.config)
    if reason := field.damage or doubt:
        return TileResult(*field.tile, reason=reason, glimpses=glimpses)
    best = int(chances.argmax())
    ultralow = ULTRALOW if model.config.is_her2 and best == 0 else None
    probabilities = dict(zip(model.config.classes, chances.tolist(), strict=True))
    caption, source, phrases = _caption(episode, best, model)
    return TileResult(
        *field.tile,
        score=model.config.classes[best],
        probabilities=probabilities,
        caption=caption,
        caption_source=source,
        phrases=phrases,
        glimpses=glimpses,
        warnings=tuple(filter(None, (warning, close_call(probabilities), ultralow))),
    )


def _caption(
    episode: Episode, grade: int, model: Model
) -> tuple[str | None, str | None, tuple[Phrase, ...]]:
    if model.captioner is None:
        return None, None, ()
    if isinstance(model.captioner, CaptionDecoder):
        return model.captioner.describe(episode.features, grade), "model", ()
    measures = measure_glimpses(episode.crops.cpu().numpy(), model.config.agent)
    score = model.config.classes[grade]
    phrases, claims = write_caption(model.captioner, episode.features, measures, score)
    return text_of(phrases), "model" if claims else "measurements", phrases


def _glimpse(
    field: SlideField, boxes: tuple[Box, ...], inhibited: np.ndarray, config: AgentConfig
) -> Glimpse:
    rows, columns = np.divmod(np.flatnonzero(inhibited), config.cells)
    cells = (columns.mean() + 0.5, rows.mean() + 0.5, np.ptp(columns) + 1, np.ptp(rows) + 1)
    x, y = boxes[0].centre
    closed = field.box_at(*(float(value) * config.cell_size for value in cells))
    return Glimpse(int(x), int(y), boxes, closed)
