"""Nuclei as a nuclear marker shows them: each its own shade, from speckled tan to black."""

import cv2
import numpy as np

from napari_wheresee.cells.inputs import Plane
from napari_wheresee.training.data.synthetic.laboratory import log_uniform
from napari_wheresee.training.data.synthetic.swatch import soften

from bundled_training.sections.canvas import Channel
from bundled_training.sections.noise import Rng, noise_like
from bundled_training.sections.section import Label

# The height of a centre that is surely a nucleus's, and the pixels that such a nucleus reaches.
_SURE, _REACH = 0.6, 14
# A painted nucleus is just where its label says, so it counts for more than a marked one.
_TRUST = 1.6
# In pixels.
_DRAWN_RADII = (6, 19)


def for_each_nucleus(cut: Plane, rng: Rng) -> Plane:
    """Return a random number under 1 in and by each sure nucleus, and 1 elsewhere."""
    beside = (cut[Channel.CENTRE] < _SURE).view(np.uint8)
    distance, nearest = cv2.distanceTransformWithLabels(beside, cv2.DIST_L2, 3)
    return np.where(distance < _REACH, rng.random(nearest.max() + 1, np.float32)[nearest], 1)


def paint_nuclei(cut: Plane, rng: Rng) -> tuple[Plane, Plane]:
    """Return the DAB, and how far each pixel lies in a stained nucleus. The labels in `cut` follow.

    Cells of every kind are painted alike, so that a brown nucleus is no sign of tumour.
    """
    share = rng.choice([log_uniform(rng, 0.05, 0.5), rng.uniform(0.3, 0.99)])
    paleness = for_each_nucleus(cut, rng) / share
    if rng.random() < 0.6:
        _draw_large_nuclei(cut, paleness, rng)
    nucleus = cut[Channel.NUCLEUS]
    # Strong DAB spreads a little beyond its nucleus.
    edge, sharpness = rng.uniform(0.25, 0.5), rng.uniform(1.5, 6)
    stained = (0.5 + sharpness * (soften(nucleus, 1) - edge)).clip(0, 1) * soften(paleness < 1, 0.7)
    stained *= soften(nucleus, 1.5) > 0.05
    np.maximum(cut[Channel.TRUST], _TRUST * (stained > 0.3), out=cut[Channel.TRUST])
    paleness = soften(paleness.clip(0, 1), 0.7) ** 2
    speckles = rng.uniform(0.05, 0.3) + rng.uniform(0, 0.7) * paleness
    grain = 1 + speckles * noise_like(nucleus, int(rng.choice([3, 5])), rng)
    grain += rng.uniform(0, 0.3) * noise_like(nucleus, 10, rng)
    chromatin = 1 + rng.uniform(0, 1) * (cut[Channel.COUNTERSTAIN].clip(0, 1) - 0.6)
    darkness = log_uniform(rng, 0.35, 3.5) * np.exp(-rng.uniform(0.5, 2.5) * paleness)
    return np.asarray(darkness * stained * grain.clip(0.1) * chromatin, np.float32), stained


def _draw_large_nuclei(cut: Plane, paleness: Plane, rng: Rng) -> None:
    """The data have few that are very large, or that touch in clumps."""
    side, most = len(paleness), _DRAWN_RADII[1]
    usual, ragged = log_uniform(rng, 8, 14), rng.uniform(0.02, 0.14) * noise_like(paleness, 10, rng)
    placed: list[tuple[np.ndarray, float]] = []
    for _ in range(rng.integers(6, 30)):
        radius = float(np.clip(usual * rng.lognormal(0, 0.25), *_DRAWN_RADII))
        centre, angle = rng.uniform(0, side, 2), rng.uniform(0, 2 * np.pi)
        along = np.array([np.cos(angle), np.sin(angle)])
        if placed and rng.random() < 0.45:
            centre = placed[-1][0] + along[::-1] * (placed[-1][1] + radius) * rng.uniform(0.85, 1.1)
        if any(np.hypot(*(centre - other)) < 0.84 * (radius + its) for other, its in placed):
            continue
        window = tuple(
            slice(max(0, int(at) - 2 * most), max(0, int(at) + 2 * most)) for at in centre
        )
        y, x = (np.arange(side)[span] - at for span, at in zip(window, centre, strict=True))
        y, stretch = y[:, None], log_uniform(rng, 1, 1.45)
        axes = (x * along[0] + y * along[1]) / stretch, (y * along[0] - x * along[1]) * stretch
        inside = np.hypot(*axes) / radius + ragged[window] < 1
        bump = np.exp(-(x * x + y * y) / (2 * np.clip(0.33 * radius, 2.5, 5) ** 2))
        cut[Channel.CENTRE][window][inside] = bump[inside]
        cut[Channel.NUCLEUS][window][inside] = 1
        # Or a large nucleus in stroma would teach that size tells nothing.
        cut[Channel.LABEL][window][inside] = Label.UNKNOWN
        paleness[window][inside] = rng.uniform(0, 0.95)
        placed.append((centre, radius))
