"""Simulated microscope cameras, which only the bundled models were trained for."""

from dataclasses import replace

import numpy as np

from napari_wheresee.training.data.synthetic.laboratory import Scanner, log_uniform


def random_camera(rng: np.random.Generator, coarsest: float) -> Scanner:
    """Return a microscope's camera: coarser and duller, with exposure and white set by eye."""
    scanner = Scanner.random(rng, coarsest)
    glass = rng.uniform(145, 275) * rng.lognormal(0, 0.04, 3)
    assumed = (glass * rng.lognormal(0, 0.012, 3)).clip(0, 255)
    richness = log_uniform(rng, 0.55, 1.25)
    colour = (richness * np.eye(3) + (1 - richness) / 3) * log_uniform(rng, 0.8, 1.15)
    return replace(
        scanner,
        glass=tuple(glass.tolist()),
        assumed_glass=tuple(assumed.tolist()),
        colour=colour.astype(np.float32),
        flare=rng.uniform(0, 0.08),
        pixel=rng.uniform(2, coarsest),
        blur=rng.uniform(0, 2.6),
        vignetting=rng.choice([0, rng.uniform(0, 0.08)]),
    )


def with_tone_curve(scanner: Scanner, rng: np.random.Generator) -> Scanner:
    """Return the scanner with the contrast and the sharpening that a camera may add."""
    return replace(
        scanner,
        colour=scanner.colour * np.float32(log_uniform(rng, 0.75, 1.9)),
        flare=0,
        black=rng.choice([0, rng.uniform(0, 0.15)]),
        sharpening=rng.choice([0, rng.uniform(0.3, 2)]),
    )
