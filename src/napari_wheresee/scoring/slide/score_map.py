"""The tiles of a slide that have been measured so far."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import zip_longest
from typing import NamedTuple, Self

from napari_wheresee.assays import Assay
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.geometry.regions import Region, all_tumour_in, area_of, outside_warning
from napari_wheresee.microarray.cores import Microarray
from napari_wheresee.scoring.decision.groups import Scope
from napari_wheresee.scoring.decision.summary import summarise
from napari_wheresee.scoring.decision.tiles import decide_tile
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.scoring.results.cautions import Caution
from napari_wheresee.scoring.results.decided import (
    SlideResult,
    TileResult,
    label_result,
    with_warnings,
    withhold_score,
)
from napari_wheresee.scoring.results.measured import MeasuredTile, TilePiece
from napari_wheresee.scoring.results.reasons import Code, Reason
from napari_wheresee.scoring.sampling.estimate import Estimate
from napari_wheresee.scoring.sampling.overview import TileOverview
from napari_wheresee.scoring.sampling.sampler import PrioritySampler
from napari_wheresee.scoring.slide.cores import array_result, core_tiles
from napari_wheresee.scoring.slide.grid import tasks_in
from napari_wheresee.scoring.tile.task import Task


class Coverage(NamedTuple):
    done: list[TileResult]
    pending: list[Task]


@dataclass(frozen=True)
class ScoreMap:
    basis: Basis
    bounds: Box
    # The tiles that may hold tissue, once for each piece that they span.
    grid: tuple[Box, ...] = ()
    # In the order of scoring. A tile is there once for each way in which regions have cut it.
    tiles: tuple[MeasuredTile, ...] = ()
    # Why the slide cannot be scored at all.
    refusal: Reason | None = None
    # One for each tile of the grid, or none in a map that does not know its pieces.
    pieces: tuple[TilePiece, ...] = ()
    array: Microarray | None = None
    # One for each tile of the grid, or none if it is read row by row.
    overviews: tuple[TileOverview, ...] = ()

    @cached_property
    def tasks(self) -> list[Task]:
        """The tiles of the grid, before any region cuts them."""
        return [
            Task(tile, piece=piece or TilePiece())
            for tile, piece in zip_longest(self.grid, self.pieces)
        ]

    def with_grid(self, tasks: Iterable[Task]) -> Self:
        laid = [*tasks]
        return replace(self, grid=tuple(t.tile for t in laid), pieces=tuple(t.piece for t in laid))

    def over_cores(self, array: Microarray) -> Self:
        """Return the map with a grid over each core. The tiles of unchanged cores still hold."""
        laid = core_tiles(array, self.bounds, self.basis.pixel_size, self.basis.model.agent)
        kept = replace(self, tiles=self.tiles if self.array else (), array=array, overviews=())
        return kept.with_grid({task.tile: task for task in laid}.values())

    def coverage(self, regions: Sequence[Region]) -> Coverage:
        known = {(tile.id, tile.cut): tile for tile in self.tiles}
        found = Coverage([], [])
        area, all_tumour = area_of(regions, self.bounds), all_tumour_in(regions)
        for task in tasks_in(self.tasks, area, self.bounds, all_tumour):
            tile = known.get((task.id, task.cut))
            # A core's tile keeps its place when a neighbour moves, but not its outline.
            if tile and not (self.array and tile.piece != task.piece):
                found.done.append(decide_tile(tile, self.basis))
            else:
                found.pending.append(task)
        return found

    def sampler(self, assay: Assay | None) -> PrioritySampler | None:
        """Return the map's sampler, if it has overviews. `assay` has the cut-offs in force."""
        return (
            PrioritySampler(self.tasks, self.overviews, assay) if self.overviews and assay else None
        )

    def with_tiles(self, added: Iterable[MeasuredTile]) -> Self:
        return replace(self, tiles=(*self.tiles, *added))

    def result(
        self,
        scope: Scope,
        regions: Sequence[Region],
        coverage: Coverage,
        sampler: PrioritySampler | None = None,
    ) -> SlideResult:
        """Return what the `coverage` comes to, which may hold corrections and a person's scores.

        With the `sampler` that it is read by, an unfinished map is a sample.
        """
        if self.refusal:
            return label_result(SlideResult(scope.path, reason=self.refusal), self.basis.method)
        done, pending = coverage
        limiting = [region for region in regions if region.limits_score]
        scope = replace(scope, has_region=bool(limiting) and all(e.is_drawn for e in limiting))
        if self.array:
            of_core = replace(scope, is_core=True, on_grid=False, brief=False)
            summary = partial(summarise, scope=of_core)
            return array_result(self.array, done, pending, summary, self.basis)
        if pending and sampler:
            result = Estimate(sampler, done, pending, scope).result()
        elif pending:
            # The tiles that happen to come first say nothing of the rest.
            unfinished = Code.UNFINISHED(len(done), len(done) + len(pending))
            result = withhold_score(summarise(done, replace(scope, no_control=True)), unfinished)
        elif not done and regions and area_of(regions, self.bounds).is_empty:
            result = replace(summarise(done, scope), reason=Code.NOTHING_LEFT())
        else:
            result = summarise(done, scope)
        outside = outside_warning(regions, self.bounds)
        return with_warnings(result, Caution.REGIONS(outside)) if outside else result
