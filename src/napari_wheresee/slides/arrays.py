"""Levels that are arrays already: zarr's, or a layer's that another plugin opened."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from napari_wheresee.slides import colour
from napari_wheresee.slides.source import RGB, Level, Source, aligned, check_decodable, check_size

_TILE = 512


def array_source(arrays: Sequence[Any], axes: str = "yxc", alpha: bool = False) -> Source:
    """`axes` names each axis. Of any but y, x and c, the first plane is read."""
    readers = [_ArrayTiles(array, axes, alpha) for array in arrays]
    if arrays[0].dtype != np.uint8:
        white = colour.white_level_of(readers[-1].level(), readers[-1].samples)
        for reader in readers:
            reader.white = white
    channels = arrays[0].shape[axes.index("c")] - alpha if "c" in axes else 1
    return Source(
        levels=aligned([reader.level() for reader in readers]),
        not_brightfield=colour.not_brightfield(channels),
    )


class _ArrayTiles:
    def __init__(self, array: Any, axes: str, alpha: bool) -> None:
        self._array, self._axes, self._alpha = array, axes, alpha
        self.white: float = 255
        self._size = [int(array.shape[axes.index(axis)]) for axis in "xy"]
        check_size(*self._size)
        # dask calls it chunksize, zarr chunks.
        chunks = getattr(array, "chunksize", None) or getattr(array, "chunks", None)
        sides = [int(chunks[axes.index(axis)]) if chunks else _TILE for axis in "xy"]
        self._tile = [side * math.ceil(_TILE / 2 / side) for side in sides]
        check_decodable(*self._tile)

    def level(self) -> Level:
        return Level(self._size[0], self._size[1], self._tile[0], self._tile[1], self._rgb)

    def samples(self, column: int, row: int) -> NDArray[Any]:
        width, height = self._tile
        wanted = {
            "x": slice(column * width, (column + 1) * width),
            "y": slice(row * height, (row + 1) * height),
            "c": slice(4 if self._alpha else 3),
        }
        block = np.asarray(self._array[tuple(wanted.get(axis, 0) for axis in self._axes)])
        kept = [axis for axis in self._axes if axis in wanted]
        return np.atleast_3d(block.transpose([kept.index(axis) for axis in "yxc" if axis in kept]))

    def _rgb(self, column: int, row: int) -> RGB:
        return colour.to_rgb(self.samples(column, row), self.white, self._alpha)
