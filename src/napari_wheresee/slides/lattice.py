"""Windows resampled onto one lattice for the whole slide, so that overlapping ones agree."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_wheresee.geometry.boxes import Box
from napari_wheresee.slides.slide import Slide
from napari_wheresee.slides.source import RGB

# A whole factor this near to the wanted one is used instead: it is faster, and adds no blur.
_WHOLE_FACTOR_SLACK = 0.12


class Window(NamedTuple):
    pixels: RGB
    # The level-0 position of its corner, and the level-0 size of one of its pixels.
    origin: tuple[float, float]
    step: tuple[float, float]
    # µm per pixel: its own, and that of the file's pixels that it was made from.
    mpp: float
    source_mpp: float

    def on_slide(self, x: NDArray, y: NDArray) -> tuple[NDArray, NDArray]:
        """Convert its pixel positions, whose first centre is at 0, to level-0 positions."""
        (left, top), (across, down) = self.origin, self.step
        return left + (x.astype(float) + 0.5) * across, top + (y.astype(float) + 0.5) * down


def read_window(slide: Slide, box: Box, mpp: float, block: int, margin: int) -> Window:
    """Read whole blocks of pixels of about `mpp`, to at least `margin` pixels around `box`.

    Damage in the box is an error. In the margin it shows as glass.
    """
    assert slide.pixel_size is not None
    finest, *others = slide.reader.stored
    coarsest = mpp * (1 + _WHOLE_FACTOR_SLACK) / max(slide.pixel_size)
    level = [finest, *(each for each in others if each.downsample[0] <= coarsest)][-1]
    source = np.multiply(slide.pixel_size, level.downsample)
    spans = np.array([_span(mpp / each, block) for each in source])
    step = spans / block * level.downsample
    first = np.floor((np.array(box[:2]) / step - margin) / block).astype(int)
    count = np.ceil((np.add(box[:2], box[2:]) / step + margin) / block).astype(int) - first
    stored = Box(*(first * spans).tolist(), *(count * spans).tolist())
    pixels = slide.sound_window(level, stored, box)
    how = cv2.INTER_AREA if spans.min() > block else cv2.INTER_CUBIC
    if (spans != block).any():
        pixels = np.asarray(cv2.resize(pixels, (count * block).tolist(), interpolation=how))
    own = math.sqrt(math.prod(step * slide.pixel_size))
    return Window(pixels, tuple(first * block * step), tuple(step), own, float(source.max()))


def _span(factor: float, block: int) -> int:
    """Return how many stored pixels make one block."""
    whole = max(1, round(factor))
    return (
        whole * block if abs(whole / factor - 1) <= _WHOLE_FACTOR_SLACK else round(factor * block)
    )
