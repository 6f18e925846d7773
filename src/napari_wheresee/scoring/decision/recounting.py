"""A tile's result with corrections, worked out from its stored cells."""

from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from napari_wheresee.cells.groups import Mask, Neighbours
from napari_wheresee.cells.table import Cells, no_cells, places_of
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.scoring.decision.calibrated import why_unlike
from napari_wheresee.scoring.decision.cell_edits import CellEdit, Edited, with_edits
from napari_wheresee.scoring.decision.corrections import Corrections, Stroke
from napari_wheresee.scoring.decision.evidence import Correction
from napari_wheresee.scoring.decision.hot_spot import hot_spot_of
from napari_wheresee.scoring.decision.tallying import fewest_in_cluster, in_area, tally_cells
from napari_wheresee.scoring.decision.tiles import decide_corrected
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.scoring.results.cautions import Caution, CodedWarning
from napari_wheresee.scoring.results.count import Count
from napari_wheresee.scoring.results.decided import SlideResult, TileResult, with_warnings
from napari_wheresee.scoring.results.tile_maps import tumour_map_of
from napari_wheresee.scoring.results.wording import explain_count

Result = TypeVar("Result", bound=SlideResult)
# For the present corrections, a preview and an undo.
_KEPT_RECOUNTS = 3
# A caption's "some" and "most" may no longer hold once a share has moved by this much.
_MOVED_SHARE = 0.15


