"""An outline for a focus or a piece of tissue, so that it can become a region."""

from collections.abc import Iterable

import numpy as np
import shapely

from napari_wheresee.cells.table import no_cells, places_of
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.geometry.regions import Area, polygons_of, rectangle, surface
from napari_wheresee.review.counted_cells import cells_of
from napari_wheresee.review.findings import Findings
from napari_wheresee.scoring.decision.pieces import Group, pieces_of
from napari_wheresee.scoring.results.decided import Focus
from napari_wheresee.scoring.results.measured import TilePiece

# In µm around a cell's nucleus. A smaller outline would hold no glimpse.
_AROUND_CELL = 25
_FEWEST_TOGETHER, _CONCAVITY = 5, 0.3


def patients_pieces(findings: Findings) -> list[Group]:
    return pieces_of(findings.reviewed.tiles, unfinished_pieces(findings))


def unfinished_pieces(findings: Findings) -> set[int]:
    return {task.piece.number for task in findings.coverage.pending}


def outline_of_tiles(tiles: Iterable[tuple[Box, TilePiece]], bounds: Box) -> Area:
    """Return the outline of the tiles' own pieces, which holds no other piece's tissue."""
    shares = [
        shape
        for box, piece in tiles
        for shape in [each.shape for each in piece.outline] or [rectangle(box)]
    ]
    return surface(shapely.union_all(shares).simplify(0) & rectangle(bounds))


def outline_of_focus(focus: Focus, findings: Findings) -> Area:
    """Return an outline around the groups of a focus's cells, or else its tiles."""
    basis, area = findings.basis, findings.tiles.area
    assert basis is not None and basis.pixel_size is not None
    recount, grade = findings.tiles.recount(basis), basis.tile_scores.index(focus.score or "")
    entries = filter(None, map(findings.entry_of, findings.tiles.ids_in(focus.box)))
    tables = (cells_of(each, recount) for each in entries if not each.is_left_out)
    cells = np.concatenate([no_cells(), *(each[each["grade"] >= grade] for each in tables)])
    if not len(cells):
        return surface(rectangle(focus.box) & area)
    places = places_of(cells[cells["tumour"]] if cells["tumour"].any() else cells)
    reach = _AROUND_CELL / basis.pixel_size[0]
    groups = polygons_of(
        shapely.union_all(shapely.buffer(shapely.points(places), reach, quad_segs=2))
    )
    members = [places[shapely.contains_xy(each, places)] for each in groups]
    fewest = min(_FEWEST_TOGETHER, max(map(len, members)))
    kept = shapely.multipoints(np.concatenate([each for each in members if len(each) >= fewest]))
    outline = shapely.concave_hull(kept, _CONCAVITY).buffer(reach, quad_segs=3)
    return surface(shapely.set_precision(outline.simplify(reach / 10), 1) & area)
