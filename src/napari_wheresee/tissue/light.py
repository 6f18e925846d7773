"""Uneven light, such as the dark corners of a photograph through a microscope."""

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_wheresee.slides.source import GLASS, RGB

Floats = NDArray[np.float64]

# The light is judged in so many blocks a side, by this percentile of so many pixels a side.
_BLOCKS, _CLEAREST, _SAMPLES = 14, 97, 24
_BLACK = 60
# The least fall in density that is corrected, and the most.
_LEAST_FALL, _MOST_FALL = 0.05, 0.6
# Most blocks must follow the surface, to within this share of its fall.
_MOST_BLOCKS, _CLOSE = 0.7, 0.14
# A stain dims one colour at least twice as much as another.
_GREYEST_STAIN = 1.8
# A block that is brighter than the surface counts for more, since tissue can only darken it.
_ABOVE, _ROUNDS = 4, 15


def light_loss(overview: RGB) -> Floats | None:
    """Return a smooth surface of lost light, as terms for `even_out_light`, or None if even."""
    side = _BLOCKS * _SAMPLES
    sample = cv2.resize(overview, (side, side), interpolation=cv2.INTER_NEAREST)
    blocks = sample.reshape(_BLOCKS, _SAMPLES, _BLOCKS, _SAMPLES, 3).swapaxes(1, 2)
    ranked = np.sort(blocks.reshape(_BLOCKS**2, -1, 3), axis=1, kind="stable")
    clearest, darker = (ranked[:, _SAMPLES**2 * each // 100] for each in (_CLEAREST, 50))
    # White is padding, or has been clipped, and black lies outside an eyepiece's field.
    lit = (clearest.min(axis=1) < GLASS) & (darker.max(axis=1) > _BLACK)
    if lit.mean() < 0.5:
        return None
    terms, loss = _terms(_BLOCKS, overview)[lit], -np.log10(clearest[lit].clip(1) / GLASS)
    weights = np.ones((len(loss), 1))
    for _ in range(_ROUNDS):
        fitted = np.linalg.lstsq(terms * weights, loss * weights)[0]
        errors = (loss - terms @ fitted).mean(axis=1, keepdims=True)
        weights = np.sqrt(np.where(errors < 0, _ABOVE, 1) / np.abs(errors).clip(0.002))
    falls = np.ptp(terms @ fitted, axis=0)
    is_light = falls.min() > _LEAST_FALL and falls.max() < _GREYEST_STAIN * falls.min()
    if not is_light or np.mean(np.abs(errors) < _CLOSE * falls.mean()) < _MOST_BLOCKS:
        return None
    fitted[0] -= (terms @ fitted).min(axis=0)
    return np.asarray(fitted)


def even_out_light(pixels: RGB, loss: Floats) -> RGB:
    """Return the whole image as if every part were lit like the brightest."""
    side = 96
    gains = 10 ** (_terms(side, pixels) @ loss).clip(0, _MOST_FALL).reshape(side, side, 3)
    size = pixels.shape[1::-1]
    planes = zip(cv2.split(pixels), cv2.split(gains.astype(np.float32)), strict=True)
    lit = [cv2.multiply(plane, cv2.resize(gain, size), dtype=cv2.CV_8U) for plane, gain in planes]
    return np.asarray(cv2.merge(lit), np.uint8)


def _terms(side: int, image: RGB) -> Floats:
    """Return the terms of a slope and a round fall-off, at the centres of side × side blocks."""
    halves = np.divide(image.shape[:2], max(image.shape[:2]))
    y, x = ((np.indices((side, side)) + 0.5) / side * 2 - 1).reshape(2, -1) * halves[:, None]
    squares = x * x + y * y
    return np.column_stack([np.ones_like(x), x, y, squares, squares**2])
