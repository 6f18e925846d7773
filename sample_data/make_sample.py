"""Draws synthetic-her2.tiff: one tile-sized area for each score, and no real tissue."""

from pathlib import Path

import cv2
import numpy as np
import tifffile

from napari_wheresee.tissue.stains import DAB, HAEMATOXYLIN, Density, to_pixels
from napari_wheresee.training.data.synthetic.laboratory import Dyes
from napari_wheresee.training.data.synthetic.layers import Crop, DrawnLayer, FlatLayer, Placement
from napari_wheresee.training.data.synthetic.scene import Stack, render
from napari_wheresee.training.data.synthetic.staining import Staining
from napari_wheresee.training.data.synthetic.stroma import draw_stroma
from napari_wheresee.training.data.synthetic.swatch import Swatch, noise, soften
from napari_wheresee.training.data.synthetic.tumour import Growth, draw_tumour

MPP, SIDE, ZONE_PIXEL = 0.23, 2048, 4
GLASS = (240, 239, 243)
DYES = Dyes(HAEMATOXYLIN + np.float32([0.08, 0, 0.04]), DAB + np.float32([0.07, 0.02, 0]), 0.3)
# In reading order: 0, 1+, 2+, 3+.
AREAS: list[tuple[Growth, Staining]] = [
    ("nests", Staining()),
    ("nests", Staining(1, membrane=0.24, completeness=0.15, cytoplasm=0.04)),
    ("glands", Staining(2, membrane=0.6, completeness=0.9, halo=0.05, cytoplasm=0.06)),
    ("nests", Staining(3, membrane=0.9, completeness=0.95, halo=0.5, cytoplasm=0.22)),
]


def draw_core(rng: np.random.Generator, growth: Growth, staining: Staining) -> Density:
    def layer(swatch: Swatch, stain: Staining) -> DrawnLayer:
        return DrawnLayer(Placement(swatch, np.eye(2, 3)), stain.matrix(DYES, 0.2, 0.05))

    size = SIDE // ZONE_PIXEL
    radius = np.hypot(*(np.indices((size, size)) - size / 2)) / (size / 2)
    outside = soften(
        radius + 0.012 * noise(rng, size, 50) + 0.003 * noise(rng, size, 6) > 0.93, 0.6
    )
    stack: Stack = [
        (layer(draw_stroma(rng, SIDE), Staining()), None),
        (layer(draw_tumour(rng, growth, SIDE), staining), None),
        (FlatLayer(np.zeros(3, np.float32)), outside),
    ]
    return render(stack, Crop(SIDE / 2, SIDE / 2, SIDE, 1), ZONE_PIXEL)


def main() -> None:
    rng = np.random.default_rng(2026)
    cores = [to_pixels(draw_core(rng, *area), GLASS) for area in AREAS]
    image = np.vstack([np.hstack(cores[:2]), np.hstack(cores[2:])])
    with tifffile.TiffWriter(Path(__file__).with_name("synthetic-her2.tiff")) as tiff:
        for step in (1, 4, 16):
            tiff.write(
                cv2.resize(image, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA),
                tile=(256, 256),
                compression="jpeg",
                compressionargs={"level": 78},
                resolution=(1e4 / MPP / step,) * 2,
                resolutionunit="centimeter",
                subfiletype=int(step > 1),
                description="Synthetic HER2 slide: drawn cells, no real tissue.",
                metadata=None,
            )


if __name__ == "__main__":
    main()
