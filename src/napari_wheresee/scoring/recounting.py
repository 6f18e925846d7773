"""A tile's result with corrections, worked out from its stored cells."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from napari_wheresee.assays import Assay
from napari_wheresee.assays.nuclear import Nuclear
from napari_wheresee.cells.groups import Mask, Neighbours
from napari_wheresee.cells.table import Cells, places_of
from napari_wheresee.geometry import Box
from napari_wheresee.regions import Region
from napari_wheresee.scoring.corrections import Corrections, Stroke
from napari_wheresee.scoring.count import Count
from napari_wheresee.scoring.flaws import warnings_of
from napari_wheresee.scoring.hot_spot import hot_spot_of
from napari_wheresee.scoring.joining import joined, with_nuclei
from napari_wheresee.scoring.publishing import Origin, published
from napari_wheresee.scoring.reasons import Code
from napari_wheresee.scoring.results import Rule, SlideResult, TileResult
from napari_wheresee.scoring.score_map import Basis, ScoreMap
from napari_wheresee.scoring.tallying import fewest_in_cluster, in_area, tallied
from napari_wheresee.scoring.tumour_map import tumour_map_of
from napari_wheresee.scoring.wording import why

Result = TypeVar("Result", bound=SlideResult)
# For the present corrections, a preview and an undo.
_KEPT_RECOUNTS = 3
# A caption's "some" and "most" may no longer hold once a share has moved by this much.
_MOVED_SHARE = 0.15
# With this share of its strong cells brushed out, a tile is no longer what the agent read.
_BRUSHED_OUT = 0.9


class Recount:
    """Of tiles that were scored on `basis`, in an image of these `bounds`."""

    def __init__(self, corrections: Corrections, basis: Basis, bounds: Box) -> None:
        self._corrections, self._basis, self._bounds = corrections, basis, bounds
        own, classifier = basis.assay, corrections.classifier
        self.assay = own and own.with_profile(corrections.profile)
        self.profile = corrections.profile if self.assay is not own else None
        fits = classifier and classifier.finder == basis.method.finder
        self.classifier = classifier if fits else None
        self._size = basis.pixel_size or (1.0, 1.0)
        self._cluster = fewest_in_cluster(bounds, max(self._size), own) if own else 0

    def cells(self, tile: TileResult) -> Cells | None:
        """None if they were not counted, or are not stored."""
        strokes = self._corrections.strokes_on(tile.box)
        return self._corrected(tile.cell_table, strokes) if self._reaches(tile) else tile.cell_table

    def tile(self, tile: TileResult) -> TileResult:
        """Its `cell_table` stays the machine's own, so that no cell is held twice."""
        if not (self._corrections and self._reaches(tile)):
            return tile
        strokes = self._corrections.strokes_on(tile.box)
        key = self._corrections.everywhere, strokes
        if (found := tile.recounts.get(key)) is None:
            found = tile.recounts[key] = self._recounted(tile, strokes)
            for old in [*tile.recounts][:-_KEPT_RECOUNTS]:
                tile.recounts.pop(old, None)
        return found

    def whole_tile(self, tile: TileResult) -> TileResult:
        """With its corrected cells."""
        return replace(self.tile(tile), cell_table=self.cells(tile))

    def map(self, score_map: ScoreMap) -> ScoreMap:
        return replace(score_map, tiles=tuple(map(self.tile, score_map.tiles)))

    def labelled(self, result: SlideResult) -> SlideResult:
        """With the cut-offs that were used."""
        if not (self.profile and self.assay and result.method and result.method.finder):
            return result
        method = replace(result.method, settings=self.assay.cut_offs.model_dump())
        return replace(result, method=method, profile=self.profile.name or None)

    def with_hot_spot(self, result: Result) -> Result:
        if not (self.assay and self.assay.has_hot_spot and (result.score or result.cores)):
            return result
        if result.sample:
            # It is as likely to lie in a tile that was not read.
            return result
        if result.cores:
            return replace(result, cores=tuple(map(self.with_hot_spot, result.cores)))
        return replace(
            result, hot_spot=hot_spot_of(result.tiles, self.cells, self.assay, self._size)
        )

    def result(
        self, score_map: ScoreMap, path: str, regions: Sequence[Region], rule: Rule | None
    ) -> SlideResult:
        """As a user's program gets it."""
        lottery = score_map.lottery(self.assay)
        result = self.map(score_map).result(path, regions, rule, lottery=lottery)
        result = self.with_hot_spot(self.labelled(result))
        origin = Origin(self._basis, self._bounds, score_map, self._corrections, regions, rule)
        return published(result, origin)

    def _reaches(self, tile: TileResult) -> bool:
        anywhere = self.profile or self.classifier
        return bool(tile.tumour_map and (anywhere or self._corrections.strokes_on(tile.box)))

    def _corrected(self, found: Cells, strokes: tuple[Stroke, ...]) -> Cells:
        assert self.assay is not None
        cells = found.copy()
        if self.profile:
            cells["grade"] = self.assay.cell_grades(cells)
            cells["tumour"] |= self._newly_missed(found, cells)
        if self.classifier:
            cells["tumour"] = self.classifier.tumour(cells, self._size)
        for stroke in strokes:
            cells["tumour"][in_area(cells, stroke.shape)] = stroke.tumour
        return cells

    def _newly_missed(self, found: Cells, cells: Cells) -> Mask:
        """Lower cut-offs can make a stained cluster of cells that were not taken for tumour."""
        assert self.assay is not None
        was, strong = map(self.assay.strong_cells, (found, cells))
        missed = np.zeros(len(cells), bool)
        if (strong & ~was & ~found["tumour"]).any():
            members, tumour = strong[strong], found["tumour"][strong]
            missed[strong] = self._near(cells, strong).missed_clusters(
                members, tumour, self._cluster
            )
        return missed

    def _recounted(self, tile: TileResult, strokes: tuple[Stroke, ...]) -> TileResult:
        assay, found, old = self.assay, tile.cell_table, tile.cells
        assert assay is not None and old is not None
        cells = self._corrected(found, strokes)
        if all(np.array_equal(cells[name], found[name]) for name in ("tumour", "grade")):
            # A copy, or it would hold itself and never be freed.
            return replace(tile)
        brushed = np.any([in_area(cells, stroke.shape) for stroke in strokes], axis=0)
        strays = self._strays(found, cells, np.broadcast_to(brushed, len(cells)))
        box, clustered = tile.box.clipped(self._bounds), self._clustered(found, cells, old)
        count = tallied(cells, box, assay, clustered, strays, old.unsure and not brushed.any())
        tumour_map = tumour_map_of(cells, tile.box, assay)
        strong = found["tumour"] & assay.strong_cells(found)
        is_brushed_out = (strong & brushed & ~cells["tumour"]).sum() > _BRUSHED_OUT * strong.sum()
        return rejoined(replace(tile, tumour_map=tumour_map), count, assay, is_brushed_out)

    def _clustered(self, found: Cells, cells: Cells, old: Count) -> list[bool]:
        """The first count also saw cells beyond the tile, so its answer stands where it can."""
        answers: list[bool] = []
        for grade in reversed(range(len(old.clustered))):
            was, now = (each["tumour"] & (each["grade"] >= grade) for each in (found, cells))
            stands = not (was & ~now if old.clustered[grade] else now & ~was).any()
            if any(answers) or stands:
                answers.append(any(answers) or old.clustered[grade])
            else:
                answers.append(bool(self._in_cluster(cells, now).any()))
        return answers[::-1]

    def _strays(self, found: Cells, cells: Cells, brushed: Mask) -> int:
        """Strong cells that only the classifier has left out are among them."""
        assert self.assay is not None
        strong = self.assay.strong_cells(cells)
        left_out = strong & ~cells["tumour"] & ~brushed
        if not left_out.any():
            return 0
        return int((left_out & (found["tumour"] | ~self._in_cluster(cells, strong))).sum())

    def _in_cluster(self, cells: Cells, members: Mask) -> Mask:
        inside = np.zeros(len(cells), bool)
        if members.sum() >= self._cluster:
            inside[members] = self._near(cells, members).in_group(members[members]) >= self._cluster
        return inside

    def _near(self, cells: Cells, members: Mask) -> Neighbours:
        return Neighbours(places_of(cells)[members] * self._size)


