"""Levels as dask arrays for a viewer, which must keep drawing whatever the file does."""

import uuid

import dask.array as da
import numpy as np

from napari_wheresee.geometry.boxes import Box
from napari_wheresee.slides.pyramid import Pyramid
from napari_wheresee.slides.source import RGB, Level

_CHUNK = 512
_WAITING_GREY = 225


class _LevelArray:
    dtype = np.dtype(np.uint8)
    ndim = 3

    def __init__(self, pyramid: Pyramid, level: Level, wait: bool) -> None:
        self._pyramid, self._level, self._wait = pyramid, level, wait
        self.shape = (level.height, level.width, 3)

    def __getitem__(self, key: tuple[slice | int, ...]) -> RGB:
        key = (*key, slice(None), slice(None), slice(None))[:3]
        spans = [range(size)[index] for size, index in zip(self.shape, key, strict=True)]
        rows, columns = (range(s, s + 1) if isinstance(s, int) else s for s in spans[:2])
        top, left = (min(span[0], span[-1]) if span else 0 for span in (rows, columns))
        height, width = (abs(span[-1] - span[0]) + 1 if span else 0 for span in (rows, columns))
        within = [0 if isinstance(span, int) else slice(None, None, span.step) for span in spans]
        return self._read(Box(left, top, width, height))[within[0], within[1], key[2]]

    def _read(self, box: Box) -> RGB:
        shape = (box.height, box.width, 3)
        if not self._wait and self._pyramid.is_pending(self._level):
            return np.full(shape, _WAITING_GREY, np.uint8)
        try:
            pixels, damage = self._pyramid.window(self._level, box)
        except OSError:
            pixels, damage = np.empty(shape, np.uint8), [box]
        for harm in damage:
            pixels[harm.slices_in(box)] = _draw_stripes(harm)
        return pixels


def _draw_stripes(box: Box) -> RGB:
    """Return red stripes, which nobody takes for tissue or glass."""
    rows, columns = np.ogrid[box.y : box.bottom, box.x : box.right]
    palette = np.array([[220, 40, 40], [255, 255, 255]], np.uint8)
    return palette[(rows + columns) // 8 % 2]


def dask_levels(pyramid: Pyramid, wait: bool) -> list[da.Array]:
    """Return each level as a dask array. Without `wait`, those still to be made are grey."""
    return [
        da.from_array(
            _LevelArray(pyramid, level, wait),
            chunks=(_whole_tiles(level.tile_height), _whole_tiles(level.tile_width), 3),
            name=f"slide-{uuid.uuid4().hex}",
            meta=np.empty((0, 0, 0), np.uint8),
            fancy=False,
            inline_array=True,
        )
        for level in pyramid.levels
    ]


def _whole_tiles(tile_side: int) -> int:
    return tile_side * max(1, _CHUNK // tile_side)
