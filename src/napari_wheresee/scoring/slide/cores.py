"""A microarray's tiles and results. Each core has a grid of its own, as it would have alone."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from napari_wheresee.agent.config import AgentConfig
from napari_wheresee.common.case_names import Spellings
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.geometry.regions import rectangle, regions_from, surface
from napari_wheresee.microarray.cores import Core, Microarray
from napari_wheresee.scoring.decision.cases import case_result
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.scoring.results.cautions import Caution
from napari_wheresee.scoring.results.decided import (
    CoreResult,
    SlideResult,
    TileResult,
    with_warnings,
    withhold_score,
)
from napari_wheresee.scoring.results.measured import TilePiece
from napari_wheresee.scoring.results.reasons import Code
from napari_wheresee.scoring.tile.field import tile_around
from napari_wheresee.scoring.tile.task import Task
from napari_wheresee.slides.source import PixelSize
from napari_wheresee.tissue.grid import Fit, Grid

_Summary = Callable[[Sequence[TileResult]], SlideResult]


def core_tiles(
    array: Microarray, bounds: Box, pixel_size: PixelSize | None, config: AgentConfig
) -> Iterator[Task]:
    """Yield the tiles that cover each core. A tile's piece has its core's number."""
    _, _, width, height = tile_around(0, 0, pixel_size, config)
    for core in array.present:
        outline = array.outline_of(core)
        for row in Grid.over(core.box, width, height, Fit.COVER).rows:
            for tile in row:
                part = surface(outline & rectangle(tile.clipped(bounds)))
                if part.area:
                    own = () if outline.covers(rectangle(tile)) else tuple(regions_from(part))
                    yield Task(tile, piece=TilePiece(core.number, own))


def array_result(
    array: Microarray,
    done: Sequence[TileResult],
    pending: Sequence[Task],
    summary: _Summary,
    basis: Basis,
) -> SlideResult:
    """Return the results of all cores and cases. `summary` gives that of one core's tiles."""
    tiles = defaultdict[int, list[TileResult]](list)
    for tile in done:
        tiles[tile.piece.number].append(tile)
    waiting = Counter(task.piece.number for task in pending)
    cores = [
        _core_result(core, array, tiles[core.number], waiting[core.number], summary)
        for core in array.cores
    ]
    by_case, spellings = defaultdict[str, dict[str, SlideResult]](dict), Spellings()
    for core in cores:
        if core.case:
            by_case[spellings.of(core.case)][core.name] = core
    cases = tuple(case_result(case, parts, basis) for case, parts in by_case.items())
    return replace(
        summary([]),
        reason=Code.UNFINISHED(len(done), len(done) + len(pending))
        if pending
        else Code.MICROARRAY(),
        tiles=tuple(tile for core in cores for tile in core.tiles),
        warnings=(
            *map(Caution.MICROARRAY, array.warnings),
            *[Caution.IN_SITU_COUNTED()] * any(core.cells for core in cores),
        ),
        cores=tuple(cores),
        cases=cases,
    )


def _core_result(
    core: Core, array: Microarray, tiles: list[TileResult], waiting: int, summary: _Summary
) -> CoreResult:
    result = summary(tiles)
    if core.is_missing:
        result = withhold_score(result, Code.CORE_MISSING())
    elif waiting:
        result = withhold_score(result, Code.UNFINISHED(len(tiles), len(tiles) + waiting))
    elif core.touches and result.score:
        result = with_warnings(result, Caution.TOUCHING_CORE())
    return CoreResult(
        **vars(result), name=core.name, case=array.case_of(core), **core.box._asdict()
    )
