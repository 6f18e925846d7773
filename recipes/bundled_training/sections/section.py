"""An image reduced to its counterstain and its DAB, with all that is known of its cells."""

from dataclasses import dataclass
from enum import IntEnum

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_wheresee.cells.inputs import Plane
from napari_wheresee.slides.source import RGB
from napari_wheresee.tissue.stains import DAB, HAEMATOXYLIN, Density, to_pixels

WHITE = (245.0, 245.0, 245.0)

Labels = NDArray[np.uint8]


class Label(IntEnum):
    UNKNOWN = 0
    TUMOUR = 1
    OTHER = 2


@dataclass(frozen=True)
class Section:
    """At the finder's pixel size."""

    name: str
    case: str
    # Scaled so that the darkest nuclei are about 1.
    counterstain: Plane
    labels: Labels
    # The density of its own DAB, if it is immunohistochemistry.
    dab: Plane | None = None
    # Numbered from 1, where the data's makers outlined them.
    nuclei: NDArray[np.int32] | None = None
    # The density that a counterstain of 1 had.
    strength: float = 0.5
    # The x and y of some nuclei, where the data's makers marked them.
    points: NDArray[np.float64] | None = None

    def picture(self) -> RGB:
        """Cleanly stained, against `WHITE`."""
        density = (self.counterstain * max(self.strength, 0.4))[..., None] * HAEMATOXYLIN
        if self.dab is not None:
            density += self.dab[..., None] * DAB
        return to_pixels(density, WHITE)


def unmixed(density: Density) -> tuple[Plane, Plane]:
    """Counterstain and DAB, with the hue of the counterstain taken from the image's own nuclei."""
    blueness = density[::2, ::2, 0] - density[::2, ::2, 2]
    nuclei = density[::2, ::2][blueness >= np.percentile(blueness, 99)].mean(axis=0)
    hue = nuclei / np.linalg.norm(nuclei) if nuclei[0] > 1.2 * nuclei[2] else HAEMATOXYLIN
    stains = cv2.transform(density, np.linalg.pinv(np.stack([hue, DAB])).T).clip(0)
    return stains[..., 0], stains[..., 1]


def haematoxylin_of(density: Density) -> Plane:
    """Of H&E, or under a red chromogen: both absorb much green and little red."""
    red, green = density[..., 0], density[..., 1]
    blue = red - 0.18 * (green - 1.1 * red).clip(0)
    return np.asarray((blue - np.percentile(blue, 2).clip(0)).clip(0), np.float32)


def normalised(counterstain: Plane, within: NDArray[np.bool_] | None = None) -> tuple[Plane, float]:
    strength = float(np.percentile(counterstain if within is None else counterstain[within], 99.3))
    return counterstain / max(strength, 0.12), strength
