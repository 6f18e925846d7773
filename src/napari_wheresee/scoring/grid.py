"""Which tiles there are to score, and what regions leave of each."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from napari_wheresee.agent.config import AgentConfig
from napari_wheresee.geometry import Box
from napari_wheresee.regions import Area, rectangle, surface
from napari_wheresee.scoring.field import tile_around
from napari_wheresee.slides import Slide
from napari_wheresee.tissue.stains import darkness, optical_density
from napari_wheresee.tissue.survey import survey

# Pixels along a tile's side in the first search for tissue.
_SEARCH_SIDE = 24
# Well under what the tissue mask asks, so that the search loses nothing that it would keep.
_ANY_DARKNESS, _ANY_SHARE = 0.006, 0.02
# A search costs more than it saves on a few tiles.
_FEW_TILES = 16


class Task(NamedTuple):
    tile: Box
    # None where the regions hold all of the tile that is on the image.
    part: Area | None = None
    # The same for the same part.
    cut: str = ""


def grid_over(area: Box, slide: Slide, config: AgentConfig) -> list[list[Box]]:
    """Rows of tiles, centred so that no edge tile is a sliver."""
    _, _, width, height = tile_around(0, 0, slide.pixel_size, config)
    columns, rows = _starts(area.width, width), _starts(area.height, height)
    return [[Box(area.x + x, area.y + y, width, height) for x in columns] for y in rows]


def _starts(length: int, tile: int) -> range:
    return range(-(-length % tile // 2), length, tile)


def tiles_with_tissue(slide: Slide, config: AgentConfig, area: Box | None = None) -> list[Box]:
    """The grid without its bare glass, so that time grows with tissue and not with the slide."""
    rows = grid_over(area or slide._bounds, slide, config)
    if len(rows) * len(rows[0]) <= _FEW_TILES:
        return [tile for row in rows for tile in row]
    found = []
    for row in rows:
        band = row[0]._replace(width=row[0].width * len(row))
        # Damage shows as black, so that its tiles are reported and not taken for glass.
        pixels = slide._read_despite_damage(band, (_SEARCH_SIDE * len(row), _SEARCH_SIDE), 0)
        dark = darkness(optical_density(pixels, survey(slide).glass)) > _ANY_DARKNESS
        shares = dark.reshape(_SEARCH_SIDE, len(row), -1).mean(axis=(0, 2))
        found += [tile for tile, share in zip(row, shares, strict=True) if share >= _ANY_SHARE]
    return found


def tasks_in(tiles: Sequence[Box], area: Area, bounds: Box) -> list[Task]:
    if area.equals(rectangle(bounds)):
        return [Task(tile) for tile in tiles]
    x, y, width, height = np.reshape([tile.clipped(bounds) for tile in tiles], (-1, 4)).T
    squares = shapely.box(x, y, x + width, y + height)
    # A copy, since a prepared shape must not be shared between threads.
    prepared = shapely.from_wkb(area.wkb)
    shapely.prepare(prepared)
    met = shapely.intersects(prepared, squares) & (width * height > 0)
    tasks = []
    for index, whole in zip(met.nonzero()[0], shapely.covers(prepared, squares[met]), strict=True):
        if whole:
            tasks.append(Task(tiles[index]))
        elif (part := surface(area & squares[index])).area:
            tasks.append(Task(tiles[index], part, _name_of(part)))
    return tasks


def _name_of(part: Area) -> str:
    vertices = shapely.get_coordinates(shapely.normalize(part.simplify(0.01)))
    return hashlib.sha256(np.rint(vertices).astype("<i8").tobytes()).hexdigest()[:16]
