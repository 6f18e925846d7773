"""Scoring all the tissue of a slide."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from napari_wheresee.errors import WhereSeeError
from napari_wheresee.geometry import Box
from napari_wheresee.microarray.case_map import read_case_map
from napari_wheresee.microarray.cores import Microarray
from napari_wheresee.models.folder import Model, load_model
from napari_wheresee.models.method import Choice
from napari_wheresee.progress import Progress, unreported
from napari_wheresee.regions import Region, counting_every_cell, rectangle, regions_from
from napari_wheresee.scoring import refusals
from napari_wheresee.scoring.corrections import Corrections
from napari_wheresee.scoring.grid import Task, tiles_with_tissue
from napari_wheresee.scoring.reasons import Code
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
    tma: bool = False,
    tma_map: str | Path | None = None,
) -> SlideResult:
    """Score every tile with tissue, within the regions. `progress(done, total)` counts tiles."""
    model = (model or load_model()).choosing(Choice(assay, cells))
    rule_for(model.config, rule, assay)
    corrections = Corrections.named(profile, model.counting_assay)
    if every_cell:
        check_counts(model)
        regions = counting_every_cell(regions, slide.bounds)
    steps = progress or unreported
    if tma or tma_map is not None:
        start = start_array(slide, model, None, None, None if tma_map is None else Path(tma_map))
    else:
        start = start_map(slide, model)
    filled = fill(start, slide, model, regions, lambda _, *of: steps(*of))
    recount = Recount(corrections, filled.basis, filled.bounds)
    result = recount.result(filled, str(slide.path or slide.name), regions, rule)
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
    # A map without cores says nothing of the slide's tissue.
    is_of_array = earlier and (earlier.array or earlier.refusal == Code.NO_CORES())
    if earlier and earlier.basis == basis and not is_of_array:
        return _whole(earlier)
    if reason := refusals.for_slide(slide):
        return ScoreMap(basis, slide.bounds, refusal=reason)
    found = tiles_with_tissue(slide, model.config.agent, area)
    return ScoreMap(basis, slide.bounds, tuple(found), portions=tuple(found.values()))


def start_array(
    slide: Slide,
    model: Model,
    earlier: ScoreMap | None,
    array: Microarray | None,
    case_map: Path | None = None,
) -> ScoreMap:
    """As `start_map`, over these cores or else over those that are found."""
    from napari_wheresee.microarray.finding import find_cores  # slow to import

    basis = Basis.of(slide, model.config, model.hash, model.method)
    cases = case_map and read_case_map(case_map)
    if reason := refusals.for_slide(slide):
        return ScoreMap(basis, slide.bounds, refusal=reason)
    if (array := array or find_cores(slide)) is None:
        return ScoreMap(basis, slide.bounds, refusal=Code.NO_CORES())
    array = array.with_map(cases, f"{case_map} for {slide.name}") if cases else array
    start = _whole(earlier) if earlier and earlier.basis == basis else ScoreMap(basis, slide.bounds)
    return start if start.array == array else replace(start, refusal=None).over_cores(array)


def _whole(earlier: ScoreMap) -> ScoreMap:
    """Tiles whose stored cells were lost are scored again."""
    whole = tuple(tile for tile in earlier.tiles if tile.tumour_map or not tile.cells)
    return earlier if len(whole) == len(earlier.tiles) else replace(earlier, tiles=whole)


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
