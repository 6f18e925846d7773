"""Drawn blood and pigment: brown, sometimes in rings, and no membrane."""

import numpy as np

from napari_wheresee.training.data.synthetic.swatch import (
    Map,
    Part,
    Swatch,
    blobs,
    depth,
    ellipses,
    noise,
    soften,
    warp_edges,
)

_SIZE = 512


def draw_blood(rng: np.random.Generator) -> Swatch:
    """Draw red cells of about 5 µm, with pale middles and no nuclei."""
    cells = _scatter(rng, int(rng.integers(250, 700)), (11, 8))
    inward = depth(cells > 0)
    body = cells * (1 - rng.uniform(0.2, 0.7) * (inward / 7).clip(0, 1))
    return Swatch.of(
        {
            Part.COVER: np.ones_like(body),
            Part.CHROMATIN: 1.3 * soften(_scatter(rng, 8, (10, 9)), 0.8),
            Part.SPOTS: soften(body, 0.8),
            Part.REFRACTILE: 2 * np.exp(-inward / 2) * (cells > 0),
        }
    )


def draw_pigment(rng: np.random.Generator) -> Swatch:
    """Draw clumps of granules, as in macrophages."""
    clumps = soften(blobs(rng, _SIZE, rng.uniform(25, 55), rng.uniform(0.12, 0.4)), 3)
    granules = clumps * (noise(rng, _SIZE, rng.uniform(3, 7)) + 0.6).clip(0, 1.6)
    return Swatch.of(
        {
            Part.COVER: np.ones_like(clumps),
            Part.CHROMATIN: soften(_scatter(rng, int(rng.integers(30, 110)), (13, 8)), 0.8),
            Part.CYTOPLASM: 0.6 + 0.25 * noise(rng, _SIZE, 9),
            Part.SPOTS: soften(granules, 0.7),
        }
    )


def _scatter(rng: np.random.Generator, count: int, radii: tuple[float, float]) -> Map:
    centres = rng.uniform(0, _SIZE, (count, 2))
    sizes = np.array(radii) * rng.lognormal(0, 0.15, centres.shape)
    drawn = ellipses(_SIZE, centres, sizes, rng.uniform(0, 3, count), rng.uniform(0.7, 1.3, count))
    return warp_edges(rng, drawn, 12, 1.2)