def rejoined(
    tile: TileResult, count: Count, assay: Assay, is_brushed_out: bool = False
) -> TileResult:
    """A counted tile with another count. The agent's reading stands, unless it was of strong cells
    that a person has brushed out."""
    before = tile.cells
    assert before is not None
    count = replace(count, counted=before.counted, coarse=before.coarse)
    if isinstance(assay, Nuclear) and count.counted:
        return with_nuclei(tile, count, assay)
    if tile.agent_score is None or assay.is_nuclear:
        return replace(tile, cells=count)
    agent = assay.classes.index(tile.agent_score)
    old, new = (joined(each, agent, assay) for each in (before, count))
    is_overridden = not new.score or new.score != new.count_score
    if is_brushed_out and old.score and is_overridden and agent >= assay.strong_grade:
        new = joined(count, None, assay)
        said = f"The agent read {tile.agent_score} here, before you brushed the stained cells out."
        new, tile = new._replace(warnings=(said, *new.warnings)), replace(tile, agent_score=None)
    flaws = [*warnings_of([(1, tile.flaws)])]
    kept = [each for each in tile.warnings if each not in (*old.warnings, *flaws)]
    result = replace(
        tile,
        score=new.score,
        reason=new.reason,
        count_score=new.count_score,
        ultralow=new.ultralow,
        cells=count,
        probabilities=dict(zip(assay.classes, tile.glimpses[-1].chances, strict=True)),
        warnings=(*new.warnings, *kept, *flaws * (new.score in assay.classes[:-1])),
    )
    if result.lacks_score_for(Code.NO_TUMOUR):
        return replace(result, probabilities=None, caption=None, caption_source=None, phrases=())
    moved = np.abs(count.at_least - before.at_least).max() > _MOVED_SHARE
    if count.tumour and (moved or new.score != tile.score):
        caption = why(count, assay)
        return replace(result, caption=caption, caption_source="measurements", phrases=())
    return result
