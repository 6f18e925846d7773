"""Drawn stroma: collagen, fibroblasts, lymphocytes, red cells, fat and pigment."""

import cv2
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


def draw_stroma(rng: np.random.Generator, size: int = 1024, fat: bool = False) -> Swatch:
    flow = noise(rng, size, 400) * 0.9

    def scatter(density: float, long: float, short: float, clustered: bool) -> Map:
        """Draw cells, about `density` of them in each square of 100 pixels a side."""
        centres = rng.uniform(0, size - 1, (round(density * size**2 / 1e4), 2))
        if clustered:
            centres = centres[blobs(rng, size, 220, 0.2)[tuple(centres.astype(int).T)]]
        radii = np.array([long, short]) * rng.lognormal(0, 0.18, centres.shape)
        angles = flow[tuple(centres.astype(int).T[::-1])] + rng.normal(0, 0.2, len(centres))
        drawn = ellipses(size, centres, radii, angles, rng.uniform(0.7, 1.4, len(centres)))
        return warp_edges(rng, drawn, 12, 1.2)

    spindles = scatter(rng.uniform(0.5, 2), 18, 5, False)
    lymphocytes = scatter(rng.uniform(0.5, 8), 10, 9, True) + scatter(0.4, 10, 8, False)
    nuclei = np.maximum(spindles, 1.3 * lymphocytes.clip(0, 1.4))
    red_cells = scatter(rng.uniform(0.1, 3), 11, 8, True) > 0
    fibres = _fibres(rng, flow)
    solid, walls = np.ones_like(flow), np.zeros_like(flow)
    if fat:
        holes = depth(scatter(0.3, 95, 80, False) == 0)
        solid, walls = soften(holes > 0, 1), np.exp(-((holes - 2) ** 2) / 3) * (holes > 0)
    granules = blobs(rng, size, 45, 0.03) * (noise(rng, size, 4) > 0.2)
    return Swatch.of(
        {
            Part.COVER: np.ones_like(flow),
            Part.CHROMATIN: soften(nuclei * (1 + 0.22 * noise(rng, size, 3)), 0.8) * solid,
            Part.CYTOPLASM: (0.3 + soften(fibres, 2.5) + 0.2 * noise(rng, size, 9)) * solid,
            Part.SPOTS: soften(granules, 0.8) * solid,
            Part.REFRACTILE: (fibres + 2 * np.exp(-depth(red_cells) / 2) * red_cells) * solid
            + walls,
        }
    )


def _fibres(rng: np.random.Generator, flow: Map) -> Map:
    size = len(flow)
    points = rng.uniform(0, size - 1, (round(rng.uniform(1.5, 4) * size**2 / 1000), 2))
    paths = [points]
    for _ in range(6):
        angles = flow[tuple(paths[-1].clip(0, size - 1).astype(int).T[::-1])]
        angles = angles + rng.normal(0, 0.45, len(points))
        paths.append(paths[-1] + 7 * np.stack([np.cos(angles), np.sin(angles)], axis=1))
    canvas = np.zeros((size, size), np.uint8)
    lines = list(np.stack(paths, axis=1).astype(np.int32))
    cv2.polylines(canvas, lines, False, 255, 1, cv2.LINE_AA)
    return soften(canvas / 255, 0.7) * (1 + 0.5 * noise(rng, size, 14)).clip(0)
