"""A scored tile's caption: of its tumour where cells were counted, and else of its glimpses."""

from dataclasses import replace

import cv2
import numpy as np

from napari_wheresee.assays import Assay
from napari_wheresee.captions.phrases import text_of
from napari_wheresee.captions.tiles.decoding import Observed
from napari_wheresee.captions.tiles.facts import Facts, facts_of
from napari_wheresee.captions.tiles.layout import Grid, layout_of
from napari_wheresee.captions.tiles.measures import measure_glimpses
from napari_wheresee.captions.tiles.writing import write_measurements, write_phrases
from napari_wheresee.models.folder import caption_decoder
from napari_wheresee.scoring.decision.tiles import decide_tile
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.scoring.results.decided import TileResult
from napari_wheresee.scoring.results.measured import MeasuredTile
from napari_wheresee.scoring.tile.field import SlideField


def add_caption(tile: MeasuredTile, field: SlideField, basis: Basis) -> MeasuredTile:
    if (seen := observe(tile, field, basis)) is None:
        return tile
    generated = write_phrases(caption_decoder(), seen)
    phrases = generated or write_measurements(seen)
    source = "model" if generated else "measurements"
    return replace(tile, caption=text_of(phrases), caption_source=source, phrases=phrases)


def observe(tile: MeasuredTile, field: SlideField, basis: Basis) -> Observed | None:
    """Return what to caption, or None for a tile that gets none. The decoder knows only HER2."""
    result, assay = decide_tile(tile, basis), basis.assay
    if not (tile.agent and assay and assay.has_captions and result.probabilities):
        return None
    is_by_count = result.score and result.score == result.count_score
    facts = _facts_in(result, field, assay) if is_by_count and tile.cell_table is not None else None
    return Observed(measure_glimpses(field.wide_crops, field.config), tile.agent.chances, facts)


def _facts_in(tile: TileResult, field: SlideField, assay: Assay) -> Facts:
    """Return the facts of a tile in which tumour was counted."""
    cells, side = tile.cell_table, len(field.context)
    start, scale = np.array([tile.x, tile.y]), side / np.array([tile.width, tile.height])
    x, y = ((np.column_stack([cells["x"], cells["y"]]) - start) * scale).T
    grid = Grid(x, y, side, field.microns / side)
    inside = cv2.resize(field.open.view(np.uint8), (side, side), interpolation=cv2.INTER_NEAREST)
    layout = layout_of(grid, cells["tumour"], field.tissue, inside > 0)
    looks = (np.array([(glimpse.x, glimpse.y) for glimpse in tile.glimpses]) - start) * scale
    return facts_of(cells, grid, layout, looks, assay.classes.index(tile.count_score or ""), assay)
