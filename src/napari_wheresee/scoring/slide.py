"""Scoring all the tissue of a slide."""

import itertools
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from napari_wheresee.assays import Assay
from napari_wheresee.errors import WhereSeeError
from napari_wheresee.geometry import Box
from napari_wheresee.microarray.case_map import read_case_map
from napari_wheresee.microarray.cores import Microarray
from napari_wheresee.models.folder import Model, load_model, tumour_guesser
from napari_wheresee.models.method import Choice
from napari_wheresee.progress import Progress, unreported
from napari_wheresee.regions import Region, counting_every_cell, rectangle, regions_from
from napari_wheresee.scoring import refusals
from napari_wheresee.scoring.corrections import Corrections
from napari_wheresee.scoring.grid import FEW_TILES, Task, tiles_with_tissue
from napari_wheresee.scoring.outlook import outlooks_of
from napari_wheresee.scoring.reasons import Code
from napari_wheresee.scoring.recounting import Recount
from napari_wheresee.scoring.results import Rule, SlideResult, TileResult
from napari_wheresee.scoring.score_map import Basis, Coverage, ScoreMap
from napari_wheresee.scoring.summary import rule_for
from napari_wheresee.scoring.threads import BATCH, on_threads
from napari_wheresee.slides import Slide

# Yields batches of results as they come. Closing it stops the work.
Runner = Callable[[Slide, Sequence[Task], Model], Generator[list[TileResult], None, None]]
# A look at the intervals takes longer as the sample grows, so a large one gets fewer.
_GROWTH_BETWEEN_LOOKS = 0.02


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
) -> SlideResult:
    """Score every tile with tissue, within the regions, or if `quick` only as many as settle the
    category. `progress(done, total)` counts the tiles that are scored."""
    model = (model or load_model()).choosing(Choice(assay, cells))
    rule_for(model.config, rule, assay)
    corrections = Corrections.named(profile, model.counting_assay)
    if every_cell:
        check_counts(model)
        regions = counting_every_cell(regions, slide.bounds)
    if quick:
        check_can_sample(model, rule)
    if tma or tma_map is not None:
        start = start_array(slide, model, None, None, None if tma_map is None else Path(tma_map))
    else:
        start = start_map(slide, model)
    steps, recount = progress or unreported, Recount(corrections, start.basis, start.bounds)
    if quick:
        start = with_outlooks(start, slide)
        filled = fill_until_settled(
            start, slide, model, regions, lambda _, *of: steps(*of), on_threads, recount
        )
    else:
        filled = fill(start, slide, model, regions, lambda _, *of: steps(*of))
    result = recount.result(filled, str(slide.path or slide.name), regions, rule)
    return replace(result, warnings=(*slide.warnings, *result.warnings))


def check_counts(model: Model) -> None:
    if not model.method.finder:
        raise WhereSeeError("--every-cell needs the count of cells, which is not in use here.")


def check_can_sample(model: Model, rule: Rule | None) -> None:
    if not model.method.finder:
        raise WhereSeeError("--quick needs the count of cells, which is not in use here.")
    if rule == "dominant":
        raise WhereSeeError("--quick settles the guideline's category, so it cannot go by area.")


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


def with_outlooks(start: ScoreMap, slide: Slide, progress: Progress = unreported) -> ScoreMap:
    """So that it is read by chance, if it can be sampled at all."""
    has_pieces = len(start.portions) == len(start.grid)
    is_sampled = start.basis.method.finder and len(start.grid) > FEW_TILES and has_pieces
    if start.outlooks or start.array or not is_sampled or slide.reader.is_slow_out_of_order:
        return start
    outlooks = []
    for outlook in outlooks_of(slide, start.grid, start.portions, tumour_guesser()):
        outlooks.append(outlook)
        progress(f"Looking over {slide.name}", len(outlooks), len(start.grid))
    return replace(start, outlooks=tuple(outlooks))


def fill(
    start: ScoreMap,
    slide: Slide,
    model: Model,
    regions: Sequence[Region],
    progress: Progress = unreported,
    run: Runner = on_threads,
    assay: Assay | None = None,
    is_enough: Callable[[list[TileResult], Sequence[Task]], bool] = lambda *_: False,
) -> ScoreMap:
    """The one loop over tiles. It scores what the map lacks, by chance if it is given the `assay`
    in force. `is_enough` is asked after each tile, with those scored and those still to come."""
    done, pending = start.coverage(regions)
    if lottery := start.lottery(assay):
        order = lottery.order([*(task.tile for task in pending), *(tile.box for tile in done)])
        pending = [pending[place] for place in order if place < len(pending)]
    results: list[TileResult] = []
    if not is_enough(results, pending):
        with closing(run(slide, pending, model)) as batches:
            for tile in itertools.chain.from_iterable(batches):
                results.append(tile)
                is_done = is_enough(results, pending[len(results) :])
                total = len(results) if is_done else len(pending)
                progress(f"Scoring {slide.name}", len(results), total)
                if is_done:
                    break
    return start.with_tiles(sorted(results, key=lambda tile: (tile.y, tile.x)))


def fill_until_settled(
    start: ScoreMap,
    slide: Slide,
    model: Model,
    regions: Sequence[Region],
    progress: Progress,
    run: Runner,
    recount: Recount,
) -> ScoreMap:
    start = with_outlooks(start, slide, progress)
    lottery, earlier, next_look = start.lottery(recount.assay), start.coverage(regions).done, 0

    def is_settled(added: list[TileResult], pending: Sequence[Task]) -> bool:
        nonlocal next_look
        if lottery is None or len(added) < next_look:
            return False
        next_look = len(added) + max(BATCH, int(len(added) * _GROWTH_BETWEEN_LOOKS))
        coverage = Coverage([*map(recount.tile, (*earlier, *added))], [*pending])
        sample = start.result("", regions, None, coverage, True, lottery).sample
        return bool(sample and sample.settled)

    return fill(start, slide, model, regions, progress, run, recount.assay, is_settled)
