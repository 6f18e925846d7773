"""The last refinement: a smooth, dense shift that makes the two stains most alike."""

import cv2
import numpy as np

from napari_wheresee.alignment.low_power import Picture, mean_around, pixel_grid

_REDUCTIONS, _STEPS = (4, 2, 1), 6
# In the pixels of a reduction: the detail that is compared, the window of one step, and the
# smoothing of the whole shift after each step, which keeps the tissue from being torn to fit.
_FINEST, _COARSEST, _WINDOW, _STIFFNESS = 1, 20, 2, 4
_DAMPING = 0.01


def dense_shift(fixed: Picture, moving: Picture, known: Picture, shift: Picture) -> Picture:
    """Return how far from each pixel of `fixed` its tissue lies in `moving`, as (x, y).

    `known` is 1 where the two may be compared, and `shift` is the present guess.
    """
    for reduction in _REDUCTIONS:
        size = [max(2, side // reduction) for side in fixed.shape[::-1]]
        own, other, weights, shift = (
            np.asarray(cv2.resize(each, size, interpolation=cv2.INTER_AREA), np.float32)
            for each in (fixed, moving, known, shift)
        )
        own, other = _detail(own, weights), _detail(other, weights)
        grid = pixel_grid(*own.shape)
        for _ in range(_STEPS):
            ends = grid + shift / reduction
            moved = cv2.remap(other, ends, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
            shift = _blur(shift + reduction * _step(own, moved, weights), _STIFFNESS)
    return shift


def _detail(stain: Picture, weights: Picture) -> Picture:
    detail = mean_around(stain, weights, _FINEST) - mean_around(stain, weights, _COARSEST)
    return detail / np.sqrt(np.sum(weights * detail**2) / (weights.sum() + 1e-6) + 1e-6)


def _step(own: Picture, moved: Picture, weights: Picture) -> Picture:
    """Return the change of the shift from one step of the Lucas–Kanade method."""
    down, across = np.gradient((own + moved) / 2) * weights
    error = own - moved
    xx, yy, xy, x, y = (
        _blur(each, _WINDOW)
        for each in (across**2, down**2, across * down, across * error, down * error)
    )
    xx, yy = xx + _DAMPING, yy + _DAMPING
    return np.dstack([yy * x - xy * y, xx * y - xy * x]) / (xx * yy - xy**2)[..., None]


def _blur(picture: Picture, sigma: float) -> Picture:
    return np.asarray(cv2.GaussianBlur(picture, (0, 0), sigma), np.float32)
