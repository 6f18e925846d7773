"""From a tile's classed cells to its count, whether they were just found or are corrected."""

from collections.abc import Sequence

import numpy as np
import shapely

from napari_wheresee.assays import Assay
from napari_wheresee.cells.groups import Mask
from napari_wheresee.cells.table import Cells
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.geometry.regions import Area
from napari_wheresee.scoring.results.count import Count, effective_cells
from napari_wheresee.scoring.results.tile_maps import by_block

# µm. In a smaller image each cell is judged by itself.
_ROOM_FOR_A_GROUP = 60
# A tile's intervals come from how its shares vary over so many blocks a side.
_BLOCKS = 4
# The chances up to which a cell counts for nothing, and from which it counts in full.
_DOUBTFUL = (0.2, 0.8)


def fewest_in_cluster(image: Box, mpp: float, assay: Assay) -> int:
    return 1 if max(image.width, image.height) * mpp < _ROOM_FOR_A_GROUP else assay.cluster_size


def tally_cells(
    cells: Cells, box: Box, assay: Assay, clustered: Sequence[object], strays: int, unsure: bool
) -> Count:
    placed = cells[["x", "y", "grade"]][cells["tumour"]]
    blocks = by_block(placed, box, _BLOCKS, len(assay.classes))
    weights = np.interp(cells["chance"], _DOUBTFUL, (0, 1))
    return Count(
        len(cells),
        dict(zip(assay.classes, blocks.sum(axis=0).tolist(), strict=True)),
        tuple(effective_cells(blocks).tolist()),
        tuple(map(bool, clustered)),
        assay.count_strays(cells, strays),
        unsure=bool(unsure and blocks.any()),
        elsewhere=int(assay.stained_elsewhere(cells).sum()),
        by_chance=tuple(np.bincount(cells["grade"], weights, len(assay.classes)).round(1).tolist()),
    )


def in_box(cells: Cells, box: Box) -> Mask:
    x, y = cells["x"], cells["y"]
    return np.asarray((box.x <= x) & (x < box.right) & (box.y <= y) & (y < box.bottom))


def in_area(cells: Cells, area: Area | None, without_one: bool = False) -> Mask:
    if area is None:
        return np.full(len(cells), without_one)
    # A copy, since a prepared shape must not be shared between threads.
    shapely.prepare(prepared := shapely.from_wkb(area.wkb))
    # Moved by a hair, so that a centre on the border of two parts falls into one of them.
    x, y = cells["x"].astype(float) + 1e-4, cells["y"].astype(float) + 2e-4
    return np.asarray(shapely.contains_xy(prepared, x, y))
