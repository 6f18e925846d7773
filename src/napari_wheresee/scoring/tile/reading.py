"""Reading tiles with both readers: the tissue, the agent's glimpses, the cells and the caption."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from napari_wheresee.agent.scorer import Reading
from napari_wheresee.common.errors import DamagedTileError
from napari_wheresee.models.folder import Model
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.scoring.results.measured import MeasuredTile
from napari_wheresee.scoring.results.reasons import Code
from napari_wheresee.scoring.results.tile_maps import pack_cells, tumour_map_of
from napari_wheresee.scoring.tile import refusals
from napari_wheresee.scoring.tile.captioning import add_caption
from napari_wheresee.scoring.tile.counting import count_cells
from napari_wheresee.scoring.tile.field import SlideField
from napari_wheresee.scoring.tile.glimpsing import add_glimpses, check_image, look_at_cells
from napari_wheresee.scoring.tile.task import Task
from napari_wheresee.slides import Slide
from napari_wheresee.tissue.survey import survey

# The margin of glass around a tile's tissue, which the finder is shown as well.
_GLASS_MICRONS = 50


def read_tiles(
    slide: Slide,
    tasks: Sequence[Task],
    model: Model,
    on_glimpses: Callable[[MeasuredTile], object] = lambda _: None,
) -> list[MeasuredTile]:
    """Measure tiles of a slide that has passed `refusals.for_slide`.

    The agent is much quicker than the count, so `on_glimpses` gets each tile between the two.
    """
    glass, basis = survey(slide).glass, Basis.of(slide, model.config, model.hash, model.method)
    fields = [SlideField(slide, task.tile, glass, model.config.agent, task.part) for task in tasks]
    tiles = [find_tissue(task, field, model) for task, field in zip(tasks, fields, strict=True)]
    seen = [field for tile, field in zip(tiles, fields, strict=True) if not tile.refusal]
    readings = iter(_glimpse_all(seen, model))
    finished = []
    for tile, task, field in zip(tiles, tasks, fields, strict=True):
        if reading := None if tile.refusal else next(readings, None):
            on_glimpses(tile := add_glimpses(tile, field, reading, model))
        tile = add_cells(tile, task, field, model)
        if not tile.refusal:
            tile = check_image(tile, field if reading else look_at_cells(tile, field), model)
        finished.append(add_caption(tile, field, basis))
    return finished


def _glimpse_all(fields: Sequence[SlideField], model: Model) -> Sequence[Reading]:
    if not (fields and model.has_agent):
        return []
    return model.scorer.read([*fields], np.stack([field.open for field in fields]))


def find_tissue(task: Task, field: SlideField, model: Model) -> MeasuredTile:
    """Return the tile with its tissue, and with any reason why the agent need not look."""
    least = refusals.LEAST_COUNTED if model.finder else refusals.LEAST_TISSUE
    return MeasuredTile(
        *task.tile,
        refusal=refusals.before_looking(field, least),
        # What cannot be read may be tissue.
        tissue=min(1 if field.damage else float(field.tissue.mean()), field.share_inside),
        tissue_cells=pack_cells(field.tissue),
        marked_cells="" if field.marks is None else pack_cells(field.marks),
        cut=task.cut,
        piece=task.piece,
    )


def add_cells(tile: MeasuredTile, task: Task, field: SlideField, model: Model) -> MeasuredTile:
    """Count the cells, even in a sliver that is too thin for the agent."""
    finder, assay, refusal = model.finder, model.assay, tile.refusal
    is_sliver = refusal and refusal.code is Code.TOO_SMALL and tile.tissue
    if not (finder and assay) or (refusal and not is_sliver):
        return tile
    unread = replace(tile, glimpses=(), agent=None)
    try:
        around = field.around(field.tissue, _GLASS_MICRONS)
        table, count = count_cells(
            field.slide, task._replace(part=field.part), finder, assay, around
        )
    except DamagedTileError as error:
        return replace(unread, refusal=Code.DAMAGED(*error.args))
    is_scant = tile.tissue < refusals.LEAST_TISSUE * field.share_inside
    if is_scant and not count.tumour and count.total < assay.cluster_size:
        return replace(unread, refusal=refusal or Code.NO_TISSUE())
    tumour_map = tumour_map_of(table, task.tile, assay)
    return replace(tile, cells=count, tumour_map=tumour_map, cell_table=table)
