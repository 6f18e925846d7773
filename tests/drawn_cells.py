"""Cells of known stain, drawn from plain geometry, and tissue without tumour."""

import cv2
import numpy as np

from napari_wheresee.cells.finding import MPP, Found, Maps
from napari_wheresee.cells.measuring import measure_membranes
from napari_wheresee.cells.ridges import stain_of
from napari_wheresee.slides import Slide
from napari_wheresee.slides.arrays import array_source
from napari_wheresee.slides.lattice import read_window
from napari_wheresee.tissue.stains import DAB, HAEMATOXYLIN, to_pixels
from napari_wheresee.training.data.synthetic.laboratory import Dyes
from napari_wheresee.training.data.synthetic.layers import Crop, Placement
from napari_wheresee.training.data.synthetic.staining import Staining
from napari_wheresee.training.data.synthetic.stroma import draw_stroma

GLASS = (240.0, 239.0, 243.0)
FINE, SIDE = 0.1, 64
DOWN, ACROSS = np.indices((round(SIDE / FINE),) * 2) * FINE - SIDE / 2
# From the middle of the picture, in µm and in turns.
RADIUS, TURN = np.hypot(ACROSS, DOWN), np.arctan2(DOWN, ACROSS) / (2 * np.pi) % 1
NUCLEUS = RADIUS < 3.5


def as_slide(pixels, mpp):
    slide = Slide(array_source([np.ascontiguousarray(pixels)]), "array")
    slide.pixel_size = (mpp, mpp)
    return slide


def line(distance, width):
    """`width` is at half the height."""
    return np.exp(-0.5 * (distance * 2.355 / width) ** 2)


def one_cell(dab, mpp=0.25, tissue=True):
    """The measures of a cell in the middle of a picture with this DAB."""
    density = (dab * tissue)[..., None] * DAB + ((0.06 + 0.4 * NUCLEUS) * tissue)[
        ..., None
    ] * HAEMATOXYLIN
    pixels = to_pixels(density.astype(np.float32), GLASS)
    slide = as_slide(cv2.resize(pixels, None, None, FINE / mpp, FINE / mpp, cv2.INTER_AREA), mpp)
    window = read_window(slide, slide.bounds, MPP, 32, 0)
    middle = SIDE / 2 / window.mpp - 0.5
    found = Found(*(np.float32([value]) for value in (middle, middle, 1, 1)))
    no_nucleus = np.full((8, 8), -1, np.float32)
    return measure_membranes(found, Maps(*[no_nucleus] * 3), stain_of(window.pixels, GLASS), window)


def stroma(seed=5):
    """1024 pixels of 0.46 µm."""
    parts = Placement(draw_stroma(np.random.default_rng(seed)), np.eye(2, 3))
    matrix = Staining().matrix(Dyes(HAEMATOXYLIN, DAB, 0.35), 0.25, 0.05)
    return to_pixels(parts.parts(Crop(1024, 1024, 1024, 2)) @ matrix, GLASS)
