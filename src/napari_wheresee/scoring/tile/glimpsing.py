"""The first reader's part of a tile: the glimpses, and what they show of the image's quality."""

from dataclasses import replace

import cv2
import numpy as np
from scipy.special import softmax

from napari_wheresee.agent.scorer import Reading
from napari_wheresee.cells.table import places_of
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.models.folder import Model
from napari_wheresee.scoring.results.measured import AgentReading, Flaw, Glimpse, MeasuredTile
from napari_wheresee.scoring.results.reasons import Code
from napari_wheresee.scoring.tile import refusals
from napari_wheresee.scoring.tile.field import SlideField
from napari_wheresee.tissue.exposure import counterstain_density, is_clipped
from napari_wheresee.tissue.focus import Focus, focus_of
from napari_wheresee.tissue.survey import survey

# The tissue is sound where the agent has only these doubts, so the count may still be used.
_OF_THE_AGENT = (Code.DIVIDED, Code.TOO_PALE)


def add_glimpses(
    tile: MeasuredTile, field: SlideField, reading: Reading, model: Model
) -> MeasuredTile:
    config = model.config
    history = softmax(reading.logits / (config.temperature or 1), axis=1)
    steps = zip(field.looks, reading.inhibited, history.tolist(), strict=True)
    glimpses = tuple(_glimpse(field, *step) for step in steps)
    off_target = float(reading.off_target[-1])
    doubt = refusals.for_agent(field.wide_crops, history[-1], off_target, config, model.assay)
    return replace(tile, glimpses=glimpses, agent=AgentReading(glimpses[-1].chances, doubt))


def look_at_cells(tile: MeasuredTile, field: SlideField) -> SlideField:
    """Look around some cells (the tumour's, if many), to judge the image without an agent."""
    cells = tile.cell_table
    places = places_of(cells[cells["tumour"]] if 4 * cells["tumour"].sum() > len(cells) else cells)
    half_steps = np.linspace(0, len(places), 2 * field.config.glimpses, endpoint=False)
    picked = half_steps[1::2].astype(int)
    for x, y in places[picked] if len(places) else [tile.box.clipped(field.slide.bounds).centre]:
        field.look(*field.point_at(x, y))
    return field


def check_image(tile: MeasuredTile, field: SlideField, model: Model) -> MeasuredTile:
    """Note the flaws of what was looked at, and refuse a tile that cannot be trusted."""
    crops, assay, doubt = field.wide_crops, model.assay, tile.agent and tile.agent.doubt
    focus = focus_of(crops, field.config.mpp * max(field.config.reductions))
    refusal = field.damage or refusals.for_image(crops, focus, assay)
    if doubt and doubt.code not in _OF_THE_AGENT and (assay is None or assay.is_graded):
        refusal = refusal or doubt
    if refusal:
        cells = tile.cells and replace(tile.cells, counted=0.0)
        return replace(tile, refusal=refusal, agent=None, cells=cells)
    flaws = [Flaw.SOFT] * (focus in (Focus.SOFT, Focus.NUCLEI_ONLY))
    flaws += [Flaw.CLIPPED] * is_clipped(crops, survey(field.slide).glass)
    return replace(tile, flaws=tuple(flaws), counterstain=counterstain_density(crops))


def _glimpse(
    field: SlideField, boxes: tuple[Box, ...], inhibited: np.ndarray, chances: list[float]
) -> Glimpse:
    config = field.config
    left, top, width, height = cv2.boundingRect(inhibited.view(np.uint8).reshape(config.cells, -1))
    cells = (left + width / 2, top + height / 2, width, height)
    closed = field.box_at(*(value * config.cell_size for value in cells))
    x, y = boxes[0].centre
    return Glimpse(int(x), int(y), boxes, closed, tuple(chances))
