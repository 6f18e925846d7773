"""The second reader: finds, measures and classes the cells of one tile."""

from dataclasses import replace

import numpy as np

from napari_wheresee.assays import Assay
from napari_wheresee.assays.assay import Part
from napari_wheresee.cells.finding import (
    DEEPEST_STRIDE,
    MPP,
    CellFinder,
    Found,
    Maps,
    features_at,
    nuclei_in,
)
from napari_wheresee.cells.groups import Neighbours, is_sure_of_field
from napari_wheresee.cells.inputs import Plane
from napari_wheresee.cells.measuring import large_nucleus_width, measure_membranes
from napari_wheresee.cells.nuclear_stain import nuclear_stain
from napari_wheresee.cells.ridges import stain_of
from napari_wheresee.cells.table import Cells
from napari_wheresee.cells.traits import traits_of
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.geometry.regions import box_around
from napari_wheresee.scoring.decision.tallying import (
    fewest_in_cluster,
    in_area,
    in_box,
    tally_cells,
)
from napari_wheresee.scoring.results.count import Count
from napari_wheresee.scoring.tile.task import Task
from napari_wheresee.slides import Slide
from napari_wheresee.slides.lattice import Window, read_window
from napari_wheresee.tissue.pigment import without_pigment
from napari_wheresee.tissue.stains import Colour, optical_density
from napari_wheresee.tissue.survey import evenly_lit, survey

# In the finder's pixels: as far as a nucleus's own view, and its rays, reach.
_MARGIN = 32
# The highest chance that is the finder's own, and that of a stained cluster which it missed.
_SUREST, _OF_MISSED_CLUSTER = 0.999, 0.95

# In µm: the longer side of what a camera shows through a 40× objective.
_SMALL_FIELD = 360
# Such a field was chosen for its tumour. Without membranes to tell by, the finder is less sure.
_ENOUGH_IN_A_FIELD = {Part.MEMBRANE: 0.5, Part.NUCLEUS: 0.2}


def count_cells(
    slide: Slide, task: Task, finder: CellFinder, assay: Assay, tissue: Box | None = None
) -> tuple[Cells, Count]:
    """Find and count the cells whose nuclei are centred in the tile. Only `tissue` is searched."""
    box = (task.tile if task.part is None else box_around(task.part)).clipped(slide.bounds)
    read, glass = box.clipped(tissue or box), survey(slide).glass
    window = finder_window(slide, read)
    maps, features = finder.maps_and_features(window.pixels, glass)
    found = nuclei_in(maps)
    cells = measure_cells(found, maps, features, window, glass, assay)
    own = in_box(cells, box) & in_area(cells, task.part, True)
    # Cells in the margin complete a cluster, unless a region or a gap may lie between.
    seen = own if task.part is not None else in_box(cells, slide.bounds)
    neighbours = Neighbours(np.column_stack([found.x, found.y]) * window.mpp)
    cluster = fewest_in_cluster(slide.bounds, slide.mpp or 0, assay)
    said = in_area(cells, task.all_tumour, False)
    tumour = neighbours.tumour(found.tumour, singly=cluster == 1) | said
    strong = seen & assay.strong_cells(cells)
    missed = neighbours.missed_clusters(strong, tumour, cluster)
    tumour |= missed
    chances = found.tumour.clip(1 - _SUREST, _SUREST)
    cells["chance"] = np.maximum.reduce([chances, _OF_MISSED_CLUSTER * missed, said])
    is_one_tile, unsure = slide.width <= task.tile.width and slide.height <= task.tile.height, False
    if _is_small_field(slide) and task.all_tumour is None:
        # A stained cluster is sure however few its cells are.
        is_sure = (tumour & strong).any() or is_sure_of_field(cells["chance"][seen], tumour[seen])
        unsure = not is_sure
        tumour |= seen & (cells["chance"] > _ENOUGH_IN_A_FIELD[assay.stained_part] * is_sure)
    elif is_one_tile and not tumour[own].any():
        # It too was chosen for its tumour, and its pixel size is often a guess.
        tumour, unsure = neighbours.possible_tumour(found.tumour), True
    cells["tumour"] = tumour
    clustered = [
        (neighbours.in_group(seen & tumour & (cells["grade"] >= grade))[own] >= cluster).any()
        for grade in range(len(assay.classes))
    ]
    strays = own & strong & ~tumour & (neighbours.in_group(strong) < cluster)
    count = tally_cells(cells[own], box, assay, clustered, int(strays.sum()), unsure)
    width = large_nucleus_width(found, maps) * window.mpp
    return cells[own], replace(count, nuclear_width=round(width, 1))


def finder_window(slide: Slide, box: Box) -> Window:
    window = read_window(evenly_lit(slide), box, MPP, DEEPEST_STRIDE, _MARGIN)
    return window._replace(pixels=without_pigment(window.pixels, survey(slide).glass, window.mpp))


def measure_cells(
    found: Found, maps: Maps, features: list[Plane], window: Window, glass: Colour, assay: Assay
) -> Cells:
    """Return the nuclei's cells with their measures and classes. None is tumour yet."""
    cells = measure_membranes(found, maps, stain_of(window.pixels, glass), window)
    if len(cells) and assay.stained_part is Part.NUCLEUS:
        density = optical_density(window.pixels, glass)
        cells["nucleus"], cells["cytoplasm"] = nuclear_stain(found, maps, density)
        cells["arcs"] = 0
    cells["grade"] = assay.cell_grades(cells)
    if len(cells):
        cells["traits"] = traits_of(cells, features_at(found, features))
    return cells


def _is_small_field(slide: Slide) -> bool:
    return max(slide.width, slide.height) * (slide.mpp or 0) <= _SMALL_FIELD
