"""Dividing a tile between the pieces of tissue that it spans."""

import numpy as np
from numpy.typing import NDArray

from napari_wheresee.geometry.boxes import Box
from napari_wheresee.geometry.regions import Region, area_under, regions_from
from napari_wheresee.scoring.results.measured import TilePiece
from napari_wheresee.slides import Slide
from napari_wheresee.tissue import pieces
from napari_wheresee.tissue.grid import Fit, Grid
from napari_wheresee.tissue.stains import darkness, optical_density
from napari_wheresee.tissue.survey import evenly_lit, survey

# Low-power pixels around a tile in which a piece may still reach into it.
_REACH = 3


class LowPower:
    """The tissue and its pieces under a grid."""

    def __init__(self, slide: Slide, grid: Grid) -> None:
        assert slide.mpp is not None
        self._grid, self._bounds = grid, grid.bounds
        self._side = side = max(1, round(grid.width * slide.mpp / pieces.PIXEL_MICRONS))
        bands, (_, columns) = [], grid.shape
        for _, band in grid.blocks(1, columns):
            # Damage shows as black, so that its tiles are reported and not taken for glass.
            pixels = evenly_lit(slide).read_despite_damage(band.bounds, (side * columns, side), 0)
            grey = darkness(optical_density(pixels, survey(slide).glass))
            bands.append(grey > pieces.TISSUE_DARKNESS)
        tissue = np.vstack(bands)
        self._tissue = np.pad(tissue, _REACH)
        self._numbers = np.pad(pieces.numbered_pieces(tissue), _REACH)
        self._islands = pieces.find_islands(self._tissue | (self._numbers > 0))
        sampled = self._numbers[:: pieces.ISLAND_STEP, :: pieces.ISLAND_STEP]
        self._island_of = np.zeros(self._numbers.max() + 1, np.int32)
        np.maximum.at(self._island_of, sampled, self._islands)

    def tissue_shares(self) -> NDArray[np.float64]:
        return self._grid.shares(self._tissue[_REACH:-_REACH, _REACH:-_REACH], self._bounds)

    def pieces_in(self, tile: Box) -> list[TilePiece]:
        """Return the tile's pieces, the largest first. Between them they hold the whole tile."""
        around = self._numbers[self._slices_of(tile, _REACH)]
        highest = int(around.max())
        if ((around == 0) | (around == highest)).all():
            return [self._piece(tile, highest)]
        nearest = pieces.nearest_piece(around)[_REACH:-_REACH, _REACH:-_REACH]
        numbers, sizes = np.unique(nearest[self._tissue[self._slices_of(tile)]], return_counts=True)
        if len(numbers) < 2:
            return [self._piece(tile, int(numbers.max(initial=0)))]
        numbers = numbers[np.argsort(-sizes, kind="stable")]
        nearest[~np.isin(nearest, numbers)] = numbers[0]
        return [
            self._piece(tile, number, _outline(nearest == number, tile), order)
            for order, number in enumerate(numbers.tolist())
        ]

    def _piece(
        self, tile: Box, number: int, outline: tuple[Region, ...] = (), order: int = 0
    ) -> TilePiece:
        if number:
            return TilePiece(number, outline, order, int(self._island_of[number]))
        # Crumbs have no number, and go by the island that has most of them.
        rows, columns = self._slices_of(tile)
        y, x = self._tissue[rows, columns].nonzero()
        step = pieces.ISLAND_STEP
        islands = self._islands[(y + rows.start) // step, (x + columns.start) // step]
        return TilePiece(island=int(np.bincount(islands[islands > 0], minlength=1).argmax()))

    def _slices_of(self, tile: Box, margin: int = 0) -> tuple[slice, slice]:
        row = (tile.y - self._bounds.y) // tile.height
        column = (tile.x - self._bounds.x) // tile.width
        top, left = (_REACH + place * self._side - margin for place in (row, column))
        return np.s_[top : top + self._side + 2 * margin, left : left + self._side + 2 * margin]


def central_piece(slide: Slide, tile: Box) -> TilePiece:
    """Return the piece at the centre of a tile read by itself. Pieces that join nearby are one."""
    x, y, width, height = tile
    grid = Grid.over(Box(x - width, y - height, 3 * width, 3 * height), width, height, Fit.COVER)
    for piece in LowPower(slide, grid).pieces_in(tile):
        if piece.holds(*tile.centre):
            return TilePiece(0, piece.outline)
    return TilePiece()


def _outline(mask: NDArray[np.bool_], tile: Box) -> tuple[Region, ...]:
    return tuple(regions_from(area_under(mask, tile)))
