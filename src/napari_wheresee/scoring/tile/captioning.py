"""A scored tile's caption: of its tumour where cells were counted, and else of its glimpses."""

from dataclasses import replace

import cv2
import numpy as np

from napari_wheresee.assays import Assay
from napari_wheresee.captions.counted.facts import Facts, facts_of
from napari_wheresee.captions.counted.layout import Grid, layout_of
from napari_wheresee.captions.counted.writing import write_counted
from napari_wheresee.captions.glimpses.measures import measure_glimpses
from napari_wheresee.captions.glimpses.writing import measured, write_caption
from napari_wheresee.captions.legacy import LegacyCaptioner
from napari_wheresee.captions.phrases import text_of
from napari_wheresee.models.folder import Model
from napari_wheresee.networks.weights import Floats
from napari_wheresee.scoring.decision.tiles import decide_tile
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.scoring.results.decided import TileResult
from napari_wheresee.scoring.results.measured import MeasuredTile
from napari_wheresee.scoring.tile.field import SlideField


def add_caption(
    tile: MeasuredTile, field: SlideField, features: Floats, model: Model, basis: Basis
) -> MeasuredTile:
    captioner, config, assay = model.captioner, model.config, model.assay
    result = decide_tile(tile, basis)
    if not (captioner and tile.agent and basis.is_graded and result.probabilities):
        return tile
    own = config.classes[tile.agent.grade]
    if isinstance(captioner, LegacyCaptioner):
        caption = captioner.describe(features, config.classes.index(own))
        return replace(tile, caption=caption, caption_source="model")
    is_by_count = result.score and result.score == result.count_score
    if captioner.counted and assay and is_by_count and tile.cell_table is not None:
        facts = facts_in(result, field, assay)
        phrases = write_counted(captioner.counted, features, facts, config.classes.index(own))
        generated = bool(phrases)
        phrases = phrases or measured(measure_glimpses(field.wide_crops, config.agent))
    else:
        measures = measure_glimpses(field.wide_crops, config.agent)
        phrases, claims = write_caption(captioner.of_glimpses, features, measures, own)
        generated = bool(claims)
    source = "model" if generated else "measurements"
    return replace(tile, caption=text_of(phrases), caption_source=source, phrases=phrases)


def facts_in(tile: TileResult, field: SlideField, assay: Assay) -> Facts:
    """Return the facts of a tile in which tumour was counted."""
    cells, side = tile.cell_table, len(field.context)
    start, scale = np.array([tile.x, tile.y]), side / np.array([tile.width, tile.height])
    x, y = ((np.column_stack([cells["x"], cells["y"]]) - start) * scale).T
    grid = Grid(x, y, side, field.microns / side)
    inside = cv2.resize(field.open.view(np.uint8), (side, side), interpolation=cv2.INTER_NEAREST)
    layout = layout_of(grid, cells["tumour"], field.context, inside > 0)
    looks = (np.array([(glimpse.x, glimpse.y) for glimpse in tile.glimpses]) - start) * scale
    return facts_of(cells, grid, layout, looks, assay.classes.index(tile.count_score or ""), assay)
