"""Scoring tiles: the checks, the count, one episode and its caption."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from napari_wheresee.agent.config import AgentConfig
from napari_wheresee.agent.scorer import Reading
from napari_wheresee.assays.nuclear import Nuclear
from napari_wheresee.errors import DamagedTileError
from napari_wheresee.geometry import Box
from napari_wheresee.models.folder import Model, load_model
from napari_wheresee.models.method import Choice
from napari_wheresee.networks.layers import softmax
from napari_wheresee.regions import Area, rectangle
from napari_wheresee.scoring import refusals
from napari_wheresee.scoring.corrections import Corrections
from napari_wheresee.scoring.counting import count_cells
from napari_wheresee.scoring.describing import captioned
from napari_wheresee.scoring.field import SlideField, tile_around
from napari_wheresee.scoring.flaws import Flaw, warnings_of
from napari_wheresee.scoring.grid import Task, tasks_in
from napari_wheresee.scoring.joining import with_count
from napari_wheresee.scoring.nuclear_tile import counted_alone, judged_nuclei
from napari_wheresee.scoring.pieces import packed_cells
from napari_wheresee.scoring.portions import central_portion
from napari_wheresee.scoring.publishing import Origin, categorised
from napari_wheresee.scoring.reasons import Code
from napari_wheresee.scoring.recounting import Recount
from napari_wheresee.scoring.results import Glimpse, TileResult, close_call
from napari_wheresee.scoring.score_map import Basis
from napari_wheresee.scoring.tumour_map import tumour_map_of
from napari_wheresee.slides import Slide
from napari_wheresee.tissue.exposure import is_clipped
from napari_wheresee.tissue.focus import Focus
from napari_wheresee.tissue.mask import tissue_mask
from napari_wheresee.tissue.survey import survey

# Of glass around a tile's tissue, which the finder is shown as well.
_GLASS_MICRONS = 50


def score_tile(
    slide: Slide,
    x: float,
    y: float,
    model: Model | None = None,
    *,
    assay: str | None = None,
    cells: bool = True,
    profile: str | Path | None = None,
) -> TileResult:
    """Score the tile centred on (x, y). The same input always gives the same result."""
    model = (model or load_model()).choosing(Choice(assay, cells))
    corrections = Corrections.named(profile, model.counting_assay)
    basis = Basis.of(slide, model.config, model.hash, model.method)
    found = score_tile_in(slide, x, y, model, None)
    tile = categorised(Recount(corrections, basis, slide.bounds).whole_tile(found), model.assay)
    origin = Origin(basis, slide.bounds, found, corrections)
    return replace(tile, warnings=(*slide.warnings, *tile.warnings), origin=origin)


def score_tile_in(
    slide: Slide,
    x: float,
    y: float,
    model: Model,
    area: Area | None,
    all_tumour: Area | None = None,
) -> TileResult:
    tile, bounds = tile_around(x, y, slide.pixel_size, model.config.agent), slide.bounds
    if reason := refusals.for_slide(slide):
        return TileResult(*tile, reason=reason)
    if 0 in tile.clipped(bounds)[2:]:
        return TileResult(*tile, reason=Code.OUTSIDE())
    portion = central_portion(slide, tile)
    tasks = tasks_in(
        [tile], rectangle(bounds) if area is None else area, bounds, [portion], all_tumour
    )
    if not tasks:
        return TileResult(*tile, reason=Code.OUTSIDE_REGIONS())
    return score_batch(slide, tasks, model)[0]


def score_batch(slide: Slide, tasks: Sequence[Task], model: Model) -> list[TileResult]:
    """Tiles of a slide that has passed `refusals.for_slide`."""
    results, fields = map(list, zip(*(prepared(slide, task, model) for task in tasks), strict=True))
    waiting = {index: fields[index] for index, tile in enumerate(results) if tile.reason is None}
    if not model.has_agent:
        for index, field in waiting.items():
            results[index] = counted_alone(results[index], field, model, slide)
    elif waiting:
        allowed = np.stack([field.open for field in waiting.values()])
        readings = model.scorer.read([*waiting.values()], allowed)
        for reading, (index, field) in zip(readings, waiting.items(), strict=True):
            results[index] = judged(results[index], field, reading, model, slide)
    return results


def prepared(slide: Slide, task: Task, model: Model) -> tuple[TileResult, SlideField]:
    """The tile's weight and its cells, or why the agent need not look."""
    config, finder, assay = model.config.agent, model.finder, model.assay
    field = SlideField(slide, task.tile, survey(slide).glass, config, task.part)
    mask = tissue_mask(field.context)
    least = refusals.LEAST_COUNTED if finder else refusals.LEAST_TISSUE
    tile = TileResult(
        *task.tile,
        reason=refusals.before_looking(field, mask, config, least),
        # What cannot be read may be tissue.
        tissue=field.share_inside if field.damage else min(float(mask.mean()), field.share_inside),
        tissue_cells=packed_cells(mask),
        cut=task.cut,
        portion=task.portion,
        marked_cells="" if field.marks is None else packed_cells(field.marks),
    )
    sliver = tile.lacks_score_for(Code.TOO_SMALL) and tile.tissue
    if not (finder and assay) or (tile.reason and not sliver):
        return tile, field
    try:
        around = field.around(mask, _GLASS_MICRONS)
        table, count = count_cells(slide, task._replace(part=field.part), finder, assay, around)
    except DamagedTileError as error:
        return replace(tile, reason=Code.DAMAGED(*error.args)), field
    scant = tile.tissue < refusals.LEAST_TISSUE * field.share_inside
    if scant and not count.tumour and count.total < assay.cluster_size:
        return replace(tile, reason=tile.reason or Code.NO_TISSUE()), field
    tumour_map = tumour_map_of(table, task.tile, assay)
    return replace(tile, cells=count, tumour_map=tumour_map, cell_table=table), field


