"""What a review comes to: each tile's standing, and the slide's score before and after."""

from dataclasses import dataclass, replace
from functools import cached_property

import shapely

from napari_wheresee.geometry import Box
from napari_wheresee.models.config import ModelConfig
from napari_wheresee.regions import Area, all_tumour_in, area_of
from napari_wheresee.review.record import Decision, Note, Review
from napari_wheresee.scoring import refusals
from napari_wheresee.scoring.grid import Task, tasks_in
from napari_wheresee.scoring.joining import grade_of
from napari_wheresee.scoring.reasons import Code
from napari_wheresee.scoring.results import Rule, SlideResult, TileResult
from napari_wheresee.scoring.score_map import Basis, Coverage
from napari_wheresee.scoring.summary import summarise

_SINGLE_TILES = "From tiles placed one by one, which may overlap; not from the whole tissue."


@dataclass(frozen=True, slots=True)
class Entry:
    """A tile: the machine's own result, and what a person made of it."""

    number: int
    machine: TileResult
    basis: Basis
    on_grid: bool
    note: Note | None = None

    @property
    def box(self) -> Box:
        return self.machine.box

    @property
    def guided(self) -> TileResult | None:
        """Only while it rests on the same model and the same part of the tile."""
        spot = self.note and self.note.guided
        holds = spot and (spot.basis, spot.tile.cut) == (self.basis, self.machine.cut)
        return spot.tile if spot and holds else None

    @property
    def shown(self) -> TileResult:
        return self.guided or self.machine

    @property
    def decision(self) -> Decision | None:
        """One made for another marker waits until its model is used again."""
        made = self.note and self.note.decision
        return made if made and made.score in (None, *self.basis.model.classes) else None

    @property
    def score(self) -> str | None:
        return self.decision.score if self.decision else self.shown.score

    @property
    def edited_caption(self) -> str | None:
        return self.note.caption if self.note else None

    @property
    def caption(self) -> str | None:
        return self.edited_caption or self.shown.caption

    @property
    def state(self) -> str:
        """Against the agent's present score, which may have changed since the decision."""
        if (decision := self.decision) is None:
            return "guided" if self.guided else ""
        if decision.score is None:
            return "excluded"
        return "accepted" if decision.score == self.machine.score else "overridden"

    @property
    def doubt(self) -> float:
        """1 for no score; else the smaller its score's lead with the agent, the higher."""
        tile = self.shown
        if tile.lacks_score_for(Code.NO_TUMOUR):
            return float(bool(tile.warnings))
        if not (tile.probabilities and tile.confidence is not None):
            return 1
        rival = max(chance for name, chance in tile.probabilities.items() if name != tile.score)
        return (1 - tile.confidence + rival) / 2

    @property
    def counted(self) -> TileResult:
        """As it enters the slide's score. A person's score is taken as certain."""
        tile, score = self.shown, self.score
        if not (self.decision and score):
            return tile
        chances = {name: float(name == score) for name in self.basis.model.classes}
        caption = self.caption if score == tile.score else self.edited_caption
        tile = replace(tile, score=score, reason=None, probabilities=chances, caption=caption)
        if not (tile.cells and (assay := self.basis.assay)):
            return tile
        grade, own = assay.classes.index(score), grade_of(tile.cells, assay)
        count = tile.cells if grade == own else tile.cells.overruled(grade, own)
        return replace(tile, cells=replace(count, counted=1.0), agent_score=score)


