"""Which tiles there are to score, and what regions leave of each."""

import hashlib
from collections.abc import Sequence

import numpy as np
import shapely

from napari_wheresee.agent.config import AgentConfig
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.geometry.regions import Area, rectangle, surface
from napari_wheresee.scoring.slide.tile_pieces import LowPower
from napari_wheresee.scoring.tile.field import tile_around
from napari_wheresee.scoring.tile.task import Task
from napari_wheresee.slides import Slide
from napari_wheresee.tissue.grid import Fit, Grid

# Well under what the tissue mask asks, so that the search loses nothing that it would keep.
_ANY_SHARE = 0.002
# A grid of up to this many tiles is read in full.
FEW_TILES = 16


def grid_over(area: Box, slide: Slide, config: AgentConfig) -> list[list[Box]]:
    """Return rows of tiles over the area, centred so that no edge tile is a sliver."""
    return _grid(area, slide, config).rows


def _grid(area: Box, slide: Slide, config: AgentConfig) -> Grid:
    _, _, width, height = tile_around(0, 0, slide.pixel_size, config)
    return Grid.over(area, width, height, Fit.COVER)


def tiles_with_tissue(slide: Slide, config: AgentConfig, area: Box | None = None) -> list[Task]:
    """Return the grid without its bare glass, so that time grows with tissue and not slide size.

    A tile that spans several pieces of tissue is there once for each.
    """
    grid = _grid(area or slide.bounds, slide, config)
    low_power = LowPower(slide, grid)
    shares = low_power.tissue_shares()
    tiles = grid.tiles((shares >= _ANY_SHARE) | (shares.size <= FEW_TILES))
    return [Task(tile, piece=piece) for tile in tiles for piece in low_power.pieces_in(tile)]


def tasks_in(
    whole: Sequence[Task], area: Area, bounds: Box, all_tumour: Area | None = None
) -> list[Task]:
    """Cut the `whole` tiles to the area. In `all_tumour` a person has overruled the finder."""
    tasks = []
    for task in _cut_to_area(whole, area, bounds):
        if task.piece.outline:
            own = shapely.union_all([each.shape for each in task.piece.outline])
            task = task._replace(part=surface(own & area))
        if all_tumour and (overruled := surface(all_tumour & rectangle(task.tile))).area:
            task = task._replace(all_tumour=overruled, cut=f"{task.cut}+{_name_of(overruled)}")
        if task.part is None or task.part.area:
            tasks.append(task)
    return tasks


def _cut_to_area(whole: Sequence[Task], area: Area, bounds: Box) -> list[Task]:
    if area.equals(rectangle(bounds)):
        return [*whole]
    x, y, width, height = np.reshape([task.tile.clipped(bounds) for task in whole], (-1, 4)).T
    squares = shapely.box(x, y, x + width, y + height)
    # A copy, since a prepared shape must not be shared between threads.
    prepared = shapely.from_wkb(area.wkb)
    shapely.prepare(prepared)
    met = shapely.intersects(prepared, squares) & (width * height > 0)
    tasks = []
    for index, inside in zip(met.nonzero()[0], shapely.covers(prepared, squares[met]), strict=True):
        if inside:
            tasks.append(whole[index])
        elif (part := surface(area & squares[index])).area:
            tasks.append(whole[index]._replace(part=part, cut=_name_of(part)))
    return tasks


def _name_of(part: Area) -> str:
    vertices = shapely.get_coordinates(shapely.normalize(part.simplify(0.01)))
    return hashlib.sha256(np.rint(vertices).astype("<i8").tobytes()).hexdigest()[:16]
