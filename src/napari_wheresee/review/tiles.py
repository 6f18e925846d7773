"""The machine's tiles under the regions and corrections in force, before any decision on them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import shapely

from napari_wheresee.geometry import Box
from napari_wheresee.regions import Area, Region, all_tumour_in, area_of, rectangle
from napari_wheresee.review.decisions import Place
from napari_wheresee.review.entry import Entry
from napari_wheresee.review.record import Review
from napari_wheresee.scoring import refusals
from napari_wheresee.scoring.corrections import Corrections
from napari_wheresee.scoring.grid import Task, tasks_in
from napari_wheresee.scoring.merging import merged
from napari_wheresee.scoring.reasons import Code
from napari_wheresee.scoring.recounting import Recount
from napari_wheresee.scoring.results import SlideResult, TileResult
from napari_wheresee.scoring.sampling import Lottery
from napari_wheresee.scoring.score_map import Basis, Coverage
from napari_wheresee.scoring.summary import summarise

_BLOCK = 500
_SINGLE_TILES = "From tiles placed one by one, which may overlap; not from the whole tissue."


class Tiles:
    """Slow to work out for a large slide, so it is kept for as long as it `holds_for` a review."""

    def __init__(
        self, review: Review, regions: tuple[Region, ...], name: str, earlier: "Tiles | None" = None
    ) -> None:
        self._review, self._name, self.regions = review, name, regions
        self.bounds, self.score_map = review.bounds, review.score_map
        source = review.score_map or next(reversed(review.spots), None)
        self.basis = source.basis if source else None
        # By block: the tiles that were left out of it, and the rest, merged.
        self._merged: dict[int, tuple[set[Box], list[TileResult]]] = {}
        self._overlaps: dict[Place, list[tuple[Entry, float]]] = {}
        self._uncorrected: Tiles | None = None
        if review.corrections:
            plain = replace(review, corrections=Corrections())
            lent = earlier and earlier.uncorrected
            holds = lent and lent.holds_for(plain, regions)
            self._uncorrected = lent if holds else Tiles(plain, regions, name)

    @property
    def uncorrected(self) -> "Tiles":
        return self._uncorrected or self

    def recount(self, basis: Basis) -> Recount:
        return Recount(self._review.corrections, basis, self.bounds)

    def holds_for(self, review: Review, regions: tuple[Region, ...]) -> bool:
        same = ("score_map", "spots", "regions", "rule", "control_pieces")
        return (regions, review.corrections) == (self.regions, self._review.corrections) and all(
            getattr(review, name) is getattr(self._review, name) for name in same
        )

    @cached_property
    def area(self) -> Area:
        return area_of(self.regions, self.bounds)

    @cached_property
    def all_tumour(self) -> Area | None:
        return all_tumour_in(self._review.regions)

    @cached_property
    def coverage(self) -> Coverage:
        if not self.score_map:
            return Coverage([], [])
        if self.uncorrected is self:
            return self.score_map.coverage(self.regions)
        done, pending = self.uncorrected.coverage
        return Coverage([*map(self.recount(self.score_map.basis).tile, done)], pending)

    @cached_property
    def lottery(self) -> Lottery | None:
        of = self.score_map
        return of.lottery(self.recount(of.basis).assay) if of else None

    @cached_property
    def numbered(self) -> tuple[Box, ...]:
        """The review's, and then any new ones: single tiles first, and the grid as it was read."""
        known = set(self._review.numbered)
        new = [box for box in self._listed if box not in known]
        if self.score_map and self.score_map.outlooks:
            # Or the numbers would depend on how many tiles had arrived at each redraw.
            read = {tile.box: place for place, tile in enumerate(self.score_map.tiles)}
            new.sort(key=lambda box: read.get(box, -1))
        return (*self._review.numbered, *new)

    @cached_property
    def by_box(self) -> dict[Box, Entry]:
        """In the order of their numbers."""
        listed = self._listed
        numbers = enumerate(self.numbered, 1)
        return {
            box: Entry(number, *listed[box], self._is_control(listed[box][0]))
            for number, box in numbers
            if box in listed
        }

    def _is_control(self, tile: TileResult) -> bool:
        return any(piece.holds(tile) for piece in self._review.control_pieces)

    @cached_property
    def counting(self) -> dict[Box, Entry]:
        """Those that are scored for the patient or a control: the map's, or else single ones."""
        if self.score_map:
            return {box: entry for box in self._on_grid if (entry := self.by_box[box]).on_grid}
        met = {task.tile for task in tasks_in([*self.by_box], self.area, self.bounds)}
        return {box: e for box, e in self.by_box.items() if e.basis == self.basis and box in met}

    @cached_property
    def _listed(self) -> dict[Box, tuple[TileResult, Any, bool]]:
        found = {
            spot.tile.box: (self.recount(spot.basis).tile(spot.tile), spot.basis, False)
            for spot in self._review.spots
        }
        # A single tile that lies exactly on the grid gives way to the grid's.
        return found | {box: (tile, self.basis, True) for box, tile in self._on_grid.items()}

    @cached_property
    def _on_grid(self) -> dict[Box, TileResult]:
        return {t.box: t for t in self.coverage.done if not t.lacks_score_for(*refusals.EMPTY)}

    @cached_property
    def slivers(self) -> list[TileResult]:
        """The patient's tiles that are not listed. Those too thin for the agent have cells."""
        empty = (tile for tile in self.coverage.done if tile.lacks_score_for(*refusals.EMPTY))
        return [tile for tile in empty if not self._is_control(tile)]

    def area_for(self, tile: Box) -> Area:
        """A single tile may lie outside the regions to include, but not on excluded ones."""
        return self._drawn if shapely.intersects_xy(self._drawn, *tile.centre) else self._allowed

    @cached_property
    def _drawn(self) -> Area:
        return area_of(self._review.drawn_in_force, self.bounds)

    @cached_property
    def _allowed(self) -> Area:
        return area_of([each for each in self._review.regions if not each.include], self.bounds)

    def task_of(self, entry: Entry) -> Task | None:
        area = self.area if entry.on_grid else self.area_for(entry.box)
        tasks = tasks_in([entry.box], area, self.bounds, [entry.machine.portion], self.all_tumour)
        return next(iter(tasks), None)

    def part_of(self, entry: Entry) -> Area | None:
        """What regions and other pieces of tissue left of a tile, if they still cut it so."""
        task = self.task_of(entry) if entry.machine.cut or entry.machine.portion.outline else None
        return task.part if task and task.cut == entry.machine.cut else None

    def is_cut_otherwise(self, entry: Entry) -> bool:
        """Than when it was scored. The grid follows the regions by itself."""
        if entry.on_grid or not (entry.machine.glimpses or entry.machine.cells):
            return False
        return (task := self.task_of(entry)) is None or task.cut != entry.machine.cut

    def under(self, place: Place) -> list[tuple[Entry, float]]:
        """The counting tiles that a place overlaps, with the share of each that it covers."""
        if place not in self._overlaps:
            found = self._overlaps[place] = []
            for entry in (self.counting[box] for box in self.boxes_in(place.box)):
                shape = self.part_of(entry) or rectangle(entry.box.clipped(self.bounds))
                found.append((entry, (shape & place.shape).area / shape.area))
        return self._overlaps[place]

    def boxes_in(self, box: Box) -> list[Box]:
        """Of the counting tiles that overlap it."""
        boxes, corners = self._corners
        near = (corners[:, :2] < (box.right, box.bottom)) & (corners[:, 2:] > box[:2])
        return [boxes[index] for index in np.flatnonzero(near.all(axis=1))]

    @cached_property
    def _corners(self) -> tuple[list[Box], np.ndarray]:
        boxes = [*self.counting]
        corners = np.reshape(boxes, (-1, 4))
        return boxes, np.hstack([corners[:, :2], corners[:, :2] + corners[:, 2:]])

    def merged_without(self, boxes: Iterable[Box]) -> list[TileResult]:
        """Stand-ins for the other counting tiles. A block is merged anew only when it changes."""
        blocks, block_of = self._blocks
        left_out = [set[Box]() for _ in blocks]
        for box in boxes:
            left_out[block_of[box]].add(box)
        for index, (block, out) in enumerate(zip(blocks, left_out, strict=True)):
            if index not in self._merged or self._merged[index][0] != out:
                self._merged[index] = (
                    out,
                    merged(e.machine for e in block if not (e.box in out or e.in_control)),
                )
        return [tile for _, tiles in self._merged.values() for tile in tiles]

    @cached_property
    def _blocks(self) -> tuple[list[list[Entry]], dict[Box, int]]:
        entries = [*self.counting.values()]
        blocks = [entries[start : start + _BLOCK] for start in range(0, len(entries), _BLOCK)]
        return blocks, {box: place // _BLOCK for place, box in enumerate(self.counting)}

    @cached_property
    def _merged_empty(self) -> list[TileResult]:
        return merged(self.slivers)

    @cached_property
    def undecided(self) -> SlideResult:
        return self.result([e.machine for e in self.counting.values() if not e.in_control])

    def result(self, tiles: Sequence[TileResult], brief: bool = False) -> SlideResult:
        """Of `tiles`, which stand for the counting ones. For `brief`, see `summarise`."""
        result = self._result(tiles, brief)
        if self.basis is None:
            return result
        recount = self.recount(self.basis)
        return recount.labelled(result if brief or result.cores else recount.with_hot_spot(result))

    def _result(self, tiles: Sequence[TileResult], brief: bool) -> SlideResult:
        basis = self.basis
        rule = self._review.rule if basis and basis.assay and not basis.is_nuclear else None
        if self.score_map:
            empty = self._merged_empty if brief else self.slivers
            counted = Coverage([*tiles, *empty], self.coverage.pending)
            return self.score_map.result(
                self._name, self.regions, rule, counted, brief, self.lottery
            )
        if not (basis and self.counting):
            return SlideResult(self._name, reason=Code.NOTHING_SCORED())
        if not any(tile.tissue for tile in tiles):
            reason = next((tile.reason for tile in tiles[-1:]), None)
            return SlideResult(self._name, reason=reason or Code.NO_TISSUE())
        result = summarise(self._name, tiles, basis.model, rule, False, False, basis.method)
        return replace(result, warnings=(_SINGLE_TILES, *result.warnings))
