"""Slides of a simulated laboratory whose DAB is weak, and slides that carry a control."""

import numpy as np
from images import reduced, stained, write_pyramid
from reviews import GLASS, MPP, scored_editor

from napari_wheresee import open_slide
from napari_wheresee.review.record import Case, Controls
from napari_wheresee.review.reviewer import SHARED
from napari_wheresee.review.signing import Judgement
from napari_wheresee.tissue.stains import DAB, UNMIX, optical_density, to_pixels

PALE, SIDE = 0.4, 448
# With the defaults, half of these read too low.
SCORES = {"a": "0", "b": "2+", "c": "3+", "d": "2+", "e": "3+", "f": "3+"}


def with_dab(pixels, factor):
    density = optical_density(np.ascontiguousarray(pixels), GLASS)
    return to_pixels(density + (density @ UNMIX[:, 1:2]).clip(0) * (factor - 1) * DAB, GLASS)


def field(score, number, dab=PALE):
    """Each number gives another part of the sample's tumour."""
    top, left = np.random.default_rng(number).integers(1024 - SIDE, size=2)
    return with_dab(reduced(stained(score), 2)[top : top + SIDE, left : left + SIDE], dab)


def write_slide(path, pixels, mpp=MPP):
    path.parent.mkdir(parents=True, exist_ok=True)
    return write_pyramid(path, pixels, mpp)


def write_tray(folder):
    for number, (name, score) in enumerate(SCORES.items()):
        write_slide(folder / f"{name}.tif", field(score, number))
    return folder


def sign(path, score, reader=SHARED, **case):
    with open_slide(path) as slide:
        editor = scored_editor(slide, reader)
    editor.set_case(Case(**case))
    editor.set_controls(Controls.ADEQUATE)
    editor.sign_off("Name", Judgement(score))
    editor.close()


def write_with_control(path, number, dab=1.0, control_at=1500):
    """A tumour that reads 0, and a 3+ control that is stained so many times as strongly."""
    pixels = np.full((640, 2048, 3), GLASS, np.uint8)
    patient_at = 100 if control_at > 1000 else 1500
    pixels[96 : 96 + SIDE, patient_at : patient_at + SIDE] = field("0", number, 1)
    pixels[96 : 96 + SIDE, control_at : control_at + SIDE] = field("3+", 0, dab)
    return write_slide(path, pixels)
