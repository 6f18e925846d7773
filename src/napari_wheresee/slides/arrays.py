"""Levels that are arrays already: zarr's, or a layer's that another plugin opened."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from napari_wheresee.slides import colour
from napari_wheresee.slides.planes import sharpest
from napari_wheresee.slides.source import (
    RGB,
    Level,
    Source,
    align_levels,
    check_decodable,
    check_size,
)

_TILE = 512


def array_source(
    arrays: Sequence[Any], axes: str = "yxc", alpha: bool | None = False, time: int = 0
) -> Source:
    """Return `arrays` as the levels of a source. `axes` names each axis. The sharpest z is read,
    and t at `time`. If `alpha` is None, a fourth channel is taken for alpha by its values."""
    if alpha is None:
        alpha = _has_alpha(_ArrayTiles(arrays[-1], axes, True, {"t": time}))
    readers = [_ArrayTiles(array, axes, alpha, {"t": time}) for array in arrays]
    if arrays[0].dtype != np.uint8:
        white = colour.white_level_of(readers[-1].level(), readers[-1].samples)
        for reader in readers:
            reader.white = white
    depths = [array.shape[axes.index("z")] if "z" in axes else 1 for array in arrays]
    plane, notes = sharpest([readers[0].at_depth(depth).level() for depth in range(depths[0])])
    # Coarser levels may have fewer planes.
    readers = [r.at_depth(plane * own // depths[0]) for r, own in zip(readers, depths, strict=True)]
    channels = arrays[0].shape[axes.index("c")] - alpha if "c" in axes else 1
    return Source(
        levels=align_levels([reader.level() for reader in readers]),
        not_brightfield=colour.not_brightfield(channels),
        notes=notes,
    )


def _has_alpha(reader: "_ArrayTiles") -> bool:
    """Whether there is a fourth channel, nearly all of it fully opaque or fully clear."""
    sample = colour.sample_of(reader.level(), reader.samples)
    if sample.shape[1] != 4 or (opaque := sample[:, 3].max()) < np.median(sample[:, :3]):
        return False
    return bool(opaque and np.isin(sample[:, 3], (0, opaque)).mean() > 0.95)


class _ArrayTiles:
    def __init__(self, array: Any, axes: str, alpha: bool, plane: dict[str, int]) -> None:
        self._array, self._axes, self._alpha, self._plane = array, axes, alpha, plane
        self.white: float = 255
        self._size = [int(array.shape[axes.index(axis)]) for axis in "xy"]
        check_size(*self._size)
        # dask calls it chunksize, zarr chunks.
        chunks = getattr(array, "chunksize", None) or getattr(array, "chunks", None)
        sides = [int(chunks[axes.index(axis)]) if chunks else _TILE for axis in "xy"]
        self._tile = [side * math.ceil(_TILE / 2 / side) for side in sides]
        check_decodable(*self._tile)

    def at_depth(self, depth: int) -> "_ArrayTiles":
        other = _ArrayTiles(self._array, self._axes, self._alpha, self._plane | {"z": depth})
        other.white = self.white
        return other

    def level(self) -> Level:
        return Level(self._size[0], self._size[1], self._tile[0], self._tile[1], self._rgb)

    def samples(self, column: int, row: int) -> NDArray[Any]:
        width, height = self._tile
        wanted = {
            "x": slice(column * width, (column + 1) * width),
            "y": slice(row * height, (row + 1) * height),
            "c": slice(4 if self._alpha else 3),
        }
        where = tuple(wanted.get(axis, self._plane.get(axis, 0)) for axis in self._axes)
        block = np.asarray(self._array[where])
        kept = [axis for axis in self._axes if axis in wanted]
        return np.atleast_3d(block.transpose([kept.index(axis) for axis in "yxc" if axis in kept]))

    def _rgb(self, column: int, row: int) -> RGB:
        return colour.to_rgb(self.samples(column, row), self.white, self._alpha)