class Recount:
    """Applies corrections to tiles that were scored on `basis`, in an image of these `bounds`."""

    def __init__(
        self, corrections: Corrections, basis: Basis, bounds: Box, antibody: str = ""
    ) -> None:
        self._corrections, self._basis, self._bounds = corrections, basis, bounds
        own, classifier = basis.assay, corrections.classifier
        fitting = corrections.for_assay(own)
        profile, self._edits = fitting.profile, fitting.cells
        self.warnings: list[CodedWarning] = []
        calibration = profile.calibration if profile else None
        if profile and calibration and (unlike := why_unlike(calibration, basis, antibody)):
            self.warnings.append(Caution.UNLIKE_PROFILE(profile.title, unlike))
        self.profile = None if self.warnings else profile
        self.assay = own and own.with_profile(self.profile)
        fits = classifier and classifier.finder == basis.method.finder
        self.classifier = classifier if fits else None
        self._size = basis.pixel_size or (1.0, 1.0)
        self._cluster = fewest_in_cluster(bounds, max(self._size), own) if own else 0

    def cells(self, tile: TileResult) -> Cells | None:
        """Return the tile's corrected cells, or None if they were not counted or are not stored."""
        if not self._reaches(tile):
            return tile.cell_table
        return self._correct_cells(self._edit_cells(tile), self._corrections.strokes_on(tile.box))

    def touches(self, tile: TileResult) -> NDArray[np.object_]:
        """Return what a person did to each of `cells`: added, classed, brushed or nothing."""
        cells, edits = self._edit_cells(tile) if tile.tumour_map else Edited(no_cells(), {})
        found = np.full(len(cells), "", object)
        for stroke in self._corrections.strokes_on(tile.box):
            found[in_area(cells, stroke.shape)] = "brushed"
        for place, edit in edits.items():
            found[place] = "added" if edit.measured else "classed"
        return found

    def _edits_on(self, tile: TileResult) -> tuple[CellEdit, ...]:
        box, piece = tile.box, tile.piece
        return tuple(e for e in self._edits if box.holds(e.x, e.y) and piece.holds(e.x, e.y))

    def _edit_cells(self, tile: TileResult) -> Edited:
        return with_edits(tile.cell_table, self._edits_on(tile), self._size)

    def tile(self, tile: TileResult) -> TileResult:
        """Return the corrected tile. Its `cell_table` stays as found, so no cell is held twice."""
        if not (self._corrections and self._reaches(tile)):
            return tile
        strokes = self._corrections.strokes_on(tile.box)
        key = self._corrections.everywhere, bool(self.profile), strokes, self._edits_on(tile)
        found: TileResult | None = tile.worked_out.get(key)
        if found is None:
            found = tile.worked_out[key] = self._recount(tile, strokes)
            for old in [*tile.worked_out][:-_KEPT_RECOUNTS]:
                tile.worked_out.pop(old, None)
        return found

    def whole_tile(self, tile: TileResult) -> TileResult:
        """Return the corrected tile, with its corrected cells as its `cell_table`."""
        return replace(self.tile(tile), cell_table=self.cells(tile))

    def labelled(self, result: SlideResult) -> SlideResult:
        """Return the result with the cut-offs that were used, or why a profile's were not."""
        if self.warnings:
            cores = tuple(with_warnings(each, *self.warnings) for each in result.cores)
            return with_warnings(replace(result, cores=cores), *self.warnings)
        if not (self.profile and self.assay and result.method and result.method.finder):
            return result
        method = replace(result.method, settings=self.assay.cut_offs.model_dump())
        used: dict[str, Any] = {"method": method, "profile": self.profile.name or None}
        return replace(result, cores=tuple(replace(each, **used) for each in result.cores), **used)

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

    def _reaches(self, tile: TileResult) -> bool:
        anywhere = self.profile or self.classifier or self._edits_on(tile)
        return bool(tile.tumour_map and (anywhere or self._corrections.strokes_on(tile.box)))

    def _correct_cells(self, edited: Edited, strokes: tuple[Stroke, ...]) -> Cells:
        assert self.assay is not None and self._basis.assay is not None
        found, cells = edited.cells, edited.cells.copy()
        if self.profile:
            # A cell keeps the class that it was stored with, unless the cut-offs move it.
            moved, usual = (each.cell_grades(cells) for each in (self.assay, self._basis.assay))
            cells["grade"] = np.where(moved == usual, cells["grade"], moved)
            cells["tumour"] |= self._find_newly_missed(found, cells)
        if self.classifier:
            cells["tumour"] = self.classifier.tumour(cells, self._size)
        for stroke in strokes:
            cells["tumour"][in_area(cells, stroke.shape)] = stroke.tumour
        for place, edit in edited.edits.items():
            for name, said in (("tumour", edit.tumour), ("grade", edit.grade)):
                if said is not None:
                    cells[name][place] = said
        return cells

    def _find_newly_missed(self, found: Cells, cells: Cells) -> Mask:
        """Return the cells not taken for tumour that lower cut-offs have made a stained cluster."""
        assert self.assay is not None
        was, strong = map(self.assay.strong_cells, (found, cells))
        missed = np.zeros(len(cells), bool)
        if (strong & ~was & ~found["tumour"]).any():
            members, tumour = strong[strong], found["tumour"][strong]
            neighbours = self._neighbours(cells, strong)
            missed[strong] = neighbours.missed_clusters(members, tumour, self._cluster)
        return missed

    def _recount(self, tile: TileResult, strokes: tuple[Stroke, ...]) -> TileResult:
        assay, stored, old, edited = self.assay, tile.cell_table, tile.cells, self._edit_cells(tile)
        assert assay is not None and old is not None
        found, cells = edited.cells, self._correct_cells(edited, strokes)
        calibration = self.profile.calibration if self.profile else None
        names = ("x", "tumour", "grade")
        if not calibration and all(np.array_equal(cells[name], stored[name]) for name in names):
            # A copy, or it would hold itself and never be freed.
            return replace(tile)
        touched = np.zeros(len(cells), bool)
        for stroke in strokes:
            touched |= in_area(cells, stroke.shape)
        is_brushed = bool(touched.any())
        touched[[*edited.edits]] = True
        strays = self._count_strays(found, cells, touched)
        settled = touched | (cells["tumour"] != found["tumour"]) | bool(self.classifier)
        cells["chance"][settled] = cells["tumour"][settled]
        box, clustered = tile.box.clipped(self._bounds), self._find_clusters(stored, cells, old)
        count = tally_cells(cells, box, assay, clustered, strays, old.unsure and not is_brushed)
        corrected = replace(tile, tumour_map=tumour_map_of(cells, tile.box, assay))
        # A classifier can be wrong, so the agent may still object to what it alone leaves out.
        is_followed = self.profile or is_brushed
        change = Correction(old, is_brushed, calibration) if is_followed else None
        return with_count(corrected, count, self._basis, change)

    def _find_clusters(self, found: Cells, cells: Cells, old: Count) -> list[bool]:
        """Return which classes have a cluster. `old` saw past the tile, so stands where it can."""
        answers: list[bool] = []
        for grade in reversed(range(len(old.clustered))):
            was, now = (each["tumour"] & (each["grade"] >= grade) for each in (found, cells))
            # By place, as one number each, since edits add and remove cells.
            before, after = places_of(found)[was] @ (1, 1j), places_of(cells)[now] @ (1, 1j)
            kept = np.isin(before, after) if old.clustered[grade] else np.isin(after, before)
            stands = kept.all()
            if any(answers) or stands:
                answers.append(any(answers) or old.clustered[grade])
            else:
                answers.append(bool(self._in_cluster(cells, now).any()))
        return answers[::-1]

    def _count_strays(self, found: Cells, cells: Cells, brushed: Mask) -> int:
        """Count the strong cells outside the tumour: scattered, or left out by the classifier."""
        assert self.assay is not None
        strong = self.assay.strong_cells(cells)
        left_out = strong & ~cells["tumour"] & ~brushed
        if not left_out.any():
            return 0
        return int((left_out & (found["tumour"] | ~self._in_cluster(cells, strong))).sum())

    def _in_cluster(self, cells: Cells, members: Mask) -> Mask:
        inside = np.zeros(len(cells), bool)
        if members.sum() >= self._cluster:
            sizes = self._neighbours(cells, members).in_group(members[members])
            inside[members] = sizes >= self._cluster
        return inside

    def _neighbours(self, cells: Cells, members: Mask) -> Neighbours:
        return Neighbours(places_of(cells)[members] * self._size)


def with_count(
    tile: TileResult, count: Count, basis: Basis, correction: Correction | None
) -> TileResult:
    """Return the result of a counted tile that now has another count."""
    before, assay = tile.cells, basis.assay
    assert before is not None and assay is not None
    count = replace(count, counted=before.counted, nuclear_width=before.nuclear_width)
    result = decide_corrected(replace(tile, cells=count), basis, correction)
    moved = np.abs(count.at_least - before.at_least).max() > _MOVED_SHARE
    if count.tumour and result.plausible and (moved or result.score != tile.score):
        return replace(
            result, caption=explain_count(count, assay), caption_source="measurements", phrases=()
        )
    return result
