"""Scoring all the tissue of a slide."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from napari_wheresee.errors import WhereSeeError
from napari_wheresee.geometry import Box
from napari_wheresee.models.folder import Model, load_model
from napari_wheresee.models.method import Choice
from napari_wheresee.progress import Progress, unreported
from napari_wheresee.regions import Region, counting_every_cell, rectangle, regions_from
from napari_wheresee.scoring import refusals
from napari_wheresee.scoring.corrections import Corrections
from napari_wheresee.scoring.grid import Task, tiles_with_tissue
from napari_wheresee.scoring.recounting import Recount
from napari_wheresee.scoring.results import Rule, SlideResult, TileResult
from napari_wheresee.scoring.score_map import Basis, ScoreMap
from napari_wheresee.scoring.summary import rule_for
from napari_wheresee.scoring.threads import on_threads
from napari_wheresee.slides import Slide

# Yields batches of results as they come. Closing it stops the work.
Runner = Callable[[Slide, Sequence[Task], Model], Generator[list[TileResult], None, None]]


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
) -> SlideResult:
    """Score every tile with tissue, within the regions. `progress(done, total)` counts tiles."""
    model = (model or load_model()).choosing(Choice(assay, cells))
    rule_for(model.config, rule)
    corrections = Corrections.named(profile, model.counting_assay)
    if every_cell:
        check_counts(model)
        regions = counting_every_cell(regions, slide.bounds)
    steps = progress or unreported
    filled = fill(start_map(slide, model), slide, model, regions, lambda _, *of: steps(*of))
    recount = Recount(corrections, filled.basis, filled.bounds)
    result = recount.labelled(
        recount.map(filled).result(str(slide.path or slide.name), regions, rule)
    )
    return replace(result, warnings=(*slide.size_warnings, *result.warnings))


def check_counts(model: Model) -> None:
    if not model.method.finder:
        raise WhereSeeError("--every-cell needs the count of cells, which is not in use here.")


def score_area(slide: Slide, area: Box, model: Model) -> SlideResult:
    """On a grid of its own, as if the area were the image."""
    regions = [] if area == slide.bounds else regions_from(rectangle(area))
    filled = fill(start_map(slide, model, area=area), slide, model, regions)
    return filled.result(str(slide.path or slide.name), regions)


def start_map(
    slide: Slide, model: Model, earlier: ScoreMap | None = None, area: Box | None = None
) -> ScoreMap:
    """The earlier map if its tiles still hold, or else an empty one."""
    basis = Basis.of(slide, model.config, model.hash, model.method)
    if earlier and earlier.basis == basis:
        # Tiles whose stored cells were lost are scored again.
        whole = tuple(tile for tile in earlier.tiles if tile.tumour_map or not tile.cells)
        return earlier if len(whole) == len(earlier.tiles) else replace(earlier, tiles=whole)
    if reason := refusals.for_slide(slide):
        return ScoreMap(basis, slide.bounds, refusal=reason)
    found = tiles_with_tissue(slide, model.config.agent, area)
    return ScoreMap(basis, slide.bounds, tuple(found), portions=tuple(found.values()))


def fill(
    start: ScoreMap,
    slide: Slide,
    model: Model,
    regions: Sequence[Region],
    progress: Progress = unreported,
    run: Runner = on_threads,
    take: Callable[[list[TileResult]], list[TileResult]] = list,
) -> ScoreMap:
    """The one loop over tiles. It scores what the map lacks, and keeps what `take` returns."""
    pending = start.coverage(regions).pending
    results: list[TileResult] = []
    with closing(run(slide, pending, model)) as batches:
        for batch in batches:
            results += take(batch)
            progress(f"Scoring {slide.name}", len(results), len(pending))
    return start.with_tiles(sorted(results, key=lambda tile: (tile.y, tile.x)))
