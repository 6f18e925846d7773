"""Drawn carcinoma: sheets, nests and glands of cells with nuclei and outlines."""

from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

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

Growth = Literal["sheets", "nests", "cords", "glands"]
GROWTHS: tuple[Growth, ...] = ("sheets", "nests", "glands", "nests", "cords", "sheets", "glands")

# Island size in pixels, and the share of the area that islands cover.
_ISLANDS = {
    "sheets": ((200, 400), (0.75, 0.97)),
    "nests": ((110, 280), (0.35, 0.7)),
    "cords": ((45, 90), (0.2, 0.45)),
    "glands": ((200, 340), (0.45, 0.7)),
}


def draw_tumour(rng: np.random.Generator, growth: Growth, size: int = 1024) -> Swatch:
    grain, share = (rng.uniform(*span) for span in _ISLANDS[growth])
    islands = blobs(rng, size, grain, share)
    spacing = rng.uniform(30, 66)
    if growth == "glands":
        labels, seeds, angles = _gland_cells(rng, islands, spacing)
        spacing *= 0.72
    else:
        labels, seeds, angles = _packed_cells(rng, islands, spacing)
    bent = warp_edges(rng, warp_edges(rng, labels, 22, rng.uniform(2, 5)), 7, rng.uniform(0.6, 1.5))
    labels = bent.astype(np.int32)
    inside = labels > 0
    kernel = np.ones((2, 2), np.uint8)
    from_outline = depth(
        cv2.morphologyEx(labels.astype(np.float32), cv2.MORPH_GRADIENT, kernel) == 0
    )

    def by_cell(spread: float) -> Map:
        return rng.lognormal(0, spread, len(seeds) + 1).astype(np.float32)[labels]

    nuclei = _nuclei(rng, size, seeds, angles, spacing) * (inside & (from_outline > 2.5))
    in_nucleus = soften(nuclei > 0, 1)
    texture = 1 + rng.uniform(0.08, 0.32) * (noise(rng, size, 2.5) + noise(rng, size, 8))
    vacuoles = soften(blobs(rng, size, 22, rng.uniform(0.001, 0.1)) & (from_outline > 3), 1.2)
    body = (
        soften(inside * by_cell(0.25), 1.5)
        * (1 - rng.uniform(0.45, 0.95) * in_nucleus)
        * (1 - 0.8 * vacuoles)
    )
    cover = soften(
        cv2.dilate((inside | (islands & (growth == "glands"))).astype(np.uint8), kernel), 1.5
    )
    outlines = _outlines(rng, from_outline, inside, soften(by_cell(0.18), 2))
    return Swatch.of(
        {
            Part.COVER: cover,
            Part.CHROMATIN: _chromatin(rng, nuclei),
            Part.CYTOPLASM: body * texture * (1 + 0.15 * noise(rng, size, 150)),
            Part.SPOTS: in_nucleus * texture * by_cell(0.3) * (by_cell(1) > rng.uniform(0.3, 1.8)),
            Part.REFRACTILE: inside * (noise(rng, size, 2.5) - 0.6).clip(0) * 0.6
            + np.exp(-(from_outline**2) / 2) * rng.uniform(0, 0.7) ** 2,
            **outlines,
        }
    )


def _nearest_seed(seeds: NDArray, size: int, stretch: float = 1) -> NDArray[np.int32]:
    points = np.indices((size, size))[::-1].reshape(2, -1).T
    nearest = KDTree(seeds / (stretch, 1)).query(points / (stretch, 1))[1]
    return (np.asarray(nearest).reshape(size, size) + 1).astype(np.int32)


