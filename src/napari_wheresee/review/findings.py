"""What a review comes to: each tile's standing, and the slide's score before and after."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

from napari_wheresee.assays import Assay
from napari_wheresee.drawing.mosaic import Mosaic
from napari_wheresee.geometry.boxes import TileId
from napari_wheresee.geometry.regions import Region, RegionClass
from napari_wheresee.microarray.cores import Core
from napari_wheresee.models.config import ModelConfig
from napari_wheresee.review.conclusion import Conclusion, as_signed, percent_for
from napari_wheresee.review.controls import ControlPiece, ScoredControl, density_of, with_controls
from napari_wheresee.review.decisions import Decision, Kind, Subject
from napari_wheresee.review.entry import Entry
from napari_wheresee.review.exclusions import cut_out, regions_for
from napari_wheresee.review.matching import Fate, Matched, match_decisions
from napari_wheresee.review.record import CoreSignOff, Review
from napari_wheresee.review.tiles import Tiles
from napari_wheresee.scoring.decision.groups import Scope
from napari_wheresee.scoring.decision.summary import summarise
from napari_wheresee.scoring.results.cautions import Caution, CodedWarning
from napari_wheresee.scoring.results.decided import (
    CoreResult,
    SlideResult,
    TileResult,
    with_warnings,
)
from napari_wheresee.scoring.results.reasons import Code
from napari_wheresee.scoring.results.tile_maps import unpack_maps


class Findings:
    """A review's tiles and scores. Work done for `earlier` is reused where it still holds."""

    def __init__(self, review: Review, name: str, earlier: "Findings | None" = None) -> None:
        regions = regions_for(review, review.score_map)
        before = earlier.tiles if earlier else None
        holds = before and before.holds_for(review, regions)
        self.tiles: Tiles = before if before and holds else Tiles(review, regions, name, before)
        self.review, self.name = replace(review, numbered=self.tiles.numbered), name
        self.bounds, self.basis, self.regions = review.bounds, self.tiles.basis, regions
        self.coverage = self.tiles.coverage
        self._of_regions: dict[Region, SlideResult | None] = {}
        self._with_hot_spots: dict[str, CoreResult] = {}

    @property
    def model(self) -> ModelConfig | None:
        return self.basis.model if self.basis else None

    @property
    def assay(self) -> Assay | None:
        return self.basis.assay if self.basis else None

    @cached_property
    def _matched(self) -> Matched:
        review = self.review
        return match_decisions(review.decisions, cut_out(review, review.score_map), self.tiles)

    @cached_property
    def decided(self) -> dict[TileId, Entry]:
        """The tiles that any decision applies to."""
        plain = self.tiles.by_id
        return {b: replace(plain[b], decisions=made) for b, made in self._matched.by_tile.items()}

    @cached_property
    def entries(self) -> list[Entry]:
        """All tiles, in the order of their numbers, which may have gaps."""
        return [*(self.tiles.by_id | self.decided).values()]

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

    def entry_of(self, tile: TileId) -> Entry | None:
        return self.decided.get(tile) or self.tiles.by_id.get(tile)

    def entry_at(self, x: float, y: float) -> Entry | None:
        """Return the top tile at a point. Single tiles cover the grid, and later ones earlier."""
        under = [
            entry
            for entry in self.tiles.by_id.values()
            if entry.box.holds(x, y) and entry.machine.piece.holds(x, y)
        ]
        top = max(under, key=lambda entry: (not entry.on_grid, entry.number), default=None)
        return top and self.entry_of(top.id)

    @cached_property
    def machine(self) -> SlideResult:
        """The result of the machine's own tiles and cells, within regions and without controls."""
        return self._apply_signatures(self.tiles.uncorrected.undecided, False)

    @cached_property
    def reviewed(self) -> SlideResult:
        """The result with corrected cells, guided results, overrides and exclusions."""
        is_plain = not (self._has_decisions or self.review.control_pieces)
        result = self.tiles.undecided if is_plain else self._result([], self._counting, False)
        result = self._with_controls(self._apply_signatures(result, True))
        if self._has_decisions:
            # A person's score enters as certain, which would pass for the machine's confidence.
            result = replace(result, confidence=None)
        if self.review.signed:
            settled = tuple(
                each for each in result.warnings if each.code is not Caution.PROVISIONAL
            )
            result = replace(result, provisional=False, warnings=settled)
        return with_warnings(result, *self._warnings())

    def _with_controls(self, result: SlideResult) -> SlideResult:
        is_followed = any(piece.band for piece in self.review.control_pieces)
        if is_followed and self.basis:
            return with_controls(result, self.controls, self.basis)
        return result

    def _apply_signatures(self, result: SlideResult, is_reviewed: bool) -> SlideResult:
        review, basis = self.review, self.basis
        if basis and review.array and review.core_sign_offs and result.cores:
            signatures = map(self.signed_core, review.array.cores)
            cores = (
                as_signed(core, signed, basis, is_reviewed) if signed else core
                for core, signed in zip(result.cores, signatures, strict=True)
            )
            return replace(result, cores=tuple(cores))
        signed = review.signed
        return as_signed(result, signed, basis, is_reviewed) if signed and basis else result

    @cached_property
    def brief(self) -> SlideResult:
        """A much quicker result, with the score of `reviewed` and the kind of its reason."""
        review = self.review
        if review.array or review.signed or (self.coverage.pending and self.tiles.sampler):
            # Merged tiles would lose their cores, their signed score or their chances.
            return self.reviewed
        decided = {e.id: e for e in self.decided.values() if e.id in self.tiles.counting}
        return self._with_controls(
            self._result(self.tiles.merged_without(decided), decided.values(), True)
        )

    @property
    def is_unfinished(self) -> bool:
        """Whether tiles remain to be scored. A sample that settles the category is finished."""
        return bool(self.coverage.pending) and self.brief.lacks_score_for(Code.UNFINISHED)

    @property
    def is_reviewed(self) -> bool:
        return self._has_decisions or self.tiles.uncorrected is not self.tiles

    @property
    def _has_decisions(self) -> bool:
        return any(
            entry.state and entry.id in self.tiles.counting for entry in self.decided.values()
        )

    @property
    def conclusion(self) -> Conclusion:
        """What was signed, or else what would be."""
        review, basis = self.review, self.basis
        assay, chosen = self.assay, review.final
        if signed := review.signed:
            return Conclusion.signed_as(signed, assay)
        fits = basis and chosen and chosen.score in (None, *basis.scores)
        is_chosen = basis and chosen and fits and chosen.subject == Subject.of(basis)
        source = chosen if chosen and is_chosen else self.brief
        return Conclusion.given(source.score, source.ultralow, review.controls, assay)

    @property
    def stained_percent(self) -> float | None:
        """The reader's own percentage, or else the count's if that bears out the conclusion."""
        if signed := self.review.signed:
            own = signed.stained_percent
            return None if self.final is None else self.review.percent if own is None else own
        return percent_for(self.conclusion, self.review.percent, self.brief)

    def signatures_of(self, core: Core) -> list[CoreSignOff]:
        """Return a core's signatures, oldest first. Only the last can still stand."""
        return self._signatures.get(core.number, [])

    @cached_property
    def _signatures(self) -> dict[int, list[CoreSignOff]]:
        array, subject = self.review.array, self.basis and Subject.of(self.basis)
        found: dict[int, list[CoreSignOff]] = {}
        for each in self.review.core_sign_offs:
            if array and each.subject == subject and (core := array.core_at(*each.point)):
                found.setdefault(core.number, []).append(each)
        return found

    def signed_core(self, core: Core) -> CoreSignOff | None:
        return next((each for each in self.signatures_of(core)[-1:] if not each.reopened_at), None)

    @property
    def signed_core_count(self) -> int:
        array = self.review.array
        return sum(bool(self.signed_core(core)) for core in array.present) if array else 0

    def core_of(self, tile: TileResult) -> Core | None:
        """Return the core that a tile of the map belongs to."""
        return self._cores.get(tile.piece.number)

    @cached_property
    def _cores(self) -> dict[int, Core]:
        return {core.number: core for core in self.review.array.cores} if self.review.array else {}

    def result_of(self, core: Core) -> CoreResult:
        return self._core_results[core.name]

    @cached_property
    def _core_results(self) -> dict[str, CoreResult]:
        return {each.name: each for each in self.reviewed.cores}

    def with_hot_spot(self, core: Core) -> CoreResult:
        """Return a core's result with its hot spot. For all cores that would take seconds."""
        assert self.basis is not None
        if core.name not in self._with_hot_spots:
            recount = self.tiles.recount(self.basis)
            self._with_hot_spots[core.name] = recount.with_hot_spot(self.result_of(core))
        return self._with_hot_spots[core.name]

    @property
    def final(self) -> str | None:
        return self.conclusion.score

    @cached_property
    def controls(self) -> list[ScoredControl]:
        """The controls, each scored by itself."""
        return [
            ScoredControl(number, piece, result, density_of(result.tiles, self.assay))
            for number, piece in enumerate(self.control_pieces, 1)
            for result in [self._score_control(piece)]
        ]

    @property
    def control_pieces(self) -> list[ControlPiece]:
        """Return the marked pieces, and the regions of that class once they are scored."""
        stored = self.review.control_pieces
        drawn = {each.outline[0]: each for each in stored if each.is_drawn}
        return [each for each in stored if not each.is_drawn] + [
            drawn.get(region) or ControlPiece.drawn(region, self.basis.scores)
            for region in self.review.regions
            if region.kind is RegionClass.CONTROL and self.basis and self.result_in(region)
        ]

    @property
    def has_unscored_regions(self) -> bool:
        return any(each.pending for each in self.tiles.of_regions.values())

    def result_in(self, region: Region) -> SlideResult | None:
        """Return a region's own result, or None until all of it has been scored."""
        if region not in self._of_regions:
            coverage, result = self.tiles.of_regions.get(region), None
            if self.basis and coverage and not coverage.pending:
                done = coverage.done
                tiles = map(self._apply_decisions, done) if region.include else done
                scope = Scope(self.basis, self.name, has_region=True, on_grid=False, brief=True)
                result = summarise([*filter(None, tiles)], scope)
            self._of_regions[region] = result
        return self._of_regions[region]

    def _apply_decisions(self, tile: TileResult) -> TileResult | None:
        if (entry := self.entry_of(tile.id)) is None or not entry.on_grid:
            return tile
        if entry.is_left_out:
            return None
        return entry.counted if entry.machine.cut == tile.cut else tile

    def _score_control(self, piece: ControlPiece) -> SlideResult:
        score_map = self.review.score_map
        if score_map is None:
            return SlideResult(self.name, reason=Code.NOTHING_SCORED())
        if piece.is_drawn and (drawn := self.result_in(piece.outline[0])):
            return drawn
        own = [e for e in self._counting if e.in_control and piece.holds(e.machine)]
        tiles, basis = [entry.counted for entry in own if not entry.is_excluded], score_map.basis
        if not own:
            # Regions that were drawn later leave it out, and the map still has its tiles.
            whole = filter(piece.holds, score_map.coverage(()).done)
            tiles = [*map(self.tiles.recount(basis).tile, whole)]
        return summarise(tiles, Scope(basis, self.name, has_region=True, on_grid=False))

    @cached_property
    def of_patient(self) -> list[Entry]:
        """The tiles that the slide's score rests on."""
        return [entry for entry in self._counting if not entry.is_left_out]

    @cached_property
    def tumour(self) -> Mosaic | None:
        """Where the patient's tumour cells are."""
        tiles = [e.machine for e in self.of_patient if e.machine.tumour_map and e.shown.is_counted]
        if not tiles:
            return None
        mosaic = Mosaic.over([tile.box for tile in tiles])
        mosaic.paint(tiles, maps := unpack_maps([tile.tumour_map for tile in tiles]), maps)
        return mosaic

    def work_out(self) -> None:
        """Cache all that is slow and that the dock shows, so that another thread can do it."""
        _ = self.entries, self.reviewed, self.brief, self.machine, self.tumour, self.controls
        _ = [*map(self.result_in, self.tiles.of_regions)]

    @cached_property
    def deciding(self) -> list[Entry]:
        """The tiles that best show why the slide got its score: its own, then stronger ones."""
        if self.review.array:
            return []
        score, classes = self.reviewed.score, self.basis.scores if self.basis else ()
        shown = [e for e in self.of_patient if e.score and (e.shown.glimpses or e.shown.cells)]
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

    def _result(
        self, plain: list[TileResult], others: Collection[Entry], brief: bool
    ) -> SlideResult:
        kept = plain + [entry.counted for entry in others if not entry.is_left_out]
        result = self.tiles.result(kept, brief)
        if result.cores:
            gone = {e.machine.piece.number for e in others if e.is_left_out}
            gone -= {tile.piece.number for tile in kept}
            return _with_left_out(result, self.review, gone)
        if self.tiles.counting and not (kept or self.coverage.pending):
            return replace(result, reason=Code.ALL_EXCLUDED())
        return result

    def _warnings(self) -> list[CodedWarning]:
        found, lapsed, carried = [], self.lapsed, self._fates_of_scores.count(Fate.CARRIED_OVER)
        if lapsed:
            which = "1 decision does" if lapsed == 1 else f"{lapsed} decisions do"
            found.append(Caution.LAPSED_DECISIONS(which))
        if carried:
            which = "1 decision was" if carried == 1 else f"{carried} decisions were"
            found.append(Caution.CARRIED_DECISIONS(which))
        return [*found, *map(Caution.CORRECTIONS, self.unapplied_corrections)]

    @cached_property
    def unapplied_corrections(self) -> list[str]:
        found, corrections, basis = [], self.review.corrections, self.basis
        if not (corrections and basis):
            return []
        if lacking := sum(
            bool(e.machine.cells and not e.machine.tumour_map) for e in self.of_patient
        ):
            found.append(
                f"Corrections do not reach tiles whose cells are not stored ({lacking}); "
                "score the slide again."
            )
        recount = self.tiles.recount(basis)
        if not basis.method.finder or corrections.for_assay(basis.assay) != corrections:
            found.append("The corrections of cells were made for another count, and do not apply.")
        elif corrections.classifier and not recount.classifier:
            found.append("The classifier was taught with another cell finder, and does not apply.")
        return found


def _with_left_out(result: SlideResult, review: Review, numbers: set[int]) -> SlideResult:
    """Return the result with a reason for cores whose tiles are all excluded or controls."""
    names = {c.name for c in (review.array.cores if review.array else ()) if c.number in numbers}
    cores = (replace(c, reason=Code.ALL_EXCLUDED()) if c.name in names else c for c in result.cores)
    return replace(result, cores=tuple(cores))
