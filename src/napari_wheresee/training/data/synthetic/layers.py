"""The layers that a training tile is stacked from. Positions are field pixels."""

from dataclasses import dataclass, field
from typing import Protocol, Self

import numpy as np
from numpy.typing import NDArray

from napari_wheresee.tissue.stains import Density
from napari_wheresee.training.data.synthetic.swatch import Map, Part, Swatch


@dataclass(frozen=True)
class Crop:
    """A square of `size` pixels a side around (x, y), each `reduction` field pixels wide."""

    x: float
    y: float
    size: int
    reduction: int

    @property
    def to_field(self) -> NDArray[np.float64]:
        start = (self.size - 1) / 2 * self.reduction
        step = self.reduction
        return np.array([[step, 0, self.x - start], [0, step, self.y - start], [0, 0, 1]])


class Layer(Protocol):
    def render(self, crop: Crop) -> tuple[Density, Map | None]:
        """Return the density, and how far each pixel hides the layers below (None: wholly)."""
        ...


@dataclass(frozen=True)
class Placement:
    """A swatch turned, scaled and shifted under the tile."""

    swatch: Swatch
    from_field: NDArray[np.float64]
    _context: dict[Crop, Map] = field(default_factory=dict)

    @classmethod
    def random(cls, rng: np.random.Generator, swatch: Swatch, zoom: float) -> Self:
        angle = rng.uniform(0, 2 * np.pi)
        cos, sin = zoom * np.cos(angle), zoom * np.sin(angle)
        x, y = rng.uniform(0, swatch.size, 2)
        return cls(swatch, np.array([[cos, -sin, x], [sin, cos, y]]))

    def parts(self, crop: Crop) -> Map:
        if crop in self._context:
            return self._context[crop]
        return self.swatch.sample(self.from_field @ crop.to_field, crop.size)

    def in_context(self, crop: Crop) -> Map:
        """Return the parts under a crop and keep them, as each layer of these cells needs them."""
        self._context[crop] = self.parts(crop)
        return self._context[crop]


@dataclass(frozen=True)
class DrawnLayer:
    placement: Placement
    stains: NDArray[np.float32]

    def render(self, crop: Crop) -> tuple[Density, Map]:
        parts = self.placement.parts(crop)
        density = (parts.reshape(-1, len(Part)) @ self.stains).reshape(crop.size, crop.size, 3)
        return density, parts[..., Part.COVER].clip(0, 1)


@dataclass(frozen=True)
class FlatLayer:
    """A layer of one colour: glass, ink or dust."""

    density: NDArray[np.float32]

    def render(self, crop: Crop) -> tuple[Density, None]:
        return np.tile(self.density, (crop.size, crop.size, 1)), None
