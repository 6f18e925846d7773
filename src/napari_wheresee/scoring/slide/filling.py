"""The one loop over a slide's tiles, for the dock, the command line and Python."""

import itertools
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from napari_wheresee.assays import Assay
from napari_wheresee.common.progress import Progress, unreported
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.geometry.regions import Region
from napari_wheresee.microarray.cores import Microarray
from napari_wheresee.microarray.matching import with_map_from
from napari_wheresee.models.folder import Model, tumour_guesser
from napari_wheresee.scoring.decision.groups import Scope
from napari_wheresee.scoring.decision.recounting import Recount
from napari_wheresee.scoring.decision.tiles import decide_tile
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.scoring.results.measured import MeasuredTile
from napari_wheresee.scoring.results.reasons import Code
from napari_wheresee.scoring.sampling.overview import overviews_of
from napari_wheresee.scoring.slide.grid import FEW_TILES, tiles_with_tissue
from napari_wheresee.scoring.slide.score_map import Coverage, ScoreMap
from napari_wheresee.scoring.slide.threads import BATCH, on_threads
from napari_wheresee.scoring.tile import refusals
from napari_wheresee.scoring.tile.task import Task
from napari_wheresee.slides import Slide

# Yields batches of results as they come. Closing it stops the work.
Runner = Callable[[Slide, Sequence[Task], Model], Generator[list[MeasuredTile], None, None]]
# Says after each tile whether to stop, from those that were read and those still to come.
Enough = Callable[[list[MeasuredTile], Sequence[Task]], bool]
# Working out the intervals takes longer as the sample grows, so it is then done less often.
_GROWTH_BETWEEN_LOOKS = 0.02


def start_map(
    slide: Slide,
    model: Model,
    earlier: ScoreMap | None = None,
    cores: Microarray | bool = False,
    case_map: Path | None = None,
    area: Box | None = None,
) -> ScoreMap:
    """Return the `earlier` map if its tiles still hold, or else an empty one.

    It lies over the `cores` that are given, or over those that are found if `cores` is True.
    """
    basis = Basis.of(slide, model.config, model.hash, model.method)
    kept = _drop_lost_tiles(earlier) if earlier and earlier.basis == basis else None
    if not (kept and kept.tiles):
        basis = basis.with_appearance(slide)
        kept = kept and replace(kept, basis=basis)
    if cores or case_map:
        return _start_array(slide, kept or ScoreMap(basis, slide.bounds), cores, case_map)
    # A map without cores says nothing of the slide's tissue.
    if kept and not (kept.array or kept.refusal == Code.NO_CORES()):
        return kept
    if reason := refusals.for_slide(slide):
        return ScoreMap(basis, slide.bounds, refusal=reason)
    tasks = tiles_with_tissue(slide, model.config.agent, area)
    return ScoreMap(basis, slide.bounds).with_grid(tasks)


def _start_array(
    slide: Slide, start: ScoreMap, cores: Microarray | bool, case_map: Path | None
) -> ScoreMap:
    from napari_wheresee.microarray.finding import find_cores  # slow to import

    if reason := refusals.for_slide(slide):
        return ScoreMap(start.basis, slide.bounds, refusal=reason)
    if (array := cores if isinstance(cores, Microarray) else find_cores(slide)) is None:
        return ScoreMap(start.basis, slide.bounds, refusal=Code.NO_CORES())
    array = with_map_from(array, case_map, slide.name) if case_map else array
    return start if start.array == array else replace(start, refusal=None).over_cores(array)


def _drop_lost_tiles(earlier: ScoreMap) -> ScoreMap:
    """Return the map without tiles whose stored cells were lost, so that they are scored again."""
    whole = tuple(tile for tile in earlier.tiles if tile.tumour_map or not tile.cells)
    return earlier if len(whole) == len(earlier.tiles) else replace(earlier, tiles=whole)


def with_overviews(start: ScoreMap, slide: Slide, progress: Progress = unreported) -> ScoreMap:
    """Return the map with the overviews that let it be sampled, if it can be sampled at all."""
    has_pieces = len(start.pieces) == len(start.grid)
    is_sampled = start.basis.method.finder and len(start.grid) > FEW_TILES and has_pieces
    if start.overviews or start.array or not is_sampled or slide.reader.is_slow_out_of_order:
        return start
    overviews = []
    for overview in overviews_of(slide, start.tasks, tumour_guesser()):
        overviews.append(overview)
        progress(f"Looking over {slide.name}", len(overviews), len(start.grid))
    return replace(start, overviews=tuple(overviews))


def fill(
    start: ScoreMap,
    slide: Slide,
    model: Model,
    regions: Sequence[Region],
    progress: Progress = unreported,
    run: Runner = on_threads,
    assay: Assay | None = None,
    is_enough: Enough = lambda *_: False,
) -> ScoreMap:
    """Read the tiles that the map lacks, in sampling order if given the `assay` in force."""
    done, pending = start.coverage(regions)
    if sampler := start.sampler(assay):
        order = sampler.order([task.id for task in pending] + [tile.id for tile in done])
        pending = [pending[place] for place in order if place < len(pending)]
    added: list[MeasuredTile] = []
    if not is_enough(added, pending):
        with closing(run(slide, pending, model)) as batches:
            for tile in itertools.chain.from_iterable(batches):
                added.append(tile)
                is_done = is_enough(added, pending[len(added) :])
                total = len(added) if is_done else len(pending)
                progress(f"Scoring {slide.name}", len(added), total)
                if is_done:
                    break
    return start.with_tiles(sorted(added, key=lambda tile: (tile.y, tile.x, tile.piece.order)))


def until_settled(
    start: ScoreMap, regions: Sequence[Region], scope: Scope, recount: Recount
) -> Enough:
    """Return what stops `fill` once a sample settles the category."""
    sampler, earlier, next_look = start.sampler(recount.assay), start.coverage(regions).done, 0

    def is_settled(added: list[MeasuredTile], pending: Sequence[Task]) -> bool:
        nonlocal next_look
        if sampler is None or len(added) < next_look:
            return False
        next_look = len(added) + max(BATCH, int(len(added) * _GROWTH_BETWEEN_LOOKS))
        done = (*earlier, *(decide_tile(tile, start.basis) for tile in added))
        coverage = Coverage([*map(recount.tile, done)], [*pending])
        sample = start.result(replace(scope, brief=True), regions, coverage, sampler).sample
        return bool(sample and sample.settled)

    return is_settled