def _packed_cells(
    rng: np.random.Generator, islands: NDArray[np.bool_], spacing: float
) -> tuple[NDArray[np.int32], NDArray, NDArray]:
    size, stretch = len(islands), rng.uniform(1, 1.45)
    across, down = np.arange(0, size, spacing * stretch**0.5), np.arange(0, size, spacing * 0.87)
    grid = np.stack(np.meshgrid(across, down), axis=-1)
    grid[::2, :, 0] += spacing / 2
    seeds = grid.reshape(-1, 2) + rng.normal(0, spacing * 0.2, (grid.size // 2, 2))
    seeds = seeds[rng.random(len(seeds)) > 0.12].clip(0, size - 1)
    labels = _nearest_seed(seeds, size, stretch)
    tumour = np.append(False, islands[tuple(seeds.astype(int).T[::-1])])[labels]
    # Cells at the rim of a nest bulge instead of ending in corners.
    return (
        labels * (soften(tumour, spacing / 8) > 0.55) * tumour,
        seeds,
        rng.normal(0, 0.9, len(seeds)),
    )


def _gland_cells(
    rng: np.random.Generator, islands: NDArray[np.bool_], spacing: float
) -> tuple[NDArray[np.int32], NDArray, NDArray]:
    """Lay out columnar cells around a lumen, from a row of seeds along each island's wall."""
    wall, inward = rng.uniform(55, 105), depth(islands)
    rings, _ = cv2.findContours((inward > 0.35 * wall).astype(np.uint8), cv2.RETR_LIST, 1)
    seeds = np.concatenate([ring[:: round(spacing * 0.55), 0] for ring in rings]).astype(float)
    seeds = (seeds + rng.normal(0, spacing * 0.09, seeds.shape)).clip(0, len(islands) - 1)
    down, across = (
        slope[tuple(seeds.astype(int).T[::-1])]
        for slope in np.array(np.gradient(soften(inward, 6)))
    )
    labels = _nearest_seed(seeds, len(islands)) * (islands & (inward < wall))
    return labels, seeds, np.arctan2(down, across)


def _nuclei(
    rng: np.random.Generator, size: int, seeds: NDArray, angles: NDArray, spacing: float
) -> Map:
    count = len(seeds)
    radius = spacing * rng.uniform(0.27, 0.42) * rng.lognormal(0, 0.17, count)
    oval = rng.uniform(1, 1.35, count)
    # The section misses some nuclei.
    shades = rng.lognormal(0, 0.22, count) * (rng.random(count) > 0.12)
    centres = seeds + rng.normal(0, spacing * 0.05, seeds.shape)
    drawn = ellipses(size, centres, np.stack([radius * oval, radius / oval], 1), angles, shades)
    return warp_edges(rng, drawn, 14, 1.1)


def _chromatin(rng: np.random.Generator, nuclei: Map) -> Map:
    size, inward = len(nuclei), depth(nuclei > 0)
    rim = np.exp(-inward / 2) * rng.uniform(0.2, 1.1)
    clumps = rng.uniform(0.1, 0.3) * (noise(rng, size, 2.6) + 0.7 * noise(rng, size, 6))
    nucleoli = (noise(rng, size, 7) > 1.9) * (inward > 4) * rng.uniform(0.2, 1.2)
    return soften(nuclei * (0.75 + rim + clumps + nucleoli), 0.7)


def _outlines(
    rng: np.random.Generator, from_outline: Map, inside: NDArray[np.bool_], shade: Map
) -> dict[Part, Map]:
    size = len(inside)
    # Membranes cut at a slant look wider, and the rim of a nest has one membrane, not two.
    width = rng.uniform(0.9, 2.2) * np.exp(0.28 * noise(rng, size, 22))
    touching = 0.25 + 0.75 * (2 * soften(inside, 3) - 1).clip(0)
    grain = 1 + rng.uniform(0.1, 0.3) * noise(rng, size, 3.5)
    grain = grain + rng.uniform(0.12, 0.3) * noise(rng, size, 16)
    darkness = shade * grain * (1 + 0.13 * noise(rng, size, 200))
    darkness = darkness * np.maximum(touching, rng.uniform(0.3, 1))
    # Where neighbours have shrunk apart, each shows its own membrane.
    parted = (noise(rng, size, 26) - rng.uniform(0.3, 1.5)).clip(0, 1.2) * 3.5
    line = np.exp(-0.5 * ((from_outline - parted) / width) ** 2) * darkness
    arcs = soften(blobs(rng, size, rng.uniform(18, 45), rng.uniform(0.3, 0.55)), 3)
    halo = np.exp(-0.5 * (from_outline / (2.4 * width)) ** 2) * darkness
    return {Part.ARCS: line * arcs, Part.GAPS: line * (1 - arcs), Part.HALO: halo}
