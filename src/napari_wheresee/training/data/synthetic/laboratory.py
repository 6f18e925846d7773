"""What differs between laboratories: the dyes, and the scanner."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
import simplejpeg
from numpy.typing import NDArray

from napari_wheresee.slides.source import RGB
from napari_wheresee.tissue.stains import (
    DAB,
    HAEMATOXYLIN,
    Colour,
    Density,
    optical_density,
    to_pixels,
)


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


@dataclass(frozen=True)
class Dyes:
    haematoxylin: NDArray[np.float32]
    dab: NDArray[np.float32]
    # The density of a tumour nucleus.
    counterstain: float

    @classmethod
    def random(cls, rng: np.random.Generator) -> Self:
        def near(vector: NDArray[np.float32], greyness: float) -> NDArray[np.float32]:
            shifted = (vector + greyness + rng.normal(0, 0.04, 3)).clip(0.05)
            return (shifted / np.linalg.norm(shifted)).astype(np.float32)

        bluer = np.array([1, -1, 0], np.float32) * rng.uniform(-0.02, 0.1)
        return cls(
            near(HAEMATOXYLIN + bluer, rng.uniform(-0.05, 0.25)),
            near(DAB, log_uniform(rng, 0.05, 0.6) - 0.08),
            log_uniform(rng, 0.1, 0.75),
        )


@dataclass(frozen=True)
class Scanner:
    """A simulated scanner or camera. Lengths are field pixels."""

    glass: Colour
    # Glass is estimated from the slide, and never exactly.
    assumed_glass: Colour
    # Mixes densities, for duller or richer colour.
    colour: NDArray[np.float32]
    # Stray light, which greys the darkest DAB.
    flare: float
    pixel: float
    blur: float
    sharpening: float
    noise: float
    jpeg_quality: int | None
    # The density that a camera's optics add in the corners of its picture.
    vignetting: float = 0
    # The share of the light below which a camera shows black.
    black: float = 0

    @classmethod
    def random(cls, rng: np.random.Generator, coarsest: float) -> Self:
        glass = (rng.uniform(175, 250) + rng.normal(0, 5, 3)).clip(0, 255)
        richness = rng.choice([1, log_uniform(rng, 0.6, 1.3)])
        colour = (richness * np.eye(3) + (1 - richness) / 3) * log_uniform(rng, 0.9, 1.1)
        pixel = rng.choice([1, 2.1, rng.uniform(2.2, 5)], p=[0.42, 0.42, 0.16])
        error = rng.normal(0, 0.01, 3) + rng.choice([0, 0.1], p=[0.75, 0.25]) * rng.uniform(-0.8, 1)
        return cls(
            glass=tuple(glass.tolist()),
            assumed_glass=tuple((glass * (1 + error)).tolist()),
            colour=colour.astype(np.float32),
            flare=rng.choice([0, rng.uniform(0, 0.05)]),
            pixel=min(pixel, coarsest),
            blur=rng.choice([0, rng.uniform(0.5, 1.7)]),
            sharpening=rng.choice([0, rng.uniform(0.3, 1.2)], p=[0.7, 0.3]),
            noise=rng.uniform(0, 3),
            jpeg_quality=rng.choice([0, int(rng.integers(45, 95))], p=[0.35, 0.65]) or None,
        )

    def shading(self, size: int) -> Density:
        across = np.square(np.linspace(-1, 1, size, dtype=np.float32))
        return np.add.outer(across, across) * np.float32(self.vignetting / 2)

    def scan(self, density: Density, reduction: int, rng: np.random.Generator) -> Density:
        """Return a crop as the agent would get it from this scanner's file."""
        return optical_density(self.pixels(density, reduction, rng), self.assumed_glass)

    def pixels(self, density: Density, reduction: int, rng: np.random.Generator) -> RGB:
        size, mixed = len(density), np.asarray(cv2.transform(density, self.colour), np.float32)
        pixels = to_pixels(mixed, self.glass, self.flare)
        if self.black:
            gain = 1 / (1 - self.black)
            offset = (1 - gain) * np.mean(self.glass)
            pixels = np.asarray(cv2.addWeighted(pixels, gain, pixels, 0, offset), np.uint8)
        if self.blur > 0.4 * reduction:
            pixels = np.asarray(cv2.GaussianBlur(pixels, (0, 0), self.blur / reduction))
        coarse = min(size, round(size * reduction / self.pixel))
        if coarse < size:
            pixels = np.asarray(cv2.resize(pixels, (coarse, coarse), interpolation=cv2.INTER_AREA))
        # Grain and compression act on the scanner's own pixels, and average out in the context.
        if reduction <= 2 * self.pixel:
            pixels = self._digitise(pixels, rng)
        if coarse < size:
            pixels = np.asarray(cv2.resize(pixels, (size, size)))
        return pixels

    def _digitise(self, pixels: NDArray, rng: np.random.Generator) -> NDArray:
        if self.sharpening:
            blurred = cv2.GaussianBlur(pixels, (5, 5), 1.2)
            pixels = cv2.addWeighted(pixels, 1 + self.sharpening, blurred, -self.sharpening, 0)
        grain = np.frombuffer(rng.bytes(pixels.size), np.uint8).reshape(pixels.shape)
        pixels = cv2.addWeighted(pixels, 1, grain, self.noise / 74, -self.noise * 127.5 / 74)
        if self.jpeg_quality:
            stream = simplejpeg.encode_jpeg(pixels, int(self.jpeg_quality), colorsubsampling="420")
            pixels = simplejpeg.decode_jpeg(stream)
        return pixels
