"""The machine's tiles under the regions and corrections in force, before any decision on them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import shapely

from napari_wheresee.geometry.boxes import Box, TileId
from napari_wheresee.geometry.regions import Area, Region, all_tumour_in, area_of, rectangle
from napari_wheresee.review.decisions import Place
from napari_wheresee.review.entry import Entry
from napari_wheresee.review.merging import merge_tiles
from napari_wheresee.review.own_scores import isolate_region, scored_regions
from napari_wheresee.review.record import Review
from napari_wheresee.scoring.decision.corrections import Corrections
from napari_wheresee.scoring.decision.groups import Scope
from napari_wheresee.scoring.decision.recounting import Recount
from napari_wheresee.scoring.decision.summary import summarise
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.scoring.results.cautions import Caution
from napari_wheresee.scoring.results.decided import SlideResult, TileResult, with_warnings
from napari_wheresee.scoring.results.reasons import EMPTY, Code
from napari_wheresee.scoring.sampling.sampler import PrioritySampler
from napari_wheresee.scoring.slide.grid import tasks_in
from napari_wheresee.scoring.slide.score_map import Coverage
from napari_wheresee.scoring.tile.task import Task

_BLOCK = 500


class Tiles:
    """A review's tiles. They are slow to work out, so are reused while `holds_for` is true."""

    def __init__(
        self, review: Review, regions: tuple[Region, ...], name: str, earlier: "Tiles | None" = None
    ) -> None:
        self._review, self._name, self.regions = review, name, regions
        self.bounds, self.score_map = review.bounds, review.score_map
        source = review.score_map or next(reversed(review.spots), None)
        self.basis = source.basis if source else None
        # By block: the tiles that were left out of it, and the rest, merged.
        self._merged: dict[int, tuple[set[TileId], list[TileResult]]] = {}
        self._overlaps: dict[Place, list[tuple[Entry, float]]] = {}
        self._uncorrected: Tiles | None = None
        if review.corrections != review.corrections.calibrated:
            plain = replace(review, corrections=review.corrections.calibrated)
            lent = earlier and earlier.uncorrected
            holds = lent and lent.holds_for(plain, regions)
            self._uncorrected = lent if holds else Tiles(plain, regions, name)

    @property
    def uncorrected(self) -> "Tiles":
        """The tiles without a person's corrections. A laboratory's calibration still applies."""
        return self._uncorrected or self

    def recount(self, basis: Basis, corrections: Corrections | None = None) -> Recount:
        """Return a recount with the review's corrections, unless others are being tried."""
        tried = self._review.corrections if corrections is None else corrections
        if tried.cells:
            tried = tried.within(self.area if self.score_map else self._allowed)
        return Recount(tried, basis, self.bounds, self._review.case.antibody)

    def holds_for(self, review: Review, regions: tuple[Region, ...]) -> bool:
        same = ("score_map", "spots", "regions", "rule", "control_pieces", "no_control")
        ours = self.regions, self._review.corrections, self._review.case.antibody
        return (regions, review.corrections, review.case.antibody) == ours and all(
            getattr(review, name) is getattr(self._review, name) for name in same
        )

    @cached_property
    def area(self) -> Area:
        return area_of(self.regions, self.bounds)

    @cached_property
    def all_tumour(self) -> Area | None:
        return all_tumour_in(self._review.regions)

    @cached_property
    def measured(self) -> Coverage:
        """The map's tiles before any profile or correction."""
        if self._uncorrected:
            return self._uncorrected.measured
        return self.score_map.coverage(self.regions) if self.score_map else Coverage([], [])

    @cached_property
    def coverage(self) -> Coverage:
        if not (self.score_map and self._review.corrections):
            return self.measured
        done, pending = self.measured
        return Coverage([*map(self.recount(self.score_map.basis).tile, done)], pending)

    @cached_property
    def of_regions(self) -> dict[Region, Coverage]:
        """The own tiles of each region that gets a score, with corrections."""
        found, score_map, review = {}, self.score_map, self._review
        for region in scored_regions(review) if score_map else ():
            assert score_map is not None
            own = isolate_region(region, self.regions)
            corrections = review.corrections.within(area_of(own, self.bounds))
            recount = Recount(corrections, score_map.basis, self.bounds, review.case.antibody)
            done, pending = score_map.coverage(own)
            found[region] = Coverage([*map(recount.tile, done)], pending)
        return found

    @cached_property
    def sampler(self) -> PrioritySampler | None:
        of = self.score_map
        return of.sampler(self.recount(of.basis).assay) if of else None

    @cached_property
    def numbered(self) -> tuple[TileId, ...]:
        """The review's numbered tiles, then new single ones, then the grid's as it was read."""
        known = set(self._review.numbered)
        new = [each for each in self._listed if each not in known]
        if self.score_map and self.score_map.overviews:
            # Unsorted, the numbers would depend on how many tiles had arrived at each redraw.
            read = {tile.id: place for place, tile in enumerate(self.score_map.tiles)}
            new.sort(key=lambda each: read.get(each, -1))
        return (*self._review.numbered, *new)

    @cached_property
    def by_id(self) -> dict[TileId, Entry]:
        """The listed tiles, in the order of their numbers."""
        listed = self._listed
        numbers = enumerate(self.numbered, 1)
        return {
            each: Entry(number, *listed[each], self._is_control(listed[each][0]))
            for number, each in numbers
            if each in listed
        }

    def _is_control(self, tile: TileResult) -> bool:
        return any(piece.holds(tile) for piece in self._review.control_pieces)

    @cached_property
    def counting(self) -> dict[TileId, Entry]:
        """The tiles scored for the patient or a control: the map's, or else single ones."""
        if self.score_map:
            return {each: entry for each in self._on_grid if (entry := self.by_id[each]).on_grid}
        tasks = [Task(each.box) for each in self.by_id]
        met = {task.id for task in tasks_in(tasks, self.area, self.bounds)}
        return {e.id: e for e in self.by_id.values() if e.basis == self.basis and e.id in met}

    @cached_property
    def _listed(self) -> dict[TileId, tuple[TileResult, Any, bool]]:
        found = {
            spot.tile.id: (self.recount(spot.basis).tile(spot.result), spot.basis, False)
            for spot in self._review.spots
        }
        # A single tile that lies exactly on the grid gives way to the grid's.
        return found | {tile.id: (tile, self.basis, True) for tile in self._on_grid.values()}

    @cached_property
    def _on_grid(self) -> dict[TileId, TileResult]:
        return {t.id: t for t in self.coverage.done if not t.lacks_score_for(*EMPTY)}

    @cached_property
    def slivers(self) -> list[TileResult]:
        """The patient's tiles that are not listed. Those too thin for the agent have cells."""
        empty = (tile for tile in self.coverage.done if tile.lacks_score_for(*EMPTY))
        return [tile for tile in empty if not self._is_control(tile)]

    def area_for(self, tile: Box) -> Area:
        """Return the area a single tile is cut to. Outside the regions, only exclusions apply."""
        return self._drawn if shapely.intersects_xy(self._drawn, *tile.centre) else self._allowed

    @cached_property
    def _drawn(self) -> Area:
        return area_of(self._review.drawn_in_force, self.bounds)

    @cached_property
    def _allowed(self) -> Area:
        return area_of([each for each in self._review.regions if not each.include], self.bounds)

    def task_of(self, entry: Entry) -> Task | None:
        area = self.area if entry.on_grid else self.area_for(entry.box)
        tasks = tasks_in(
            [Task(entry.box, piece=entry.machine.piece)], area, self.bounds, self.all_tumour
        )
        return next(iter(tasks), None)

    def part_of(self, entry: Entry) -> Area | None:
        """Return what regions and other pieces left of a tile, if they still cut it so."""
        task = self.task_of(entry) if entry.machine.cut or entry.machine.piece.outline else None
        return task.part if task and task.cut == entry.machine.cut else None

    def is_cut_otherwise(self, entry: Entry) -> bool:
        """Return whether a single tile's cut has changed. The grid follows regions by itself."""
        if entry.on_grid or not (entry.machine.glimpses or entry.machine.cells):
            return False
        return (task := self.task_of(entry)) is None or task.cut != entry.machine.cut

    def under(self, place: Place) -> list[tuple[Entry, float]]:
        """Return the counting tiles that a place overlaps, with the share of each it covers."""
        if place not in self._overlaps:
            found = self._overlaps[place] = []
            for entry in (self.counting[each] for each in self.ids_in(place.box)):
                shape = self.part_of(entry) or rectangle(entry.box.clipped(self.bounds))
                found.append((entry, (shape & place.shape).area / shape.area))
        return self._overlaps[place]

    def ids_in(self, box: Box) -> list[TileId]:
        """Return the ids of the counting tiles that overlap the box."""
        ids, corners = self._corners
        near = (corners[:, :2] < (box.right, box.bottom)) & (corners[:, 2:] > box[:2])
        return [ids[index] for index in np.flatnonzero(near.all(axis=1))]

    @cached_property
    def _corners(self) -> tuple[list[TileId], np.ndarray]:
        ids = [*self.counting]
        corners = np.reshape(ids, (-1, 5))[:, :4]
        return ids, np.hstack([corners[:, :2], corners[:, :2] + corners[:, 2:]])

    def merged_without(self, ids: Iterable[TileId]) -> list[TileResult]:
        """Return the other counting tiles, merged. A block is merged anew only if it changes."""
        blocks, block_of = self._blocks
        left_out = [set[TileId]() for _ in blocks]
        for each in ids:
            left_out[block_of[each]].add(each)
        for index, (block, out) in enumerate(zip(blocks, left_out, strict=True)):
            if index not in self._merged or self._merged[index][0] != out:
                kept = (e.machine for e in block if not (e.id in out or e.in_control))
                self._merged[index] = out, merge_tiles(kept)
        return [tile for _, tiles in self._merged.values() for tile in tiles]

    @cached_property
    def _blocks(self) -> tuple[list[list[Entry]], dict[TileId, int]]:
        entries = [*self.counting.values()]
        blocks = [entries[start : start + _BLOCK] for start in range(0, len(entries), _BLOCK)]
        return blocks, {each: place // _BLOCK for place, each in enumerate(self.counting)}

    @cached_property
    def _merged_empty(self) -> list[TileResult]:
        return merge_tiles(self.slivers)

    @cached_property
    def undecided(self) -> SlideResult:
        return self.result([e.machine for e in self.counting.values() if not e.in_control])

    def result(self, tiles: Sequence[TileResult], brief: bool = False) -> SlideResult:
        """Return the slide's result with `tiles` as the counting ones. See `Scope.brief`."""
        result = self._result(tiles, brief)
        if self.basis is None:
            return result
        recount = self.recount(self.basis)
        return recount.labelled(result if brief or result.cores else recount.with_hot_spot(result))

    def _result(self, tiles: Sequence[TileResult], brief: bool) -> SlideResult:
        basis, review = self.basis, self._review
        if basis is None or not (self.score_map or self.counting):
            return SlideResult(self._name, reason=Code.NOTHING_SCORED())
        rule = review.rule if review.rule in basis.rules else None
        scope = Scope(basis, self._name, rule, no_control=review.no_control, brief=brief)
        if self.score_map:
            empty = self._merged_empty if brief else self.slivers
            counted = Coverage([*tiles, *empty], self.coverage.pending)
            return self.score_map.result(scope, self.regions, counted, self.sampler)
        if not any(tile.tissue for tile in tiles):
            reason = next((tile.reason for tile in tiles[-1:]), None)
            return SlideResult(self._name, reason=reason or Code.NO_TISSUE())
        return with_warnings(
            summarise(tiles, replace(scope, on_grid=False)), Caution.SINGLE_TILES()
        )
