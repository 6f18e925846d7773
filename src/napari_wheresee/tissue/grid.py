"""A grid of tiles over an area, and the share of each that is tissue."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Self

import numpy as np
from numpy.typing import NDArray

from napari_wheresee.geometry.boxes import Box

Floats = NDArray[np.float64]


class Fit(Enum):
    """What gives way where an area is not a whole number of tiles. Every grid is centred."""

    # Tiles overhang the area, so that nothing is missed and no edge tile is a sliver.
    COVER = auto()
    # The nearest number of tiles, which may be none.
    NEAREST = auto()
    # The overlap changes, so that the outer tiles end where the area does.
    FLUSH = auto()


@dataclass(frozen=True, eq=False)
class Grid:
    # The centres of its columns and of its rows.
    xs: Floats
    ys: Floats
    width: float
    height: float

    @classmethod
    def over(cls, area: Box, width: float, height: float, fit: Fit, overlap: float = 0) -> Self:
        """Lay a grid over an area. `overlap` is a share of a tile's side, for `Fit.FLUSH` only."""
        xs = _centres(area.x, area.width, width, fit, overlap)
        return cls(xs, _centres(area.y, area.height, height, fit, overlap), width, height)

    @property
    def shape(self) -> tuple[int, int]:
        """The number of rows and of columns."""
        return len(self.ys), len(self.xs)

    @property
    def centres(self) -> Floats:
        """The tiles' centres, as rows × columns × (x, y)."""
        return np.stack(np.meshgrid(self.xs, self.ys), axis=-1)

    @property
    def rows(self) -> list[list[Box]]:
        return [[self._tile(x, y) for x in self.xs] for y in self.ys]

    @property
    def bounds(self) -> Box:
        return Box.holding(self._tile(self.xs[end], self.ys[end]) for end in (0, -1))

    def blocks(self, rows: int, columns: int) -> Iterator[tuple[tuple[slice, slice], Self]]:
        """Yield parts of at most `rows` × `columns` tiles, each after its slices of the grid."""
        for top in range(0, len(self.ys), rows):
            for left in range(0, len(self.xs), columns):
                down, across = slice(top, top + rows), slice(left, left + columns)
                yield (down, across), replace(self, xs=self.xs[across], ys=self.ys[down])

    def shares(self, mask: NDArray[np.bool_], under: Box) -> Floats:
        """Return rows × columns: the share of each tile set in a mask that spans `under`."""
        down = _spans(self.ys - under.y, self.height, mask.shape[0] / under.height)
        across = _spans(self.xs - under.x, self.width, mask.shape[1] / under.width)
        return np.array([[mask[rows, columns].mean() for columns in across] for rows in down])

    def tiles(self, kept: NDArray[np.bool_]) -> list[Box]:
        """Return the tiles that are set in `kept` (rows × columns), row by row."""
        return [self._tile(x, y) for x, y in self.centres[kept]]

    def _tile(self, x: float, y: float) -> Box:
        return Box.around(float(x), float(y), self.width, self.height)


def _centres(start: int, length: int, tile: float, fit: Fit, overlap: float) -> Floats:
    if fit is Fit.FLUSH:
        steps = round((length - tile) / (tile * (1 - overlap)))
        if steps < 1:
            return np.array([start + length / 2])
        return start + np.linspace(tile / 2, length - tile / 2, steps + 1)
    count = math.ceil(length / tile) if fit is Fit.COVER else round(length / tile)
    first = start + (length - count * tile) / 2
    # A different rounding would move tiles, and so outdate stored results and captions.
    first = math.ceil(first) if fit is Fit.COVER else round(first)
    return first + tile * (np.arange(count, dtype=np.float64) + 0.5)


def _spans(centres: Floats, tile: float, scale: float) -> list[slice]:
    starts, ends = (np.rint((centres + side * tile / 2) * scale).clip(0) for side in (-1, 1))
    return [slice(int(start), int(end)) for start, end in zip(starts, ends, strict=True)]
