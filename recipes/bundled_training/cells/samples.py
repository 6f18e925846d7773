"""Training tiles for the cell finder: chosen, turned, scaled, joined, stained and scanned."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_wheresee.cells.finding import NUCLEUS_STRIDE, TUMOUR_STRIDE
from napari_wheresee.cells.inputs import Plane, lift_faint_stain
from napari_wheresee.tissue.stains import Density
from napari_wheresee.training.data.synthetic.laboratory import Scanner

from bundled_training.cameras import with_tone_curve
from bundled_training.sections.canvas import FULL_SCALE, Canvas, Channel
from bundled_training.sections.noise import Rng, noise_like
from bundled_training.sections.pool import Pool
from bundled_training.sections.restaining import dyed, restained
from bundled_training.sections.section import Label

SIZE = 256

# Of the tiles: those with outlined nuclei, and those whose nuclei took no counterstain.
_OUTLINED_SHARE, _EMPTY_SHARE = 0.25, 0.15
_RAREST = 0.08
# In a paler counterstain many of the tumour's nuclei are unmarked, so only the marks are trusted.
_PALEST_TRUSTED = 0.16
# The scanner's lengths are pixels of 0.23 µm.
_REDUCTION = 2


class Sample(NamedTuple):
    stains: Plane
    # Centres, areas and their weight.
    nuclei: Plane
    # The share that is tumour, and its weight.
    tumour: Plane


class Samples:
    def __init__(self, canvases: Sequence[Canvas]) -> None:
        self._outlined = Pool([canvas for canvas in canvases if canvas.is_outlined], None)
        self._labelled = [Pool(canvases, label) for label in (Label.TUMOUR, Label.OTHER)]

    def draw(self, rng: Rng) -> Sample:
        if rng.random() < _OUTLINED_SHARE:
            sample = self._sample(*self._outlined.draw(rng, SIZE), rng)
            # An enlarged lymphocyte must not teach that large nuclei are no tumour.
            return sample._replace(tumour=np.zeros_like(sample.tumour))
        canvas, cut = self._labelled[rng.integers(2)].draw(rng, SIZE)
        if rng.random() < 0.3:
            # Islands of another case teach small nests, and borders that no look of a case tells.
            other, islands = self._labelled[rng.integers(2)].draw(rng, SIZE)
            if not other.is_indelible and (canvas.strength or not other.strength):
                relief = noise_like(cut[0], int(rng.choice([30, 50, 110])), rng)
                np.copyto(cut, islands, where=relief > rng.uniform(0, 0.9))
        return self._sample(canvas, cut, rng)

    def _sample(self, canvas: Canvas, stored: NDArray[np.uint8], rng: Rng) -> Sample:
        cut: Plane = np.multiply(stored, (FULL_SCALE / 255)[:, None, None])
        is_pale = (canvas.strength or 1) < _PALEST_TRUSTED
        if not canvas.is_outlined:
            _weigh_marks(cut, is_pale)
        empty = not is_pale and rng.random() < _EMPTY_SHARE
        return _sample(cut, _scanned(dyed(*restained(cut, canvas, rng, empty), rng), rng), rng)


def _weigh_marks(cut: Plane, is_pale: bool) -> None:
    """An unsure mark is mostly a nucleus in tumour, and mostly a speck elsewhere."""
    height = cv2.dilate(cut[Channel.CENTRE], np.ones((11, 11)))
    in_tumour = cut[Channel.LABEL] == Label.TUMOUR
    raised = 1 / height.clip(0.3 if is_pale else 0.7, 1)
    cut[Channel.CENTRE] *= np.where(in_tumour, raised, (2 * height - 0.8).clip(0, 1))
    if is_pale:
        cut[Channel.TRUST] *= np.where(in_tumour, 2 * (cut[Channel.CENTRE] > 0.1), 1)


def _sample(cut: Plane, density: Density, rng: Rng) -> Sample:
    if rng.random() < 0.25:
        # Small images and regions end in glass.
        gone = np.s_[: rng.integers(SIZE // 3)], np.s_[SIZE - rng.integers(1, SIZE // 3) :]
        rows, columns = (gone[each] for each in rng.integers(2, size=2))
        density[rows] = density[:, columns] = 0
        for channel in (Channel.CENTRE, Channel.NUCLEUS, Channel.LABEL):
            cut[channel][rows] = cut[channel][:, columns] = 0
    nuclei = [cut[each] for each in (Channel.CENTRE, Channel.NUCLEUS, Channel.TRUST)]
    # Only nuclei are ever asked whether they are tumour.
    weight = (0.1 + cut[Channel.NUCLEUS]) * (cut[Channel.LABEL] != Label.UNKNOWN)
    tumour = weight * (cut[Channel.LABEL] == Label.TUMOUR)
    tumour, other = _shrunk([tumour, weight - tumour], TUMOUR_STRIDE)
    # The rarer kind counts for more, or thin stroma and small nests would be smoothed away.
    share = (tumour.sum() + 1) / (tumour.sum() + other.sum() + 2)
    tumour, other = tumour / max(share, _RAREST) ** 0.5, other / max(1 - share, _RAREST) ** 0.5
    weight = tumour + other
    return Sample(
        lift_faint_stain(np.moveaxis(density[..., ::2], 2, 0)),
        _shrunk(nuclei, NUCLEUS_STRIDE),
        np.stack([tumour / (weight + 1e-6), weight]),
    )


def _scanned(density: Density, rng: Rng) -> Density:
    scanner = Scanner.random(rng, np.inf)
    if rng.random() < 0.25:
        scanner = replace(scanner, pixel=rng.uniform(3, 6), blur=rng.uniform(0, 4))
    if rng.random() < 0.4:
        scanner = with_tone_curve(scanner, rng)
    return scanner.scan(density, _REDUCTION, rng)


def _shrunk(planes: Sequence[Plane], stride: int) -> Plane:
    size = (SIZE // stride,) * 2
    return np.stack([cv2.resize(plane, size, interpolation=cv2.INTER_AREA) for plane in planes])
