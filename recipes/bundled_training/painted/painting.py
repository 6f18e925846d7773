"""A piece of real tissue, stained zone by zone. It is painted whole, at the wider crop's scale."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from napari_wheresee.cells.finding import MPP
from napari_wheresee.cells.groups import Mask
from napari_wheresee.cells.inputs import Plane
from napari_wheresee.tissue.stains import HAEMATOXYLIN, Density
from napari_wheresee.training.data.synthetic.laboratory import log_uniform
from napari_wheresee.training.data.synthetic.layers import Crop
from napari_wheresee.training.data.synthetic.swatch import Map, depth, soften

from bundled_training.painted.membranes import Brush, Paint
from bundled_training.sections.canvas import FULL_SCALE, Canvas, Channel
from bundled_training.sections.noise import Rng, noise_like
from bundled_training.sections.pool import Pool
from bundled_training.sections.restaining import counterstained, dyed, refraction, stray_dab
from bundled_training.sections.section import Label

# Field pixels in one painted pixel.
PITCH = 2
_SURE_CENTRE = 0.55
_STRETCHING = 0.15
_MOST_UNLABELLED = 0.2


class Cut(NamedTuple):
    canvas: Canvas
    # Channels × rows × columns.
    planes: Plane


class Tissues:
    """The canvases that can be painted on, and those with strong membranes of their own."""

    def __init__(self, canvases: Sequence[Canvas], stained: Sequence[Canvas]) -> None:
        plain = [canvas for canvas in canvases if not canvas.is_indelible]
        self._pools = {label: Pool(plain, label) for label in (Label.TUMOUR, Label.OTHER)}
        self._stained = Pool(stained, Label.TUMOUR) if stained else None

    def cut(self, rng: Rng, size: int, mpp: float, label: Label) -> Cut:
        canvas, cut = self._pools[label].draw(rng, size, mpp / MPP, _STRETCHING)
        if rng.random() < 0.35:
            # Stroma of another case, so that no look of a case tells where its tumour is.
            islands = self._pools[Label.OTHER].draw(rng, size, mpp / MPP, _STRETCHING)[1]
            relief = noise_like(cut[0], int(rng.choice([110, 220])), rng)
            np.copyto(cut, islands, where=relief > rng.uniform(-0.3, 0.8))
        return Cut(canvas, _unpacked(cut))

    def cut_stained(self, rng: Rng, size: int, mpp: float) -> Cut | None:
        if self._stained is None:
            return None
        canvas, cut = self._stained.draw(rng, size, mpp / MPP, _STRETCHING)
        return Cut(canvas, _unpacked(cut))


def is_mostly_labelled(cut: Plane) -> bool:
    """Unlabelled tumour gets no paint, so the share that stains would not be known."""
    labels = cut[Channel.LABEL, ::4, ::4][cut[Channel.NUCLEUS, ::4, ::4] > 0.5].round()
    return bool(
        (labels == Label.UNKNOWN).sum() <= _MOST_UNLABELLED * (labels == Label.TUMOUR).sum()
    )


class Painting:
    """Zones are maps of any size that span the whole painting."""

    def __init__(self, canvas: Canvas, cut: Plane, rng: Rng) -> None:
        self._cut, self._rng = cut, rng
        self._brush = Brush(cut, rng)
        self._counterstain = counterstained(cut, canvas, rng).copy()
        self._dab = np.zeros_like(self._counterstain)
        self._stray = np.zeros_like(self._counterstain)
        # How far each pixel is tissue, and not glass beyond a cut edge.
        self._kept: Plane | float = 1.0

    def tumour(self, side: int) -> Map:
        return _resized(self._brush.inside * self._kept, side)

    def tissue(self, side: int) -> Map:
        stained = (self._cut[Channel.COUNTERSTAIN] * 8).clip(0, 1)
        return _resized(stained * self._kept, side)

    def unstained(self, side: int) -> Density:
        plane = _resized(self._cut[Channel.COUNTERSTAIN] * self._kept, side)
        return np.asarray(0.5 * plane[..., None] * HAEMATOXYLIN, np.float32)

    def nuclei(self, side: int) -> tuple[Plane, Plane, Mask]:
        """Their x and y on a map with this side, and which are the tumour's."""
        centres = self._cut[Channel.CENTRE] * self._kept > _SURE_CENTRE
        x, y = cv2.connectedComponentsWithStats(centres.view(np.uint8))[3][1:].T.astype(np.float32)
        scale = np.float32(side / len(centres))
        return x * scale, y * scale, self._cut[Channel.CELL][y.astype(int), x.astype(int)] > 0

    def paint(self, paint: Paint, zone: Map | None = None) -> None:
        share = 1 if zone is None else _resized(zone, len(self._dab))
        self._dab += share * (self._brush.dab(paint) - self._dab)

    def rescale_own(self, peak: float) -> None:
        """The section's real DAB, with `peak` as its 99th percentile."""
        own = self._cut[Channel.DAB]
        # Near-black DAB unmixes into a counterstain that is not there.
        self._counterstain *= np.exp(-2 * own)
        self._dab = own * np.float32(peak / (np.percentile(own[::4, ::4], 99) + 0.1))

    def add_stray_brown(self) -> None:
        self._stray += stray_dab(self._cut, self._rng)

    def cut_edge(self, glass: Map, rim: float) -> None:
        """Reagents gather at the edge of a section, and leave a brown rim of density `rim`."""
        rng, ragged = self._rng, noise_like(self._dab, 20, self._rng)
        inside = _resized(glass, len(self._dab)) + 0.1 * ragged < 0.5
        self._kept = soften(inside, 0.8)
        fading = np.exp(-depth(inside) / log_uniform(rng, 1.5, 14))
        grain = (1 + 0.5 * ragged + 0.3 * noise_like(ragged, 3, rng)).clip(0)
        self._stray += rim * fading * grain

    def layer(self, middle: float) -> "PaintedLayer":
        """With its centre at `middle` across and down the field."""
        rng, dab = self._rng, self._dab
        # Strong DAB keeps the counterstain out, and seeps into what lies beside it.
        nearby = _resized(soften(_resized(dab, len(dab) // 4), 1.5), len(dab))
        counterstain = self._counterstain * (1 - rng.uniform(0, 0.8) * (2 * nearby).clip(0, 1))
        dab = dab + self._stray + rng.uniform(0, 0.12) * nearby
        if rng.random() < 0.35:
            grey = refraction(self._cut, rng)
            counterstain, dab = counterstain + grey, dab + 0.9 * grey
        density = dyed(counterstain * self._kept, dab.clip(0) * self._kept, rng)
        return PaintedLayer(density, middle - len(dab) * PITCH / 2)


@dataclass(frozen=True)
class PaintedLayer:
    density: Density
    # The field position of its first row and column.
    start: float

    def render(self, crop: Crop) -> tuple[Density, None]:
        pitch = max(PITCH, crop.reduction)
        density = _resized(self.density, len(self.density) * PITCH // pitch)
        to_density = (crop.to_field[:2] - [0, 0, self.start]) / pitch - [0, 0, 0.5]
        if crop.size == len(density) and np.array_equal(to_density, np.eye(2, 3)):
            return density, None
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        size = (crop.size, crop.size)
        return np.asarray(cv2.warpAffine(density, to_density, size, None, flags), np.float32), None


def _unpacked(cut: np.ndarray) -> Plane:
    return np.asarray(np.multiply(cut, (FULL_SCALE / 255)[:, None, None]), np.float32)


def _resized(plane: np.ndarray, side: int) -> Map:
    how = cv2.INTER_AREA if side < len(plane) else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(plane, (side, side), interpolation=how), np.float32)
