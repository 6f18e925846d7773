"""Pillow's bilinear filter, to within one grey level, in a fraction of its time."""

import math
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from PIL import Image

from napari_wheresee.slides.source import RGB

# Halves round up, as Pillow's do.
_NUDGE = 1e-4
# Past the processor's cache, floating point is the slower way and takes four times the memory.
_LARGE = 3_000_000


def resample(pixels: RGB, within: tuple[float, ...], size: tuple[int, int]) -> RGB:
    """Return the part `within` (left, top, right, bottom), resized to `size` (width, height)."""
    left, top, right, bottom = within
    if pixels.size > _LARGE:
        image = Image.fromarray(pixels)
        return np.array(image.resize(size, Image.Resampling.BILINEAR, (left, top, right, bottom)))
    across, down = (right - left) / size[0], (bottom - top) / size[1]
    if max(across, down) <= 1:
        # In enlarging it is plain interpolation. In shrinking, OpenCV's filters change scores.
        places = np.array([[across, 0, left + (across - 1) / 2], [0, down, top + (down - 1) / 2]])
        how = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return np.asarray(cv2.warpAffine(pixels, places, size, None, how, cv2.BORDER_REPLICATE))
    for start, stop, count in ((left, right, size[0]), (top, bottom, size[1])):
        turned = cv2.transpose(pixels)
        lines = turned.reshape(len(turned), -1).astype(np.float32)
        mixed = _weights(start, stop, count, len(lines)) @ lines
        pixels = np.asarray(cv2.convertScaleAbs(mixed, beta=_NUDGE)).reshape(count, -1, 3)
    return pixels


@lru_cache(maxsize=256)
def _weights(start: float, stop: float, count: int, available: int) -> Any:
    from scipy.sparse import csr_array

    step = (stop - start) / count
    reach = max(step, 1)
    centres = start + (np.arange(count)[:, None] + 0.5) * step
    taps = np.floor(centres - reach + 0.5).astype(int) + np.arange(2 * math.ceil(reach) + 1)
    weights = 1 - np.abs(taps + 0.5 - centres) / reach
    used = (weights > 0) & (taps >= 0) & (taps < available)
    weights /= (weights * used).sum(axis=1, keepdims=True)
    rows = np.append(0, used.sum(axis=1).cumsum())
    return csr_array((weights[used].astype(np.float32), taps[used], rows), (count, available))
