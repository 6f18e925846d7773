"""The single cells behind a review's figures."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from napari_wheresee.cells.classifier import Classifier, learn
from napari_wheresee.cells.table import Cells, no_cells
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.progress import Progress
from napari_wheresee.microarray.cores import Core
from napari_wheresee.review.deciding_cells import Deciding, deciding_cells, deciding_grade
from napari_wheresee.review.entry import Entry
from napari_wheresee.review.findings import Findings
from napari_wheresee.scoring.decision.corrections import Corrections
from napari_wheresee.scoring.decision.recounting import Recount
from napari_wheresee.scoring.decision.tallying import in_area
from napari_wheresee.scoring.results.decided import TileResult

NOT_STORED = "No cells are stored for this slide; score it to count them."
_SEARCHED_TILES, _SAMPLED_FOR_LEARNING = 24, 5000


class CountedTile(NamedTuple):
    # 0 for a sliver, which is not listed.
    number: int
    tile: TileResult
    cells: Cells
    # What a person did to each cell.
    touches: NDArray[np.object_]


def cells_of(entry: Entry, recount: Recount) -> Cells:
    """Return the tile's cells as they are counted. A tile that was refused has none."""
    cells = recount.cells(entry.machine) if entry.shown.is_counted else None
    return no_cells() if cells is None else cells


def patients_cells(findings: Findings) -> Iterator[tuple[int, Cells]]:
    return ((each.number, each.cells) for each in patients_tiles(findings))


def patients_tiles(findings: Findings) -> Iterator[CountedTile]:
    """Yield all cells in the slide's figures, tile by tile."""
    if findings.basis is None:
        return
    recount = findings.tiles.recount(findings.basis)

    def counted(number: int, tile: TileResult, cells: Cells) -> CountedTile:
        # A tile that was refused has no cells here, whatever was stored.
        return CountedTile(number, tile, cells, recount.touches(tile)[: len(cells)])

    for entry in findings.of_patient:
        yield counted(entry.number, entry.machine, cells_of(entry, recount))
    for tile in findings.tiles.slivers:
        if tile.is_counted and (cells := recount.cells(tile)) is not None:
            yield counted(0, tile, cells)


def has_cells(findings: Findings) -> bool:
    return any(entry.machine.tumour_map for entry in findings.tiles.counting.values())


def tumour_sample(findings: Findings, most: int, most_tiles: int | None = None) -> Cells:
    """Return an even sample of the patient's tumour cells. `most_tiles` makes it quicker."""
    tiles = [entry for entry in findings.of_patient if entry.machine.tumour_map]
    if not (tiles and findings.basis):
        return no_cells()
    tiles = tiles[:: 1 + len(tiles) // (most_tiles or len(tiles) + 1)]
    recount, rng = findings.tiles.recount(findings.basis), np.random.default_rng(0)
    step, found = 1 + sum(e.machine.cells.tumour for e in tiles if e.machine.cells) // most, []
    for cells in (cells_of(entry, recount) for entry in tiles):
        found.append(cells[np.flatnonzero(cells["tumour"])[rng.integers(step) :: step]])
    return np.concatenate(found)


def deciding_of(findings: Findings, most: int, core: Core | None = None) -> Deciding | None:
    """Return the cells that the score of the slide, or of one core, depends on."""
    basis, count = findings.basis, (findings.result_of(core) if core else findings.brief).cells
    if not (basis and count and count.tumour):
        return None
    recount = findings.tiles.recount(basis)
    if recount.assay is None:
        return None
    grade = deciding_grade(count, recount.assay)

    def reaching(each: Entry) -> int:
        own = each.shown.cells
        return sum([*own.by_class.values()][grade:]) if own else 0

    own = (each for each in findings.of_patient if findings.core_of(each.machine) == core)
    tiles = sorted(own, key=reaching)[-_SEARCHED_TILES:]
    found = deciding_cells((cells_of(each, recount) for each in tiles), count, recount.assay, most)
    return found if len(found.cells) else None


def teach_classifier(findings: Findings) -> Classifier:
    """Return a classifier taught by the review's strokes and the finder's own answers."""
    basis, corrections = findings.basis, findings.review.corrections
    tiles: list[TileResult] = [
        entry.machine for entry in findings.tiles.counting.values() if entry.machine.tumour_map
    ]
    if not (basis and basis.pixel_size and basis.method.finder and tiles):
        raise WhereSeeError(NOT_STORED)
    step = 1 + sum(len(tile.cell_table) for tile in tiles) // _SAMPLED_FOR_LEARNING
    marked, marks, others = [], [], []
    for number, tile in enumerate(tiles):
        cells = tile.cell_table
        said = np.full(len(cells), -1)
        for stroke in corrections.strokes_on(tile.box):
            said[in_area(cells, stroke.shape)] = stroke.tumour
        # Where every cell counts as tumour, there is no answer of the finder's to learn against.
        is_free = cells["chance"] < 1
        marked.append(cells[is_free & (said >= 0)])
        marks.append(said[is_free & (said >= 0)] > 0)
        others.append(cells[np.flatnonzero(is_free & (said < 0))[number % step :: step]])
    if not sum(map(len, marked)):
        raise WhereSeeError("Brush over some counted cells first, as tumour or as not tumour.")
    return learn(
        np.concatenate(marked),
        np.concatenate(marks),
        np.concatenate(others),
        basis.pixel_size,
        basis.method.finder,
    )


def recount_findings(findings: Findings, corrections: Corrections, progress: Progress) -> Findings:
    """Return findings with these corrections. Tiles cache the recount, so applying it is quick."""
    if findings.basis:
        recount, tiles = findings.tiles.recount(findings.basis, corrections), findings.tiles
        for done, tile in enumerate(tiles.measured.done):
            if done % 50 == 0:
                progress("Counting again", done, len(tiles.coverage.done))
            recount.tile(tile)
    return Findings(replace(findings.review, corrections=corrections), findings.name, findings)


def with_learning(findings: Findings, progress: Progress) -> Findings:
    """Return what the review would come to with a classifier that has learnt from its strokes."""
    corrections = replace(findings.review.corrections, classifier=teach_classifier(findings))
    return recount_findings(findings, corrections, progress)
