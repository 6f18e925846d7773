"""The place where the most tumour nuclei are stained."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.spatial import KDTree

from napari_wheresee.assays import Assay
from napari_wheresee.cells.table import Cells, no_cells, places_of
from napari_wheresee.geometry.boxes import Box, TileId
from napari_wheresee.scoring.decision.tallying import tally_cells
from napari_wheresee.scoring.results.decided import Patch, TileResult

_SEARCHED_TILES, _TRIED_IN_A_TILE = 12, 150
# µm across: about a field of the 20× objective.
_WIDEST = 1000
# Of a small tumour it is half the cells, but never fewer than these.
_FEWEST_CELLS = 100


def hot_spot_of(
    tiles: Sequence[TileResult],
    cells_of: Callable[[TileResult], Cells | None],
    assay: Assay,
    pixel_size: tuple[float, float],
) -> Patch | None:
    """Return the circle of up to `assay.enough_cells` tumour cells that holds most stained ones."""
    counts = {t.id: t.cells for t in tiles if t.cells and t.is_counted and t.tumour_map}
    size = min(assay.enough_cells, sum(count.tumour for count in counts.values()) // 2)
    if size < _FEWEST_CELLS:
        return None
    by_id, best, circle = {tile.id: tile for tile in tiles}, no_cells(), Box(0, 0, 0, 0)

    def promise(tile: TileId) -> float:
        tumour = counts[tile].tumour
        return (counts[tile].positive or 0) * tumour / max(tumour, size)

    for box in (each.box for each in sorted(counts, key=promise)[-_SEARCHED_TILES:]):
        around = Box.around(*box.centre, 2 * box.width, 2 * box.height)
        tables = (cells_of(by_id[each]) for each in counts if 0 not in each.box.clipped(around)[2:])
        cells = np.concatenate([table[table["tumour"]] for table in tables if table is not None])
        places = places_of(cells)
        own = places[((places >= box[:2]) & (places < (box.right, box.bottom))).all(axis=1)]
        if len(cells) < size or not len(own):
            continue
        tried = own[:: 1 + len(own) // _TRIED_IN_A_TILE]
        distances, nearest = KDTree(places * pixel_size).query(tried * pixel_size, size)
        stained = (cells["grade"] > 0)[nearest].sum(axis=1) * (distances[:, -1] <= _WIDEST / 2)
        if stained.max() > np.count_nonzero(best["grade"]):
            best, across = cells[nearest[stained.argmax()]], 2 * distances[stained.argmax(), -1]
            circle = Box.around(
                *tried[stained.argmax()].tolist(), *(across / s for s in pixel_size)
            )
    if not len(best):
        return None
    count = tally_cells(best, circle, assay, [False] * len(assay.classes), 0, False)
    area = float(np.pi / 4 * circle.width * circle.height * np.prod(pixel_size) / 1e6)
    score = assay.scores[assay.grade(count.reach)]
    return Patch(*circle, score, area, count, assay.category(score))
