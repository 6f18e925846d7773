"""Tumour labels from rough outlines, and from a stain that marks the tumour."""

from typing import Literal

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict

from napari_wheresee.cells.inputs import Plane
from napari_wheresee.training.data.synthetic.swatch import depth, soften

from bundled_training.sections.section import Label, Labels

# Pixels beside an outline, and beside a stain, that may be either.
_BESIDE_OUTLINE, _BESIDE_STAIN = 20, 6
_CLEAR = 0.014


class Outlines(BaseModel):
    """recipes/tumour-outlines.toml explains each."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    stained: float | None = None
    rest: Literal["unknown", "tumour", "other"] = "unknown"
    tumour: tuple[str, ...] = ()
    other: tuple[str, ...] = ()
    unknown: tuple[str, ...] = ()

    def labels(self, chromogen: Plane) -> Labels:
        labels = np.full(chromogen.shape, Label[self.rest.upper()], np.uint8)
        outlined = _filled(self.tumour, chromogen.shape)
        if self.rest == "other" and self.tumour:
            labels[depth(~outlined) < _BESIDE_OUTLINE] = Label.UNKNOWN
        if self.stained:
            smooth = soften(chromogen, 5)
            disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (17, 17))
            # Closed over the nuclei, then opened to drop specks and threads.
            dense = cv2.morphologyEx((smooth > self.stained).view(np.uint8), cv2.MORPH_CLOSE, disc)
            near = (smooth > 0.6 * self.stained) | (depth(dense == 0) < _BESIDE_STAIN)
            labels[near] = Label.UNKNOWN
            labels[cv2.morphologyEx(dense, cv2.MORPH_OPEN, disc) > 0] = Label.TUMOUR
        labels[outlined] = Label.TUMOUR
        labels[_filled(self.other, chromogen.shape)] = Label.OTHER
        labels[_filled(self.unknown, chromogen.shape)] = Label.UNKNOWN
        return labels


def _filled(shapes: tuple[str, ...], size: tuple[int, ...]) -> np.ndarray:
    mask = np.zeros(size, np.uint8)
    for shape in shapes:
        numbers = np.rint(np.array(shape.split(), float) * max(size) / 1000).astype(np.int32)
        if len(numbers) == 3:
            cv2.circle(mask, numbers[:2].tolist(), int(numbers[2]), 1, -1)
        else:
            cv2.fillPoly(mask, [numbers.reshape(-1, 2)], 1)
    return mask.view(bool)


def lumens(density: Plane) -> np.ndarray:
    """Return the clear spaces, with the debris in them. An outline of a gland includes these."""
    wide, wider = (cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side,) * 2) for side in (13, 27))
    clear = cv2.morphologyEx((soften(density, 1.5) < _CLEAR).view(np.uint8), cv2.MORPH_OPEN, wide)
    return cv2.erode(cv2.morphologyEx(clear, cv2.MORPH_CLOSE, wider), np.ones((5, 5))) > 0
