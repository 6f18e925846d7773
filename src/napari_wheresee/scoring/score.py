"""Scoring a tile or a slide, from its pixels to the result that a user's program gets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.progress import Progress, unreported
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.geometry.regions import (
    Area,
    Region,
    counting_every_cell,
    rectangle,
    regions_from,
)
from napari_wheresee.models.folder import Model, load_model
from napari_wheresee.models.method import Choice
from napari_wheresee.scoring.decision.corrections import Corrections
from napari_wheresee.scoring.decision.groups import Scope, rule_for
from napari_wheresee.scoring.decision.recounting import Recount
from napari_wheresee.scoring.decision.tiles import decide_tile
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.scoring.results.cautions import Caution
from napari_wheresee.scoring.results.decided import Rule, SlideResult, TileResult, with_warnings
from napari_wheresee.scoring.results.measured import MeasuredTile
from napari_wheresee.scoring.results.reasons import Code
from napari_wheresee.scoring.slide.filling import (
    Runner,
    fill,
    start_map,
    until_settled,
    with_overviews,
)
from napari_wheresee.scoring.slide.grid import tasks_in
from napari_wheresee.scoring.slide.publishing import Origin, publish, with_public_names
from napari_wheresee.scoring.slide.score_map import Coverage, ScoreMap
from napari_wheresee.scoring.slide.threads import on_threads
from napari_wheresee.scoring.slide.tile_pieces import central_piece
from napari_wheresee.scoring.tile import refusals
from napari_wheresee.scoring.tile.field import tile_around
from napari_wheresee.scoring.tile.reading import read_tiles
from napari_wheresee.scoring.tile.task import Task
from napari_wheresee.slides import Slide


@dataclass(frozen=True)
class Request:
    """What is asked of one slide."""

    regions: Sequence[Region] = ()
    rule: Rule | None = None
    corrections: Corrections = Corrections()  # noqa: RUF009  it is frozen
    no_control: bool = False
    quick: bool = False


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
    """Score the tile centred on the level-0 pixel (x, y). The same input gives the same result.

    Without a `model`, the bundled one is used. `assay` and `profile` are names, and with
    `cells=False` the agent scores alone.
    """
    model = (model or load_model()).choosing(Choice(assay, cells))
    corrections = Corrections.named(profile, model.counting_assay)
    basis = Basis.of(slide, model.config, model.hash, model.method)
    measured = read_tile_at(slide, x, y, model)
    basis = basis.with_appearance(slide) if corrections.calibrated else basis
    recount = Recount(corrections, basis, slide.bounds)
    tile = with_warnings(recount.whole_tile(decide_tile(measured, basis)), *recount.warnings)
    origin = Origin(basis, slide.bounds, measured, corrections)
    tile = with_public_names(tile, model.assay, origin=origin)
    return with_warnings(tile, *map(Caution.SLIDE_FILE, slide.warnings))


def score_slide(
    slide: Slide,
    model: Model | None = None,
    progress: Callable[[int, int], object] | None = None,
    *,
    regions: Sequence[Region] = (),
    rule: Rule | None = None,
    assay: str | None = None,
    cells: bool = True,
    every_cell: bool = False,
    profile: str | Path | None = None,
    tma: bool = False,
    tma_map: str | Path | None = None,
    quick: bool = False,
    no_control: bool = False,
) -> SlideResult:
    """Score every tile with tissue within the `regions`, or if `quick` only until it is settled.

    `progress(done, total)` counts the tiles. The other arguments are the options of
    `wheresee score` with the same names.
    """
    model = (model or load_model()).choosing(Choice(assay, cells))
    check_options(model, rule, every_cell, quick)
    if isinstance(regions, str | Path):
        raise WhereSeeError("Give the regions as `read_regions` returns them, and not as a file.")
    regions = counting_every_cell(regions, slide.bounds) if every_cell else regions
    corrections = Corrections.named(profile, model.counting_assay)
    request, steps = Request(regions, rule, corrections, no_control, quick), progress or unreported
    start = start_map(slide, model, None, tma, None if tma_map is None else Path(tma_map))
    start = with_overviews(start, slide) if quick else start
    _, result = score_map(start, slide, model, request, lambda _, *of: steps(*of))
    return with_warnings(result, *map(Caution.SLIDE_FILE, slide.warnings))


def score_area(slide: Slide, area: Box, model: Model) -> SlideResult:
    """Score the area on a grid of its own, as if it were the image."""
    regions = [] if area == slide.bounds else regions_from(rectangle(area))
    return score_map(start_map(slide, model, area=area), slide, model, Request(regions))[1]


def score_map(
    start: ScoreMap,
    slide: Slide,
    model: Model,
    request: Request,
    progress: Progress = unreported,
    run: Runner = on_threads,
) -> tuple[ScoreMap, SlideResult]:
    """Read what the map lacks, and return it with its published result."""
    regions, recount = request.regions, Recount(request.corrections, start.basis, start.bounds)
    path = str(slide.path or slide.name)
    scope = Scope(start.basis, path, request.rule, no_control=request.no_control)
    if request.quick:
        start = with_overviews(start, slide, progress)
        is_settled = until_settled(start, regions, scope, recount)
        filled = fill(start, slide, model, regions, progress, run, recount.assay, is_settled)
    else:
        filled = fill(start, slide, model, regions, progress, run)
    done, pending = filled.coverage(regions)
    coverage = Coverage([*map(recount.tile, done)], pending)
    result = filled.result(scope, regions, coverage, filled.sampler(recount.assay))
    asked = request.corrections, regions, request.rule, request.no_control
    origin = Origin(start.basis, start.bounds, filled, *asked)
    return filled, publish(recount.with_hot_spot(recount.labelled(result)), origin)


def read_tile_at(
    slide: Slide,
    x: float,
    y: float,
    model: Model,
    area: Area | None = None,
    all_tumour: Area | None = None,
    on_glimpses: Callable[[MeasuredTile], object] = lambda _: None,
) -> MeasuredTile:
    """Measure the piece of tissue at (x, y), in the tile around it and within the `area`."""
    tile, bounds = tile_around(x, y, slide.pixel_size, model.config.agent), slide.bounds
    if reason := refusals.for_slide(slide):
        return MeasuredTile(*tile, reason)
    if 0 in tile.clipped(bounds)[2:]:
        return MeasuredTile(*tile, Code.OUTSIDE())
    whole = Task(tile, piece=central_piece(slide, tile))
    if tasks := tasks_in([whole], rectangle(bounds) if area is None else area, bounds, all_tumour):
        return read_tiles(slide, tasks, model, on_glimpses)[0]
    return MeasuredTile(*tile, Code.OUTSIDE_REGIONS())


def check_options(model: Model, rule: Rule | None, every_cell: bool, quick: bool) -> None:
    rule_for(model.config, rule, model.choice.assay)
    for option, is_given in (("--every-cell", every_cell), ("--quick", quick)):
        if is_given and not model.method.finder:
            raise WhereSeeError(f"{option} needs the count of cells, which is not in use here.")
    if quick and rule == "dominant":
        raise WhereSeeError("--quick settles the guideline's category, so it cannot go by area.")
