"""What every backend hands over: tiled levels, and the facts that the file states."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from napari_wheresee.geometry.boxes import Box
from napari_wheresee.slides.scenes import Scenes

RGB = NDArray[np.uint8]
PixelSize = tuple[float, float]

GLASS = 255
MAX_SIDE = 1_000_000
MAX_PIXELS = 200_000_000_000
# Tiles, strips and pictures that can only be decoded in one piece.
MAX_DECODED_PIXELS = 400_000_000
# Focal planes, time points and pages of one image.
MAX_PLANES = 1000


class RefusedError(Exception):
    """A backend's reason for not opening a file, as a clause."""


@dataclass(frozen=True, eq=False)
class Level:
    """One resolution. `decode(column, row)` gives a tile, or None where none is stored."""

    width: int
    height: int
    tile_width: int
    tile_height: int
    decode: Callable[[int, int], RGB | None]
    downsample: tuple[float, float] = (1.0, 1.0)

    @property
    def bounds(self) -> Box:
        return Box(0, 0, self.width, self.height)

    def tile_box(self, column: int, row: int) -> Box:
        width, height = self.tile_width, self.tile_height
        return Box(column * width, row * height, width, height).clipped(self.bounds)

    def spread_tiles(self, most: int) -> list[tuple[int, int]]:
        """Return up to `most` tiles spread evenly over the level, without listing them all."""
        columns, rows = -(-self.width // self.tile_width), -(-self.height // self.tile_height)
        across = min(columns, max(math.isqrt(most), most // rows))
        down = min(rows, most // across)
        return [
            (int((x + 0.5) * columns / across), int((y + 0.5) * rows / down))
            for y in range(down)
            for x in range(across)
        ]

    def tiles_under(self, box: Box) -> list[tuple[int, int]]:
        box = box.clipped(self.bounds)
        if not (box.width and box.height):
            return []
        columns = range(box.x // self.tile_width, math.ceil(box.right / self.tile_width))
        rows = range(box.y // self.tile_height, math.ceil(box.bottom / self.tile_height))
        return [(column, row) for row in rows for column in columns]


@dataclass(frozen=True)
class Source:
    """An opened image. `levels` run from fine to coarse."""

    levels: list[Level]
    pixel_size: PixelSize | None = None
    icc_profile: bytes | None = None
    not_brightfield: str | None = None
    bounds_offset: tuple[int, int] = (0, 0)
    close: Callable[[], object] = lambda: None
    scenes: Scenes = Scenes()  # noqa: RUF009  it is a tuple
    # What was chosen in reading it, as sentences for the user.
    notes: tuple[str, ...] = ()
    # Of a Hamamatsu scan: nanometres from the middle of the glass to the middle of the image.
    centre_on_glass: tuple[float, float] | None = None


def names_side_picture(text: str) -> bool:
    """Whether a name or description marks a label, macro or thumbnail picture."""
    pattern = r"^\s*(label|macro|thumbnail|overview)([ _]?image)?(\s+\d+x\d+.*|\s+-.*)?\s*$"
    return bool(re.search(pattern, text, re.IGNORECASE | re.MULTILINE))


def scene_number(scenes: Scenes, wanted: int | None) -> int:
    if wanted and wanted > max(1, len(scenes.listed)):
        raise RefusedError(f"it has no image {wanted}, only {max(1, len(scenes.listed))}")
    return wanted or scenes.main or 1


def check_size(width: int, height: int) -> None:
    if width < 1 or height < 1:
        raise RefusedError("its header gives it no pixels")
    if max(width, height) > MAX_SIDE or width * height > MAX_PIXELS:
        raise RefusedError(
            f"its header claims {width:,} × {height:,} pixels, past the limit of "
            f"{MAX_SIDE:,} a side or {MAX_PIXELS // 10**9} gigapixels"
        )


def check_planes(count: int) -> None:
    if count > MAX_PLANES:
        raise RefusedError(f"it claims {count:,} planes, past the limit of {MAX_PLANES:,}")


def check_decodable(width: int, height: int) -> None:
    if width * height > MAX_DECODED_PIXELS:
        raise RefusedError(
            f"it holds {width:,} × {height:,} pixels in one piece, past the limit of "
            f"{MAX_DECODED_PIXELS // 10**6} megapixels; save it as a tiled TIFF"
        )


def align_levels(levels: list[Level]) -> list[Level]:
    """Give each level its true downsample, from sizes alone, and drop those that fit none."""
    base, *others = sorted(levels, key=lambda level: -level.width * level.height)
    kept = [base]
    for level in others:
        found = place_level(level, base)
        if found and found.downsample[0] > 1.2 * kept[-1].downsample[0]:
            kept.append(found)
    return kept


def place_level(level: Level, base: Level) -> Level | None:
    """Return the level with its downsample from `base`, or None if its size fits none."""
    across, down = base.width / level.width, base.height / level.height
    ratio = across if base.width >= base.height else down

    def spare(factor: float) -> tuple[float, float]:
        return level.width - base.width / factor, level.height - base.height / factor

    # Writers that halve and round drift from the true factor; the pixels do not.
    for factor in (2 ** round(math.log2(ratio)), round(ratio)):
        if factor and all(abs(extra) <= 1 for extra in spare(factor)):
            return replace(level, downsample=(factor, factor))
    if level.width % level.tile_width == 0 and level.height % level.tile_height == 0:
        factor = 2 ** math.ceil(math.log2(max(across, down)))
        extra_x, extra_y = spare(factor)
        if extra_x < level.tile_width and extra_y < level.tile_height:
            width, height = math.ceil(base.width / factor), math.ceil(base.height / factor)
            return replace(level, width=width, height=height, downsample=(factor, factor))
    if all(abs(extra) <= 2 for extra in spare(ratio)):
        return replace(level, downsample=(across, down))
    return None


@dataclass(frozen=True)
class Format:
    """A kind of file or folder that holds a slide."""

    # What is looked for in a folder of slides.
    suffixes: tuple[str, ...]
    # Given the file's first bytes, or none for a folder.
    recognises: Callable[[Path, bytes], bool]
    # Given the number of a scene, or None for the main one.
    open: Callable[[Path, int | None], Source]
    # Lists the file's images without reading any pixels.
    scenes: Callable[[Path], Scenes] = lambda _: Scenes()
