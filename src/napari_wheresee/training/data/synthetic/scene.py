"""A training tile: layers that are rendered only where the agent looks."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_wheresee.agent.config import AgentConfig
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.slides.source import RGB
from napari_wheresee.tissue.stains import Colour, Density, to_pixels
from napari_wheresee.training.data.synthetic.laboratory import Scanner
from napari_wheresee.training.data.synthetic.layers import Crop, Layer
from napari_wheresee.training.data.synthetic.swatch import Map

# Each layer with its zone, a map the size of the context. Later layers lie on top.
Stack = list[tuple[Layer, Map | None]]

_WHITE = (255.0, 255.0, 255.0)


@dataclass(frozen=True)
class Truth:
    score: int
    off_target: bool
    # Map cells × traits.
    traits: NDArray[np.int64]
    # The map cells from which the score can be told.
    deciding: NDArray[np.bool_]
    # Those that are worth a look once these are used up: any tumour, stained or not.
    relevant: NDArray[np.bool_]
    # The `Content` of each pixel of the context.
    contents: NDArray[np.int8]


def render(stack: Stack, crop: Crop, zone_pixel: int) -> Density:
    """Return a crop's density, working from the top down so that hidden layers cost nothing."""
    shape = (crop.size, crop.size)
    total, showing = np.zeros((*shape, 3), np.float32), np.ones(shape, np.float32)
    to_zone = crop.to_field[:2] / zone_pixel - [0, 0, 0.5]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    for layer, zone in reversed(stack):
        weight = showing
        if zone is not None:
            weight = weight * cv2.warpAffine(
                zone, to_zone, shape, None, flags, cv2.BORDER_REPLICATE
            )
        if weight.max() < 0.02:
            continue
        density, cover = layer.render(crop)
        total += cv2.merge([weight] * 3) * density
        showing = showing - (weight if cover is None else weight * cover)
    return total


@dataclass(frozen=True)
class Fold:
    """More of the same section, lying on top of it and out of focus."""

    stack: Stack
    zone_pixel: int
    thickness: float

    def render(self, crop: Crop) -> tuple[Density, Map]:
        beside = render(self.stack, replace(crop, x=crop.x + 70, y=crop.y + 50), self.zone_pixel)
        blurred = cv2.GaussianBlur(beside, (0, 0), 2 / crop.reduction)
        return np.asarray(blurred * self.thickness), np.zeros(beside.shape[:2], np.float32)


class Scene:
    """A `Field` with known truth."""

    def __init__(
        self,
        stack: Stack,
        visible: Box,
        truth: Truth,
        config: AgentConfig,
        rng: np.random.Generator,
        scanner: Scanner | None,
    ) -> None:
        self.visible, self.truth = visible, truth
        self._stack, self._config, self._rng = stack, config, rng
        self._scanner = scanner
        self.context = self.crop(context_crop(config))

    def look(self, x: float, y: float) -> Density:
        size = self._config.glimpse_size
        return np.stack([self.crop(Crop(x, y, size, step)) for step in self._config.reductions])

    def pixels(self, crop: Crop) -> tuple[RGB, Colour]:
        """Return a crop as the scanner's file would hold it, and the assumed colour of glass."""
        density = render(self._stack, crop, self._config.context_reduction)
        if self._scanner is None:
            return to_pixels(density, _WHITE), _WHITE
        density += self._scanner.shading(crop.size)[..., None]
        return self._scanner.pixels(density, crop.reduction, self._rng), self._scanner.assumed_glass

    def crop(self, crop: Crop) -> Density:
        density = render(self._stack, crop, self._config.context_reduction)
        if self._scanner:
            density = self._scanner.scan(density, crop.reduction, self._rng)
        offsets = (np.arange(crop.size) - (crop.size - 1) / 2) * crop.reduction
        # A small image ends in glass; a whole tile has more slide around it.
        if self.visible != Box(0, 0, self._config.tile_size, self._config.tile_size):
            x, y = crop.x + offsets, crop.y + offsets
            density[(y < self.visible.y) | (y > self.visible.bottom)] = 0
            density[:, (x < self.visible.x) | (x > self.visible.right)] = 0
        return density


def context_crop(config: AgentConfig) -> Crop:
    middle = config.tile_size / 2
    return Crop(middle, middle, config.context_size, config.context_reduction)
