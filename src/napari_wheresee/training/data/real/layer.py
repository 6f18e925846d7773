"""Real tissue as a layer of a training tile, read lazily and re-stained on the way."""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_wheresee.geometry.boxes import Box
from napari_wheresee.tissue.stains import DAB, Density, brown
from napari_wheresee.training.data.real.specimens import Reader, Specimen
from napari_wheresee.training.data.synthetic.laboratory import Dyes
from napari_wheresee.training.data.synthetic.layers import Crop


def random_turn(rng: np.random.Generator) -> NDArray[np.float64]:
    """Return one of the eight flips and rotations."""
    return rng.permutation(np.eye(2)) * rng.choice([-1, 1], 2)


@dataclass(frozen=True)
class RealLayer:
    specimen: Specimen
    read: Reader
    # The level-0 point under the field's origin, and one of the eight flips and turns, scaled.
    origin: NDArray[np.float64]
    orientation: NDArray[np.float64]
    # Factors on the counterstain, and the hue of DAB. None: as they are.
    dyes: tuple[NDArray[np.float32], NDArray[np.float32]] | None = None
    gain: float = 1
    # Brown that seeps from membranes into the cytoplasm, as a share of theirs.
    seepage: float = 0
    # Brown over all the tissue, and in its nuclei, as densities.
    haze: float = 0
    nuclear: float = 0

    @classmethod
    def placed(cls, specimen: Specimen, point: NDArray, at: NDArray, turn: NDArray) -> Self:
        """Return a layer with the level-0 `point` under the field point `at`."""
        orientation = specimen.scale[:, None] * turn
        return cls(specimen, specimen.reader(), point - orientation @ at, orientation)

    def redyed(self, rng: np.random.Generator, dyes: Dyes) -> Self:
        darker = np.clip(0.55 * dyes.counterstain / self.specimen.counterstain, 0.5, 3)
        tint = rng.choice([1, darker], p=[0.3, 0.7]) * rng.lognormal(0, 0.035, 3)
        return replace(
            self, dyes=(tint.astype(np.float32), DAB if rng.random() < 0.4 else dyes.dab)
        )

    def original(self, crop: Crop) -> Density:
        x, y = self.origin + self.orientation @ (crop.x, crop.y)
        width, height = np.abs(self.orientation).sum(axis=1) * crop.size * crop.reduction
        density = self.read(Box.around(x, y, width, height), (crop.size, crop.size))
        flip_x, flip_y = self.orientation.sum(axis=1) < 0
        if flip_x or flip_y:
            density = np.asarray(cv2.flip(density, -1 if flip_x and flip_y else int(flip_x)))
        return density if self.orientation[0, 0] else np.asarray(cv2.transpose(density))

    def render(self, crop: Crop) -> tuple[Density, None]:
        density = self.original(crop)
        if self.dyes is None:
            return density, None
        browns = brown(density)
        # Under thick DAB, what remains is mostly DAB's own grey, and has to follow its gain.
        own = np.exp(-3 * browns)
        dab = browns
        if self.seepage:
            side = 2 * (12 // crop.reduction) + 1
            dab = browns + self.seepage * cv2.blur(browns, (side, side))
        dab = dab * np.float32(self.gain)
        relative = density[..., 0] / np.float32(self.specimen.counterstain)
        if self.haze:
            dab += self.haze * np.tanh(2 * relative)
        if self.nuclear:
            blue = cv2.blur(density[..., 0] - density[..., 2], (3, 3)) / self.specimen.counterstain
            dab += self.nuclear * np.tanh(3 * (blue - 0.3).clip(0))
        channels = [
            (channel - browns * was) * (own * tint + (1 - own) * self.gain) + dab * share
            for channel, was, tint, share in zip(cv2.split(density), DAB, *self.dyes, strict=True)
        ]
        return np.asarray(cv2.merge(channels), np.float32), None
