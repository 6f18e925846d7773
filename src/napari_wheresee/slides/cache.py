"""One memory budget for the decoded tiles of all open slides."""

import os
import threading
from collections.abc import Hashable
from typing import NamedTuple

from cachetools import LRUCache

from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.slides.source import RGB

DEFAULT_MEGABYTES = 256
# About what one batch of tiles decodes.
_PASSING_MEGABYTES = 32
_ENTRY_BYTES = 512


class Decoded(NamedTuple):
    """Pixels (None for glass), and the boxes of their level where decoding failed."""

    pixels: RGB | None
    damage: tuple[Box, ...] = ()


def _bytes_of(tile: Decoded) -> int:
    return _ENTRY_BYTES + (0 if tile.pixels is None else tile.pixels.nbytes)


class TileCache:
    def __init__(self, megabytes: int) -> None:
        self.megabytes = megabytes
        self._tiles: LRUCache[tuple[Hashable, ...], Decoded] = LRUCache(
            megabytes * 2**20, getsizeof=_bytes_of
        )
        # An image in one strip may outgrow the budget, and must not be decoded for every read.
        self._oversize: dict[tuple[Hashable, ...], Decoded] = {}
        self._lock = threading.Lock()

    @property
    def used_bytes(self) -> int:
        return int(self._tiles.currsize)

    def get(self, key: tuple[Hashable, ...]) -> Decoded | None:
        with self._lock:
            return self._tiles.get(key) or self._oversize.get(key)

    def put(self, key: tuple[Hashable, ...], tile: Decoded) -> None:
        with self._lock:
            if _bytes_of(tile) <= self._tiles.maxsize:
                self._tiles[key] = tile
            else:
                self._oversize = {key: tile}

    def forget(self, owner: Hashable) -> None:
        """Drop the tiles whose key starts with `owner`."""
        with self._lock:
            for tiles in (self._tiles, self._oversize):
                for key in [key for key in tiles if key[0] == owner]:
                    del tiles[key]


_caches: dict[str, TileCache] = {}
_own = threading.local()


def cache_for_pass(threads: int) -> TileCache:
    """Return a small cache for one pass over a slide, which spares the viewer's tiles."""
    return TileCache(min(threads * _PASSING_MEGABYTES, shared_cache().megabytes))


def use_own_cache(cache: TileCache) -> None:
    """Make this thread keep what it decodes in `cache`."""
    _own.cache = cache


def own_cache() -> TileCache | None:
    return getattr(_own, "cache", None)


def shared_cache() -> TileCache:
    setting = os.environ.get("WHERESEE_CACHE_MB", str(DEFAULT_MEGABYTES))
    if not setting.isdecimal():
        raise WhereSeeError(f"WHERESEE_CACHE_MB must be a number of megabytes, not {setting!r}.")
    return _caches.setdefault(setting, TileCache(int(setting)))
