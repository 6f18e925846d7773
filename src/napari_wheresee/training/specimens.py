"""Real scored images as layers of training tiles, read lazily and re-stained on the way."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_wheresee.agent.config import AgentConfig
from napari_wheresee.errors import WhereSeeError
from napari_wheresee.geometry import Box
from napari_wheresee.slides import Slide, open_slide
from napari_wheresee.tissue.mask import tissue_mask
from napari_wheresee.tissue.stains import DAB, Density, brown, optical_density
from napari_wheresee.tissue.survey import survey
from napari_wheresee.training.labels import OFF_TARGET, LabelledImage
from napari_wheresee.training.synthetic.laboratory import Dyes, log_uniform
from napari_wheresee.training.synthetic.layers import Crop

_ANCHORS = 2000
_LARGEST_MAP = 3000
VISIBLE_BROWN = 0.025


@lru_cache(maxsize=16)
def _opened(image: LabelledImage) -> Slide:
    return open_slide(image.path, image.mpp)


def local_brown(density: Density) -> Density:
    """Mean DAB around each context pixel, over about one 40× crop."""
    return np.asarray(cv2.blur(brown(density), (7, 7)), np.float32)


class Specimen:
    """An image, and the points of it that bear out its label."""

    def __init__(self, image: LabelledImage, config: AgentConfig, rng: np.random.Generator) -> None:
        self.image = image
        slide = _opened(image)
        if slide.pixel_size is None:
            raise WhereSeeError(
                f"Cannot train on {image.path}: its pixel size is unknown; "
                "add an mpp column or give --mpp."
            )
        self.glass = survey(slide).glass
        # Level-0 pixels in one field pixel.
        self.scale = config.mpp / np.array(slide.pixel_size)
        whole = Box(0, 0, slide.width, slide.height)
        self.region = (image.region or whole).clipped(whole)
        extent = np.array(self.region[2:])
        step = np.maximum(self.scale * config.context_reduction, extent.max() / _LARGEST_MAP)
        width, height = np.maximum(1, extent // step).astype(int).tolist()
        density = self.read(self.region, (width, height))
        browns = local_brown(density)
        rows, columns = np.nonzero(self._telling(tissue_mask(density), browns))
        if not len(rows):
            raise WhereSeeError(f"Cannot train on {image.path}: no tissue in it fits its score.")
        # Solid sheets of off-target brown would crowd out its scattered, more deceptive forms.
        odds = browns[rows, columns].astype(float) ** (-0.3 if image.label == OFF_TARGET else 0)
        picks = rng.choice(len(rows), _ANCHORS, p=odds / odds.sum())
        rows, columns = rows[picks], columns[picks]
        self.anchors = (np.stack([columns, rows], axis=1) + 0.5) * step + self.region[:2]
        self.counterstain = float(np.percentile(density[rows, columns, 0], 90)) + 0.02
        # How much darker membranes are, seen closely, than the mean that the context shows.
        boxes = [Box.around(x, y, *self.scale * 128) for x, y in self.anchors[:24]]
        peaks = [np.percentile(brown(self.read(box, (64, 64))), 98) for box in boxes]
        self.peak_ratio = float(np.median(peaks / (browns[rows, columns][:24] + 1e-3)))

    def read(self, box: Box, size: tuple[int, int]) -> Density:
        """Whatever lies outside the labelled region is glass."""
        density = optical_density(_opened(self.image).read_region(*box, size), self.glass)
        if self.image.region and box.clipped(self.region) != box:
            x = box.x + (np.arange(size[0]) + 0.5) * box.width / size[0]
            y = box.y + (np.arange(size[1]) + 0.5) * box.height / size[1]
            density[(y < self.region.y) | (y > self.region.bottom)] = 0
            density[:, (x < self.region.x) | (x > self.region.right)] = 0
        return density

    def _telling(self, tissue: NDArray[np.bool_], browns: Density) -> NDArray[np.bool_]:
        """The paper's DAB filter: a score belongs to the stained part of its slide."""
        if self.image.label == "0" or not tissue.any():
            return tissue
        if self.image.label == OFF_TARGET:
            return tissue & (browns > VISIBLE_BROWN)
        return tissue & (browns >= 0.45 * np.percentile(browns[tissue], 99.5))


@dataclass(frozen=True)
class RealLayer:
    specimen: Specimen
    # The level-0 point under the field's origin, and one of the eight flips and turns, scaled.
    origin: NDArray[np.float64]
    orientation: NDArray[np.float64]
    counterstain: NDArray[np.float32]
    dab: NDArray[np.float32]
    gain: float = 1
    # Brown that seeps from membranes into the cytoplasm, as a share of theirs.
    seepage: float = 0
    # Brown over all the tissue, as a density.
    haze: float = 0

    @classmethod
    def random(
        cls, rng: np.random.Generator, specimen: Specimen, dyes: Dyes, anchor_at: NDArray
    ) -> "RealLayer":
        """Places one of the specimen's telling points at `anchor_at`."""
        turn = rng.permutation(np.eye(2)) * rng.choice([-1, 1], 2)
        orientation = specimen.scale[:, None] * turn * log_uniform(rng, 0.8, 1.25)
        origin = rng.choice(specimen.anchors) - orientation @ anchor_at
        darker = np.clip(0.55 * dyes.counterstain / specimen.counterstain, 0.6, 3)
        tint = rng.choice([1, darker], p=[0.3, 0.7]) * rng.lognormal(0, 0.035, 3)
        dab = DAB if rng.random() < 0.4 else dyes.dab
        return cls(specimen, origin, orientation, tint.astype(np.float32), dab)

    def original(self, crop: Crop) -> Density:
        x, y = self.origin + self.orientation @ (crop.x, crop.y)
        width, height = np.abs(self.orientation).sum(axis=1) * crop.size * crop.reduction
        density = self.specimen.read(Box.around(x, y, width, height), (crop.size, crop.size))
        flip_x, flip_y = np.sign(self.orientation.sum(axis=1)).astype(int)
        density = density[::flip_y, ::flip_x]
        return np.ascontiguousarray(density if self.orientation[0, 0] else density.swapaxes(0, 1))

    def render(self, crop: Crop) -> tuple[Density, None]:
        density = self.original(crop)
        browns = brown(density)
        rest = density - cv2.merge([browns * share for share in DAB])
        # Under thick DAB, what remains is mostly DAB's own grey, and has to follow its gain.
        own = np.exp(-3 * browns)
        if self.seepage:
            side = 2 * (12 // crop.reduction) + 1
            browns = browns + self.seepage * cv2.blur(browns, (side, side))
        dab = browns * np.float32(self.gain)
        if self.haze:
            dab += self.haze * np.tanh(
                density[..., 0] / np.float32(0.5 * self.specimen.counterstain)
            )
        channels = [
            channel * (own * tint + (1 - own) * self.gain) + dab * np.float32(share)
            for channel, tint, share in zip(
                cv2.split(rest), self.counterstain, self.dab, strict=True
            )
        ]
        return np.asarray(cv2.merge(channels), np.float32), None
