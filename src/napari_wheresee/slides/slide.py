"""The one class that the rest of the product reads pixels through."""

import math
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from napari_wheresee.common.errors import DamagedTileError, SlideError, WhereSeeError, cause_of
from napari_wheresee.common.progress import Progress, unreported
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.slides.colour import icc_converter
from napari_wheresee.slides.pixel_size import override_warning
from napari_wheresee.slides.pyramid import Pyramid
from napari_wheresee.slides.resampling import resample
from napari_wheresee.slides.scenes import file_and_scene
from napari_wheresee.slides.source import GLASS, RGB, Level, Source

if TYPE_CHECKING:
    import dask.array as da

# A level may be this much coarser than what was asked for and still be read from.
_LEVEL_SLACK = 1.05


class Slide:
    """A whole-slide image. Positions are level-0 pixels, (x, y) from the top left."""

    def __init__(
        self,
        source: Source,
        name: str,
        path: Path | None = None,
        icc: bool = True,
        keep_levels_in: Callable[[], Path] | None = None,
    ) -> None:
        self._finalizer = weakref.finalize(self, source.close)
        self.name, self.path = name, path
        self.width, self.height = source.levels[0].width, source.levels[0].height
        self.pixel_size = source.pixel_size
        self.source = source
        convert = icc_converter(source.icc_profile) if icc and source.icc_profile else None
        # None where the file has no colour profile.
        self.profile_applied = icc if source.icc_profile else None
        self.reader = Pyramid(source.levels, convert, keep_levels_in)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.reader.close()
        self._finalizer()

    @property
    def mpp(self) -> float | None:
        """µm per pixel across, or None if unknown. `pixel_size` gives across and down."""
        return self.pixel_size[0] if self.pixel_size else None

    @property
    def size_warnings(self) -> tuple[str, ...]:
        """A warning if the pixel size in use contradicts the file's own."""
        return tuple(filter(None, [override_warning(self.pixel_size, self.source.pixel_size)]))

    @property
    def notes(self) -> tuple[str, ...]:
        """Sentences on which of the file's images and planes this is. None names the file."""
        scenes, count = self.source.scenes, len(self.source.scenes.listed)
        if count < 2 or self.path is None:
            return self.source.notes
        number = file_and_scene(self.path)[1] or scenes.main
        which = f"This is image {number} of {count}" if number else f"These are all {count} images"
        return (f"{which} in the file. Each image has a result of its own.", *self.source.notes)

    @property
    def warnings(self) -> tuple[str, ...]:
        """The notes and warnings that go with every result of this slide."""
        return (*self.notes, *self.size_warnings)

    @cached_property
    def pyramid(self) -> "list[da.Array]":
        """The levels as rows × columns × RGB, fine to coarse, with missing coarse ones added."""
        from napari_wheresee.slides.display import dask_levels  # dask is slow to import

        return dask_levels(self.reader, wait=True)

    def read_region(
        self, x: int, y: int, width: int, height: int, size: tuple[int, int] | None = None
    ) -> RGB:
        """Return a region as uint8 RGB, resampled to `size` (width, height) if given.

        What lies outside the slide, or was not scanned, is white.
        """
        box = Box(int(x), int(y), int(width), int(height))
        if min(box.width, box.height, *(size or ())) < 1:
            raise WhereSeeError("A region must be at least one pixel wide and high.")
        return self.read_nested([box], size or (box.width, box.height))[0]

    @property
    def bounds(self) -> Box:
        return Box(0, 0, self.width, self.height)

    def read_nested(self, boxes: Sequence[Box], size: tuple[int, int]) -> list[RGB]:
        """Read boxes that lie in one another, smallest first, from one window where possible."""
        held: dict[Level, tuple[Box, RGB]] = {}

        def window(level: Level, box: Box) -> RGB:
            if level not in held or box.clipped(held[level][0]) != box:
                held[level] = box, self.sound_window(level, box)
                return held[level][1]
            outer, pixels = held[level]
            return pixels[box.slices_in(outer)]

        return [self._read_resampled(box, size, window) for box in reversed(boxes)][::-1]

    def read_despite_damage(self, box: Box, size: tuple[int, int], damaged: int = GLASS) -> RGB:
        def window(level: Level, box: Box) -> RGB:
            pixels, damage = self.reader.window(level, box)
            for harm in damage:
                pixels[harm.slices_in(box)] = damaged
            return pixels

        with self._explain_read_errors():
            return self._read_resampled(box, size, window)

    def overview(self, size: tuple[int, int], progress: Progress = unreported) -> RGB:
        """Return the whole slide at `size`, with damaged tiles left white."""
        with self._explain_read_errors():
            self.reader.build(progress, f"Reducing {self.name}")
        return self.read_despite_damage(self.bounds, size)

    def _read_resampled(
        self, box: Box, size: tuple[int, int], window: Callable[[Level, Box], RGB]
    ) -> RGB:
        levels = self.reader.levels
        if size == (box.width, box.height):
            return window(levels[0], box)
        wanted = max(1.0, min(box.width / size[0], box.height / size[1]))
        level = [each for each in levels if each.downsample[0] <= wanted * _LEVEL_SLACK][-1]
        across, down = level.downsample
        left, right = box.x / across, box.right / across
        top, bottom = box.y / down, box.bottom / down
        # The filter reaches past the box by one output pixel.
        reach = math.ceil(max((right - left) / size[0], (bottom - top) / size[1], 1))
        x, y = math.floor(left) - reach, math.floor(top) - reach
        outer = Box(x, y, math.ceil(right) + reach - x, math.ceil(bottom) + reach - y)
        if 0 in outer.clipped(level.bounds)[2:]:
            return np.full((size[1], size[0], 3), GLASS, np.uint8)
        return resample(window(level, outer), (left - x, top - y, right - x, bottom - y), size)

    def sound_window(self, level: Level, box: Box, needed: Box | None = None) -> RGB:
        """Read a box of a level. Damage is an error, unless outside a level-0 box `needed`."""
        with self._explain_read_errors():
            pixels, damage = self.reader.window(level, box)
        for harm in damage:
            place = Box(*np.rint(np.multiply(harm, level.downsample * 2)).astype(int).tolist())
            if needed is None or 0 not in place.clipped(needed)[2:]:
                raise DamagedTileError(self.name, place.x, place.y)
        return pixels

    @contextmanager
    def _explain_read_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise SlideError(f"Cannot read {self.name}: {cause_of(error)}.") from error
