"""Windows of any level, put together from cached tiles. Missing levels are made on demand."""

import math
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import imagecodecs
import numpy as np
from PIL import Image

from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.files import replacing
from napari_wheresee.common.progress import Progress, unreported
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.slides.cache import Decoded, own_cache, shared_cache
from napari_wheresee.slides.source import GLASS, RGB, Level

OVERVIEW_SIDE = 1024
_STEP = 4
_WIDEST_GAP = 8
_WIDEST_TILE = 512
# Reducing more stored pixels than this takes long enough to show progress, and to keep.
SLOW_PIXELS = 100_000_000


class Pyramid:
    def __init__(
        self,
        stored: list[Level],
        convert: Callable[[RGB], RGB] | None,
        keep_in: Callable[[], Path] | None,
    ) -> None:
        self._convert, self._keep_in = convert, keep_in
        self._cache = shared_cache()
        self._owner = object()
        self._parents: dict[Level, Level] = {}
        self._building = threading.Lock()
        self._built = False
        self.closed = False
        self.stored = stored
        self.levels: list[Level] = []
        for level in stored:
            while self.levels and level.downsample[0] > _WIDEST_GAP * self.levels[-1].downsample[0]:
                self._add_reduced()
            self.levels.append(level)
        while max(self.levels[-1].width, self.levels[-1].height) > OVERVIEW_SIDE:
            self._add_reduced()

    @property
    def is_slow_out_of_order(self) -> bool:
        """Whether it is stored in strips, more of them than the cache holds."""
        level = self.stored[0]
        fits = 3 * level.width * level.height <= self._cache.megabytes * 2**20
        return level.tile_width >= level.width > level.tile_height * 4 and not fits

    def close(self) -> None:
        self.closed = True
        self._cache.forget(self._owner)

    def window(self, level: Level, box: Box) -> tuple[RGB, list[Box]]:
        """Return the pixels of `box`, in the level's own coordinates, and the damage within it."""
        pixels = np.empty((box.height, box.width, 3), np.uint8)
        if box.clipped(level.bounds) != box:
            pixels.fill(GLASS)
        damage = []
        for column, row in level.tiles_under(box):
            tile, place = self._tile(level, column, row), level.tile_box(column, row)
            part = place.clipped(box)
            stored = GLASS if tile.pixels is None else tile.pixels[part.slices_in(place)]
            pixels[part.slices_in(box)] = stored
            damage += [harm.clipped(box) for harm in tile.damage]
        return pixels, [harm for harm in damage if harm.width and harm.height]

    def is_pending(self, level: Level) -> bool:
        """Whether reading all of `level` would first take a long pass over the file."""
        if self._built or not self._is_slow(level):
            return False
        paths = [self._kept_path(level, *tile) for tile in level.tiles_under(level.bounds)]
        return not all(path and path.exists() for path in paths)

    def build(self, progress: Progress = unreported, stage: str = "") -> None:
        """Make the pending levels."""
        with self._building:
            pending = [level for level in self.levels if self.is_pending(level)]
            work = [(level, tile) for level in pending for tile in level.tiles_under(level.bounds)]
            for done, (level, tile) in enumerate(work, 1):
                self._tile(level, *tile)
                progress(stage, done, len(work))
            self._built = True

    def _add_reduced(self) -> None:
        parent = self.levels[-1]
        width, height = math.ceil(parent.width / _STEP), math.ceil(parent.height / _STEP)
        # Strips stay strips, or each would be decoded once for every column of tiles.
        tile = (width, 64) if parent.tile_width >= parent.width else (256, 256)
        across, down = parent.downsample
        level = Level(width, height, *tile, lambda *_: None, (across * _STEP, down * _STEP))
        self._parents[level] = parent
        self.levels.append(level)

    def _is_slow(self, level: Level) -> bool:
        stored = level
        while stored in self._parents:
            stored = self._parents[stored]
        far = level.downsample[0] > _STEP * stored.downsample[0]
        return far and stored.width * stored.height > SLOW_PIXELS

    def _kept_path(self, level: Level, column: int, row: int) -> Path | None:
        if self._keep_in is None or not self._is_slow(level):
            return None
        return self._keep_in() / f"{level.width}-{column}-{row}.png"

    def _tile(self, level: Level, column: int, row: int) -> Decoded:
        key = (self._owner, level, column, row)
        # Strips and made levels cost too much to be dropped so soon.
        cheap = level.tile_width <= _WIDEST_TILE and level not in self._parents
        cache = (own_cache() if cheap else None) or self._cache
        tile = cache.get(key) or self._cache.get(key)
        if tile is None:
            if self.closed:
                raise OSError("it has been closed")
            make = self._reduce if level in self._parents else self._decode
            tile = make(level, column, row)
            cache.put(key, tile)
        return tile

    def _decode(self, level: Level, column: int, row: int) -> Decoded:
        place = level.tile_box(column, row)
        try:
            pixels = level.decode(column, row)
        except (OSError, MemoryError):
            raise
        except Exception as error:  # each codec has an error class of its own
            if self.closed:
                raise OSError("it has been closed") from error
            return Decoded(None, (place,))
        if pixels is None:
            return Decoded(None)
        if pixels.shape[0] < place.height or pixels.shape[1] < place.width:
            return Decoded(None, (place,))
        pixels = np.ascontiguousarray(pixels[: place.height, : place.width])
        return Decoded(self._convert(pixels) if self._convert else pixels)

    def _reduce(self, level: Level, column: int, row: int) -> Decoded:
        path = self._kept_path(level, column, row)
        if path:
            with suppress(OSError, ValueError, imagecodecs.PngError):
                return Decoded(imagecodecs.png_decode(path.read_bytes()))
        parent = self._parents[level]
        box = Box(*(_STEP * side for side in level.tile_box(column, row))).clipped(parent.bounds)
        large, damage = self.window(parent, box)
        pixels = np.asarray(Image.fromarray(large).reduce(_STEP))
        if path and not damage:
            # A full or read-only cache costs time, not the picture.
            with suppress(WhereSeeError), replacing(path) as scratch:
                scratch.write_bytes(imagecodecs.png_encode(pixels, level=1))
        return Decoded(pixels, tuple(map(_reduced_box, damage)))


def _reduced_box(box: Box) -> Box:
    x, y = box.x // _STEP, box.y // _STEP
    return Box(x, y, math.ceil(box.right / _STEP) - x, math.ceil(box.bottom / _STEP) - y)
