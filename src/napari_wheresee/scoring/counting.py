"""The second reader: finds, measures and classes the cells of one tile."""

import numpy as np
import shapely
from numpy.typing import NDArray

from napari_wheresee.assays import Assay
from napari_wheresee.cells.finding import MPP, CellFinder, nuclei_in
from napari_wheresee.cells.groups import Mask, Neighbours
from napari_wheresee.cells.measuring import measured
from napari_wheresee.cells.network import DEEPEST_STRIDE
from napari_wheresee.cells.ridges import stain_of
from napari_wheresee.cells.table import Cells
from napari_wheresee.geometry import Box
from napari_wheresee.regions import Area, box_around
from napari_wheresee.scoring.count import Count, effective_cells
from napari_wheresee.scoring.grid import Task
from napari_wheresee.slides import Slide
from napari_wheresee.slides.lattice import read_window
from napari_wheresee.tissue.survey import survey

# In the finder's pixels: as far as a nucleus's own view, and its rays, reach.
_MARGIN = 32
# µm. In a smaller image each cell is judged by itself.
_ROOM_FOR_A_GROUP = 60
# A tile's intervals come from how its shares vary over so many blocks a side.
_BLOCKS = 4


def count_cells(slide: Slide, task: Task, finder: CellFinder, assay: Assay) -> tuple[Cells, Count]:
    """A cell belongs to the tile that holds its nucleus's centre."""
    box = (task.tile if task.part is None else box_around(task.part)).clipped(slide.bounds)
    window, glass = read_window(slide, box, MPP, DEEPEST_STRIDE, _MARGIN), survey(slide).glass
    maps = finder.maps(window.pixels, glass)
    found = nuclei_in(maps)
    cells = measured(found, maps, stain_of(window.pixels, glass), window)
    cells["grade"] = assay.cell_grades(cells)
    own = _in_box(cells, box) & _in_area(cells, task.part, True)
    # Cells in the margin complete a cluster, unless a region or a gap may lie between.
    seen = own if task.part is not None else _in_box(cells, slide.bounds)
    neighbours = Neighbours(np.column_stack([found.x, found.y]) * window.mpp)
    singly = max(slide.width, slide.height) * (slide.mpp or 0) < _ROOM_FOR_A_GROUP
    cluster = 1 if singly else assay.cluster_size
    tumour = neighbours.tumour(found.tumour, singly) | _in_area(cells, task.all_tumour, False)
    strong = seen & (cells["grade"] >= assay.strong_grade)
    together = neighbours.in_group(strong)
    in_cluster = together >= cluster
    # A stained cluster that the finder mostly missed is counted. Where it found most, the rest are
    # the stroma's cells, whose rays have met the tumour's membranes.
    tumour |= in_cluster & (2 * neighbours.in_group(strong, tumour) < together)
    # An image of one tile was chosen for its tumour, and its pixel size is often a guess.
    one_tile = slide.width <= task.tile.width and slide.height <= task.tile.height
    if unsure := one_tile and not tumour[own].any():
        tumour = neighbours.possible_tumour(found.tumour)
    cells["tumour"] = tumour
    clustered = [
        (neighbours.in_group(seen & tumour & (cells["grade"] >= grade))[own] >= cluster).any()
        for grade in range(len(assay.classes))
    ]
    by_block = _by_block(cells[own & tumour], box, len(assay.classes))
    return cells[own], Count(
        int(own.sum()),
        dict(zip(assay.classes, by_block.sum(axis=0).tolist(), strict=True)),
        tuple(effective_cells(by_block).tolist()),
        tuple(map(bool, clustered)),
        int((own & strong & ~tumour & ~in_cluster).sum()),
        unsure=bool(unsure and by_block.any()),
    )


def _in_box(cells: Cells, box: Box) -> Mask:
    x, y = cells["x"], cells["y"]
    return np.asarray((box.x <= x) & (x < box.right) & (box.y <= y) & (y < box.bottom))


def _in_area(cells: Cells, area: Area | None, without_one: bool) -> Mask:
    if area is None:
        return np.full(len(cells), without_one)
    # A copy, since a prepared shape must not be shared between threads.
    shapely.prepare(prepared := shapely.from_wkb(area.wkb))
    # Moved by a hair, so that a centre on the border of two parts falls into one of them.
    x, y = cells["x"].astype(float) + 1e-4, cells["y"].astype(float) + 2e-4
    return np.asarray(shapely.contains_xy(prepared, x, y))


def _by_block(cells: Cells, box: Box, classes: int) -> NDArray[np.int64]:
    column = (cells["x"].astype(float) - box.x) * _BLOCKS // box.width
    row = (cells["y"].astype(float) - box.y) * _BLOCKS // box.height
    places = (row * _BLOCKS + column).astype(int) * classes + cells["grade"]
    return np.bincount(places, minlength=_BLOCKS**2 * classes).reshape(-1, classes)