def judged(
    blank: TileResult, field: SlideField, reading: Reading, model: Model, slide: Slide
) -> TileResult:
    """`blank` gives the tile's place and weight, and its cells if they were counted."""
    focus = refusals.focus_in(field.wide_crops, model.config.agent)
    tile = _read_by_agent(blank, field, reading, model, slide, focus)
    if isinstance(model.assay, Nuclear):
        return judged_nuclei(tile, field, model.assay, slide, focus)
    if blank.cells and model.assay:
        tile = with_count(tile, blank.cells, model.assay)
    tile = captioned(tile, field, reading.features, model)
    found = {
        Flaw.SOFT: focus is Focus.SOFT or (focus is Focus.FAIR and _count_is_lower(tile, model)),
        Flaw.CLIPPED: is_clipped(field.wide_crops, survey(slide).glass),
    }
    flaws = tuple(flaw for flaw, is_found in found.items() if is_found)
    # Nothing is underrated where the score is the highest there is.
    warnings = [*warnings_of([(1, flaws)])] if tile.score in model.config.classes[:-1] else []
    return replace(tile, flaws=flaws, warnings=(*tile.warnings, *warnings, *tile.omissions))


def _count_is_lower(tile: TileResult, model: Model) -> bool:
    grade, count, agent = model.config.classes.index, tile.count_score, tile.agent_score
    return bool(count and agent and grade(count) < grade(agent))


def _read_by_agent(
    blank: TileResult, field: SlideField, reading: Reading, model: Model, slide: Slide, focus: Focus
) -> TileResult:
    config, assay = model.config, model.assay
    history = softmax(reading.logits / (config.temperature or 1))
    steps = zip(field.looks, reading.inhibited, history.tolist(), strict=True)
    seen = replace(blank, glimpses=tuple(_glimpse(field, *step, config.agent) for step in steps))
    chances, off_target = history[-1], float(reading.off_target[-1])
    doubt = refusals.after_looking(field.wide_crops, chances, off_target, config, assay, focus)
    if reason := field.damage or doubt:
        return replace(seen, reason=reason)
    best = int(chances.argmax())
    probabilities = dict(zip(config.classes, chances.tolist(), strict=True))
    warnings = (
        refusals.coarseness_warning(slide.pixel_size, config.agent),
        close_call(probabilities),
        assay.absence_unproven if assay and best == 0 else None,
    )
    return replace(
        seen,
        score=config.classes[best],
        probabilities=probabilities,
        warnings=tuple(filter(None, warnings)),
    )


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
