"""Choosing the sharpest of a scan's focal planes."""

from collections.abc import Sequence
from contextlib import suppress

import cv2
import numpy as np

from napari_wheresee.slides.source import Level

_SEARCHED, _COMPARED, _WIDEST = 100, 9, 1024


def sharpest(planes: Sequence[Level]) -> tuple[int, tuple[str, ...]]:
    """Return the index of the sharpest plane, and a note for the user if there was a choice."""
    if len(planes) < 2:
        return 0, ()
    middle = planes[len(planes) // 2]
    # Glass has no focus, so the planes are compared where the middle one has most to show.
    places = sorted(middle.spread_tiles(_SEARCHED), key=lambda at: -_grey(middle, at).std())
    steepness = [sum(_steepness(_grey(each, at)) for at in places[:_COMPARED]) for each in planes]
    best = int(np.argmax(steepness))
    return best, (f"Of {len(planes)} focal planes the sharpest, plane {best + 1}, is used.",)


def _grey(plane: Level, place: tuple[int, int]) -> np.ndarray:
    with suppress(ValueError, RuntimeError):  # a damaged tile is reported when it is scored
        if (pixels := plane.decode(*place)) is not None:
            box = plane.tile_box(*place)
            green = pixels[: box.height, : box.width, 1]
            top, left = (max(0, side - _WIDEST) // 2 for side in green.shape)
            return green[top : top + _WIDEST, left : left + _WIDEST].astype(np.float32)
    return np.zeros((1, 1), np.float32)


def _steepness(grey: np.ndarray) -> float:
    """Return how steep the edges are, after smoothing so that the noisiest plane does not win."""
    return float(cv2.Laplacian(cv2.GaussianBlur(grey, (0, 0), 1.5), cv2.CV_32F).var())
