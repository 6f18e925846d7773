"""First guesses: round patches of one section, sought in the other at every turn and mirrored."""

from contextlib import suppress
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_wheresee.alignment.low_power import Mask, Picture, Points, View
from napari_wheresee.alignment.warp import Matrices, Warp, rotation_matrix

_RINGS, _ANGLES = 7, 36
# A patch is blurred over this share of its radius, and sought at steps of the second.
_BLUR, _STEP = 0.085, 0.1
# Places that are tried for each patch. A slide can hold several levels of one piece.
_PLACES = 3
_PATCH, _MOST_CHANGE = 80, 0.25
_PATCHES_AT_ONCE, _MOST_PLACES = 8, 15_000


class Seed(NamedTuple):
    likeness: float
    first: Points
    second: Points
    turn: Matrices


class Search:
    def __init__(self, first: View, second: View, radius: float) -> None:
        self._radius = radius
        self._pictures, self._finer = (
            [_picture(view, blur * radius) for view in (first, second)]
            for blur in (_BLUR, _BLUR / 2)
        )

    def seeds(self, among: Mask, sought_in: Mask, most: int) -> list[Seed]:
        """Return seeds, the likeliest first, for at most `most` patches spread over `among`."""
        centres = spread_over(among, self._radius, most)
        step = max(_STEP * self._radius, np.sqrt(sought_in.sum() / _MOST_PLACES))
        places = lattice(sought_in, int(np.ceil(step)))
        found = self.between(centres, places) if len(centres) and len(places) else []
        return sorted(found, key=lambda each: -each.likeness)[: most + 4]

    def between(self, centres: Points, places: Points) -> list[Seed]:
        patches, others = map(self._patches, self._pictures, (centres, places))
        found = list[Seed]()
        for start in range(0, len(centres), _PATCHES_AT_ONCE):
            own = patches[start : start + _PATCHES_AT_ONCE]
            sides = own, np.roll(own[..., ::-1], 1, axis=2)
            poses = np.stack(
                [np.roll(e, turn, axis=2) for e in sides for turn in range(_ANGLES)], 1
            )
            likeness = poses.reshape(-1, _RINGS * _ANGLES) @ others.reshape(len(places), -1).T
            for centre, each in zip(centres[start:], np.split(likeness, len(own)), strict=False):
                found += self._pick(centre, places, each)
        return found

    def _pick(self, centre: Points, places: Points, likeness: NDArray[np.float32]) -> list[Seed]:
        """Return a patch's seeds at its best few places. `likeness` is poses × places."""
        found, best = list[Seed](), likeness.max(axis=0)
        while len(found) < _PLACES and best.max() > 0:
            place = best.argmax()
            is_mirrored, step = divmod(int(likeness[:, place].argmax()), _ANGLES)
            turn = rotation_matrix(2 * np.pi * step / _ANGLES, bool(is_mirrored))
            found.append(Seed(float(best[place]), centre, places[place], turn))
            best[np.linalg.norm(places - places[place], axis=1) < self._radius / 2] = 0
        return found

    def sharpened(self, seed: Seed) -> Warp:
        """Return the seed's whole patch, at the exact turn and stretch that make it most alike."""
        zoom, middle = self._radius * _BLUR / 3, np.full(2, _PATCH / 2)
        flags, border = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
        own, other = (
            cv2.warpAffine(
                picture, np.c_[turn, centre - turn @ middle], (_PATCH, _PATCH), None, flags, border
            )
            for picture, centre, turn in zip(
                self._finer, seed[1:3], (zoom * np.eye(2), zoom * seed.turn), strict=True
            )
        )
        change: Picture = np.eye(2, 3, dtype=np.float32)
        # It raises if the two drift apart.
        with suppress(cv2.error):
            stop = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 25, 1e-4
            _, found = cv2.findTransformECC(own, other, change.copy(), cv2.MOTION_AFFINE, stop)
            change = found if np.abs(found[:, :2] - np.eye(2)).max() < _MOST_CHANGE else change
        offsets = 0.6 * self._radius * np.array([(0, 0), (1, 0), (0, 1), (-1, 0), (0, -1)])
        moved = zoom * ((offsets / zoom + middle) @ change[:, :2].T + change[:, 2] - middle)
        return Warp(
            seed.first + offsets, seed.second + moved @ seed.turn.T, seed.turn @ change[:, :2]
        )

    def _patches(self, picture: Picture, centres: Points) -> NDArray[np.float32]:
        """Return a round patch of norm 1 at each centre, as centres × rings × angles."""
        radii = (np.arange(_RINGS)[:, None] + 1) / _RINGS
        offsets = (self._radius * radii * np.exp(2j * np.pi * np.arange(_ANGLES) / _ANGLES)).ravel()
        x, y = (
            (centres[:, [axis]] + along).astype(np.float32)
            for axis, along in enumerate((offsets.real, offsets.imag))
        )
        rings = cv2.remap(picture, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        rings = rings.reshape(-1, _RINGS, _ANGLES)
        rings -= rings.mean(axis=(1, 2), keepdims=True)
        # What is the same all the way round says least, and an outer ring covers most.
        rings = (rings - 0.7 * rings.mean(axis=2, keepdims=True)) * np.float32(np.sqrt(radii))
        return np.asarray(rings / (np.linalg.norm(rings, axis=(1, 2), keepdims=True) + 1e-6))


def _picture(view: View, sigma: float) -> Picture:
    """Return the smoothed stain less its slow changes, which make all edges of tissue alike."""
    return view.smoothed(sigma) - 0.8 * view.smoothed(4 * sigma)


def lattice(mask: Mask, step: int) -> Points:
    return np.argwhere(mask[::step, ::step])[:, ::-1].astype(float) * step


def spread_over(mask: Mask, radius: float, most: int) -> Points:
    """Return points that lie deep in the mask and far apart, so that every piece gets one."""
    depth = cv2.distanceTransform(np.pad(mask.view(np.uint8), 1), cv2.DIST_L2, 3)[1:-1, 1:-1]
    points = lattice(mask, 4)
    deep = np.minimum(depth[::4, ::4][mask[::4, ::4]], radius)
    apart, chosen = np.full(len(points), 2.0 * radius), list[Points]()
    while len(chosen) < most and len(points) and apart.max() > radius / 2:
        chosen.append(points[np.argmax(deep * (apart > radius / 2) * apart)])
        apart = np.minimum(apart, np.linalg.norm(points - chosen[-1], axis=1))
    return np.reshape(chosen, (-1, 2))
