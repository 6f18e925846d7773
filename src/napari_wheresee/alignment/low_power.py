"""A section at low power, reduced to what different stains of it have in common."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.progress import Progress
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.slides import Slide
from napari_wheresee.slides.source import GLASS
from napari_wheresee.tissue.pieces import nearest_piece
from napari_wheresee.tissue.stains import darkness, optical_density
from napari_wheresee.tissue.survey import survey

# Of float32.
Picture = NDArray[Any]
Mask = NDArray[np.bool_]
Points = NDArray[np.float64]

_FIRST_LOOK, _MARGIN = 1024, 0.03
# Densities. Above the knee a stain adds ever less, so that DAB does not outweigh the rest.
_PALEST_TISSUE, _KNEE = (0.004, 0.012), 0.04
_FAINTEST_INK, _DARK_INK = 0.25, 0.7
# In pixels: the smallest piece, and the largest hole that is a part of its piece.
_SMALLEST_PIECE, _LARGEST_HOLE = 150, 6000


@dataclass(frozen=True, eq=False)
class View:
    """A section at low power. Pixel (x, y) is centred at `corner + (x + 0.5, y + 0.5) * pixel`."""

    corner: Points
    pixel: Points
    # From red light, which haematoxylin absorbs and eosin hardly does.
    stain: Picture
    # False under ink, and where nothing was scanned.
    is_known: Mask
    tissue: Mask

    def on_slide(self, points: Points) -> Points:
        return self.corner + (points + 0.5) * self.pixel

    def from_slide(self, points: Points) -> Points:
        return (points - self.corner) / self.pixel - 0.5

    @cached_property
    def pieces(self) -> NDArray[np.int32]:
        return np.asarray(cv2.connectedComponents(self.tissue.view(np.uint8))[1], np.int32)

    def piece_at(self, points: Points) -> NDArray[np.int32]:
        """Return the number of the piece that is nearest to each point."""
        return values_at(self._nearest_piece, points)

    @cached_property
    def _nearest_piece(self) -> NDArray[np.int32]:
        return nearest_piece(self.pieces)

    def smoothed(self, sigma: float) -> Picture:
        """Return the stain, with the outline of the tissue, and with the unknown filled in."""
        size, step = self.stain.shape[::-1], max(1.0, sigma / 2)
        small = [max(1, round(side / step)) for side in size]
        stain, known = (
            cv2.resize(each.astype(np.float32), small, interpolation=cv2.INTER_AREA)
            for each in (self.stain * self.is_known, self.is_known)
        )
        return np.asarray(
            cv2.resize(mean_around(stain / (known + 1e-6), known, sigma / step), size)
        )

    def texture(self, reduction: int) -> Picture:
        """Return the fine detail. It is 0 from just inside the tissue's outline,
        since any two round cores or straight biopsies have the same outline."""
        size = [max(1, side // reduction) for side in self.stain.shape[::-1]]
        whole = np.s_[: size[1] * reduction, : size[0] * reduction]
        stain, filled = (
            cv2.resize(each[whole].astype(np.float32), size, interpolation=cv2.INTER_AREA)
            for each in (self.stain, self.tissue & self.is_known)
        )
        inside = cv2.erode((filled > 0.9).astype(np.float32), _disc(3 if reduction == 1 else 1))
        return inside * (mean_around(stain, inside, 0.8) - mean_around(stain, inside, 4))


def measure_tissue(slide: Slide, progress: Progress) -> tuple[Box, float]:
    """Return the box around the slide's tissue, and the tissue's area in level-0 pixels."""
    survey(slide, progress)
    pixel = max(1.0, max(slide.width, slide.height) / _FIRST_LOOK)
    view = view_of(slide, slide.bounds, np.full(2, pixel), smallest_piece=20)
    if not view.tissue.any():
        raise WhereSeeError(f"There is no tissue on {slide.name} to align.")
    x, y, width, height = cv2.boundingRect(view.tissue.view(np.uint8))
    size = (np.array([width, height]) + 2 * _MARGIN * max(width, height)) * view.pixel
    centre = np.array([x + width / 2, y + height / 2]) * view.pixel
    return Box.around(*centre, *size).clipped(slide.bounds), view.tissue.sum() * view.pixel.prod()


def view_of(slide: Slide, box: Box, pixel: Points, smallest_piece: int = _SMALLEST_PIECE) -> View:
    """Return a view of `box`, each of whose pixels spans `pixel` level-0 ones across and down."""
    glass = survey(slide).glass
    width, height = np.maximum(np.rint(box[2:] / pixel), 1).astype(int).tolist()
    pixels = slide.read_despite_damage(box, (width, height))
    density = optical_density(pixels, glass)
    is_unscanned = (pixels.min(axis=2) == GLASS) & (min(glass) < GLASS - 5)
    is_known = ~(_ink_in(density) | morph(is_unscanned, cv2.MORPH_OPEN, 7))
    stained = _is_stained(cv2.GaussianBlur(darkness(density), (0, 0), 1) * is_known)
    tissue = morph(morph(stained, cv2.MORPH_CLOSE, 3), cv2.MORPH_OPEN, 2)
    tissue = _drop_small(~_drop_small(~tissue, _LARGEST_HOLE), smallest_piece)
    stain = np.log1p(density[..., 0] / _KNEE)
    return View(
        np.array(box[:2], float), np.divide(box[2:], (width, height)), stain, is_known, tissue
    )


def values_at(picture: np.ndarray, points: Points) -> np.ndarray:
    x, y = np.clip(points, 0, np.subtract(picture.shape[::-1], 1)).astype(int).T
    return np.asarray(picture[y, x])


def _is_stained(grey: Picture) -> Mask:
    """Return where there is stain. The threshold is lower only if all the tissue is very pale."""
    seen = grey[grey > _PALEST_TISSUE[0]]
    darkest = np.quantile(seen, 0.995) if seen.size else 0
    return np.asarray(grey > np.clip(darkest / 7, *_PALEST_TISSUE))


def _ink_in(density: Picture) -> Mask:
    """Return where there is ink. Unlike the scorer's test for pen marks, this lets H&E pass."""
    red, green, blue = cv2.split(density)
    # Green ink has a colour that no stain has. Blue and black ink are dark and even.
    is_green = (red > _FAINTEST_INK) & (green < 0.6 * red)
    is_even = cv2.morphologyEx(red, cv2.MORPH_GRADIENT, _disc(1)) < 0.2 * red
    is_dark = (red > _DARK_INK) & is_even & (blue < 1.2 * red)
    return morph(morph(is_green | is_dark, cv2.MORPH_OPEN, 2), cv2.MORPH_DILATE, 4)


def mean_around(values: Picture, weights: Picture, sigma: float) -> Picture:
    total, weight = (cv2.GaussianBlur(each, (0, 0), sigma) for each in (values * weights, weights))
    return np.asarray(total / (weight + 1e-4), np.float32)


def _disc(radius: int) -> NDArray[np.uint8]:
    return np.asarray(cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2), np.uint8)


def morph(mask: Mask, operation: int, radius: int) -> Mask:
    return np.greater(cv2.morphologyEx(mask.view(np.uint8), operation, _disc(radius)), 0)


def pixel_grid(rows: int, columns: int) -> Picture:
    """Return every pixel's own position, as rows × columns × (x, y)."""
    return np.moveaxis(np.indices((rows, columns), np.float32)[::-1], 0, 2).copy()


def _drop_small(mask: Mask, pixels: int) -> Mask:
    _, labels, extents, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    return mask & (extents[:, cv2.CC_STAT_AREA] > pixels)[labels.astype(int)]