class Findings:
    """`earlier` lends what it has worked out, where that still holds."""

    def __init__(self, review: Review, name: str, earlier: "Findings | None" = None) -> None:
        self.review, self.name = review, name
        self.bounds = Box(0, 0, review.slide.width, review.slide.height)
        same = ("score_map", "spots", "regions", "whole_slide", "rule")
        if earlier and all(getattr(review, k) is getattr(earlier.review, k) for k in same):
            lent = {"area", "coverage", "_without_notes", "machine"} & vars(earlier).keys()
            vars(self).update({name: vars(earlier)[name] for name in lent})

    @cached_property
    def area(self) -> Area:
        return area_of(self.review.regions_in_force, self.bounds)

    @cached_property
    def coverage(self) -> Coverage:
        tiles = self.review.score_map
        return tiles.coverage(self.review.regions_in_force) if tiles else Coverage([], [])

    @property
    def basis(self) -> Basis | None:
        source = self.review.score_map or next(reversed(self.review.spots), None)
        return source.basis if source else None

    @property
    def model(self) -> ModelConfig | None:
        return self.basis.model if self.basis else None

    @cached_property
    def entries(self) -> list[Entry]:
        """Single tiles first, in the order in which they were scored, and then the grid."""
        entries = list(self._without_notes.values())
        for note in self.review.notes:
            if entry := self._without_notes.get(note.box):
                entries[entry.number - 1] = replace(entry, note=note)
        return entries

    @cached_property
    def _without_notes(self) -> dict[Box, Entry]:
        found = {spot.tile.box: (spot.tile, spot.basis, False) for spot in self.review.spots}
        if score_map := self.review.score_map:
            # A single tile that lies exactly on the grid gives way to the grid's.
            listed = (
                tile for tile in self.coverage.done if not tile.lacks_score_for(*refusals.EMPTY)
            )
            found |= {tile.box: (tile, score_map.basis, True) for tile in listed}
        return {box: Entry(number, *each) for number, (box, each) in enumerate(found.items(), 1)}

    def entry_at(self, x: float, y: float) -> Entry | None:
        """A single tile lies on top of the grid, and a later one on top of an earlier."""
        under = [
            self.entries[entry.number - 1]
            for box, entry in self._without_notes.items()
            if box.holds(x, y) and entry.machine.portion.holds(x, y)
        ]
        return max(under, key=lambda entry: (not entry.on_grid, entry.number), default=None)

    def entry_of(self, box: Box) -> Entry | None:
        entry = self._without_notes.get(box)
        return self.entries[entry.number - 1] if entry else None

    def part_of(self, entry: Entry) -> Area | None:
        """What regions and other pieces of tissue left of a tile, if they still cut it so."""
        task = self.task_of(entry) if entry.machine.cut or entry.machine.portion.outline else None
        return task.part if task and task.cut == entry.machine.cut else None

    def is_cut_otherwise(self, entry: Entry) -> bool:
        """Than when it was scored. The grid follows the regions by itself."""
        if entry.on_grid or not entry.machine.glimpses:
            return False
        return (task := self.task_of(entry)) is None or task.cut != entry.machine.cut

    def area_for(self, tile: Box) -> Area:
        """A single tile may lie outside the regions to include, but not on excluded ones."""
        return self.area if shapely.intersects_xy(self.area, *tile.centre) else self._not_excluded

    def next_doubtful(self, after: Entry | None) -> Entry | None:
        """Among undecided tiles, in falling order of doubt, and then again from the top."""

        def rank(entry: Entry) -> tuple[float, int]:
            return -entry.doubt, entry.number

        waiting = [entry for entry in self.entries if not entry.decision and entry is not after]
        later = [entry for entry in waiting if rank(entry) > rank(after)] if after else []
        return min(later or waiting, key=rank, default=None)

    def task_of(self, entry: Entry) -> Task | None:
        area = self.area if entry.on_grid else self.area_for(entry.box)
        tasks = tasks_in([entry.box], area, self.bounds, [entry.machine.portion], self.all_tumour)
        return next(iter(tasks), None)

    @cached_property
    def all_tumour(self) -> Area | None:
        return all_tumour_in(self.review.regions)

    @cached_property
    def _not_excluded(self) -> Area:
        return area_of([each for each in self.review.regions if not each.include], self.bounds)

    @cached_property
    def machine(self) -> SlideResult:
        """From the machine's own tiles."""
        return self._result(self._counting, [entry.machine for entry in self._counting])

    @cached_property
    def reviewed(self) -> SlideResult:
        """With guided results, overrides and exclusions."""
        if not any(entry.state for entry in self._counting):
            return self.machine
        kept = [entry for entry in self._counting if entry.state != "excluded"]
        result = self._result(kept, [entry.counted for entry in kept])
        return (
            result if kept or self.coverage.pending else replace(result, reason=Code.ALL_EXCLUDED())
        )

    @cached_property
    def deciding(self) -> list[Entry]:
        """The tiles that best show why the slide got its score: its own, then stronger ones."""
        score, classes = self.reviewed.score, self.model.classes if self.model else ()
        shown = [e for e in self._counting if e.score and e.shown.glimpses]
        shown.sort(key=lambda entry: (entry.score != entry.shown.score, entry.doubt))
        stronger = classes[classes.index(score) + 1 :] if score else classes
        return [
            *[entry for entry in shown if entry.score == score][:3],
            *[e for name in stronger[::-1] for e in [e for e in shown if e.score == name][:1]][:2],
        ]

    @cached_property
    def _counting(self) -> list[Entry]:
        if self.review.score_map:
            return [entry for entry in self.entries if entry.on_grid]
        met = {
            task.tile for task in tasks_in([e.box for e in self.entries], self.area, self.bounds)
        }
        return [e for e in self.entries if e.basis == self.basis and e.box in met]

    @property
    def _rule(self) -> Rule | None:
        return self.review.rule if self.basis and self.basis.assay else None

    def _result(self, entries: list[Entry], tiles: list[TileResult]) -> SlideResult:
        if score_map := self.review.score_map:
            done, pending = self.coverage
            empty = [tile for tile in done if tile.lacks_score_for(*refusals.EMPTY)]
            counted = Coverage([*tiles, *empty], pending)
            return score_map.result(self.name, self.review.regions_in_force, self._rule, counted)
        if not ((basis := self.basis) and entries):
            return SlideResult(self.name, reason=Code.NOTHING_SCORED())
        if not any(tile.tissue for tile in tiles):
            return SlideResult(self.name, reason=tiles[-1].reason or Code.NO_TISSUE())
        result = summarise(self.name, tiles, basis.model, self._rule, False, False, basis.method)
        return replace(result, warnings=(_SINGLE_TILES, *result.warnings))
