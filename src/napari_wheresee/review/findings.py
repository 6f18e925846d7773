"""What a review comes to: each tile's standing, and the slide's score before and after."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

from napari_wheresee.geometry import Box
from napari_wheresee.models.config import ModelConfig
from napari_wheresee.review.decisions import Decision, Kind, Subject
from napari_wheresee.review.entry import Entry
from napari_wheresee.review.exclusions import cut_out, regions_for
from napari_wheresee.review.matching import Fate, Matched, matched
from napari_wheresee.review.record import Review
from napari_wheresee.review.tiles import Tiles
from napari_wheresee.scoring.reasons import Code
from napari_wheresee.scoring.results import SlideResult, TileResult


class Findings:
    """`earlier` lends what it has worked out, where that still holds."""

    def __init__(self, review: Review, name: str, earlier: "Findings | None" = None) -> None:
        regions = regions_for(review, review.score_map)
        lent = earlier and earlier.tiles.holds_for(review, regions)
        self.tiles: Tiles = earlier.tiles if earlier and lent else Tiles(review, regions, name)
        self.review, self.name = replace(review, numbered=self.tiles.numbered), name
        self.bounds, self.basis, self.regions = review.bounds, self.tiles.basis, regions
        self.coverage = self.tiles.coverage

    @property
    def model(self) -> ModelConfig | None:
        return self.basis.model if self.basis else None

    @cached_property
    def _matched(self) -> Matched:
        review = self.review
        return matched(review.decisions, cut_out(review, review.score_map), self.tiles)

    @cached_property
    def decided(self) -> dict[Box, Entry]:
        """The tiles that any decision applies to."""
        plain = self.tiles.by_box
        return {b: replace(plain[b], decisions=made) for b, made in self._matched.by_tile.items()}

    @cached_property
    def entries(self) -> list[Entry]:
        """In the order of their numbers, which may have gaps."""
        return [*(self.tiles.by_box | self.decided).values()]

    @cached_property
    def fates(self) -> list[tuple[Decision, Fate]]:
        return list(zip(self.review.decisions, self._matched.fates, strict=True))

    @cached_property
    def displaced(self) -> list[tuple[Decision, Fate]]:
        """The decisions that do not simply count on the tile that they were made on."""
        return [(decision, fate) for decision, fate in self.fates if fate is not Fate.APPLIES]

    @property
    def lapsed(self) -> int:
        """How many decisions would bear on the slide's score, but do not count."""
        return sum(fate.is_lapsed for fate in self._fates_of_scores)

    @property
    def _fates_of_scores(self) -> list[Fate]:
        return [fate for each, fate in self.displaced if each.kind is not Kind.CAPTION]

    def entry_of(self, box: Box) -> Entry | None:
        return self.decided.get(box) or self.tiles.by_box.get(box)

    def entry_at(self, x: float, y: float) -> Entry | None:
        """A single tile lies on top of the grid, and a later one on top of an earlier."""
        under = [
            entry
            for box, entry in self.tiles.by_box.items()
            if box.holds(x, y) and entry.machine.portion.holds(x, y)
        ]
        top = max(under, key=lambda entry: (not entry.on_grid, entry.number), default=None)
        return top and self.entry_of(top.box)

    def next_doubtful(self, after: Entry | None) -> Entry | None:
        """Among undecided tiles, in falling order of doubt, and then again from the top."""

        def rank(entry: Entry) -> tuple[float, int]:
            return -entry.doubt, entry.number

        waiting = [entry for entry in self.entries if not entry.decision and entry is not after]
        later = [entry for entry in waiting if rank(entry) > rank(after)] if after else []
        return min(later or waiting, key=rank, default=None)

    @property
    def machine(self) -> SlideResult:
        """From the machine's own tiles."""
        return self.tiles.machine

    @cached_property
    def reviewed(self) -> SlideResult:
        """With guided results, overrides and exclusions."""
        result = self._result([], self._counting, False) if self.is_reviewed else self.machine
        if not (warnings := self._warnings()):
            return result
        return replace(result, warnings=(*warnings, *result.warnings))

    @cached_property
    def brief(self) -> SlideResult:
        """Has the score of `reviewed` and the kind of its reason, and is much quicker."""
        decided = {box: entry for box, entry in self.decided.items() if box in self.tiles.counting}
        return self._result(self.tiles.merged_without(decided), decided.values(), True)

    @property
    def is_reviewed(self) -> bool:
        return any(
            entry.state and box in self.tiles.counting for box, entry in self.decided.items()
        )

    @property
    def final(self) -> str | None:
        """What was signed, or else what would be."""
        review, basis = self.review, self.basis
        if signed := review.signed:
            return signed.score
        chosen = review.final
        fits = basis and chosen and chosen.score in (None, *basis.model.classes)
        if basis and chosen and fits and chosen.subject == Subject.of(basis):
            return chosen.score
        return self.reviewed.score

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
        counting = self.tiles.counting
        return [*(counting | {b: e for b, e in self.decided.items() if b in counting}).values()]

    def _result(self, plain: list[TileResult], others: Iterable[Entry], brief: bool) -> SlideResult:
        kept = plain + [entry.counted for entry in others if not entry.is_excluded]
        result = self.tiles.result(kept, brief)
        if self.tiles.counting and not (kept or self.coverage.pending):
            return replace(result, reason=Code.ALL_EXCLUDED())
        return result

    def _warnings(self) -> list[str]:
        found, lapsed, carried = [], self.lapsed, self._fates_of_scores.count(Fate.CARRIED_OVER)
        if lapsed:
            which = "1 decision does" if lapsed == 1 else f"{lapsed} decisions do"
            found.append(f"{which} not count in this score.")
        if carried:
            which = "1 decision was" if carried == 1 else f"{carried} decisions were"
            found.append(f"{which} carried over from another tile; check the result.")
        return found
