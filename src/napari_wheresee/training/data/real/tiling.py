"""The paper's preparation of a slide: tissue by local entropy, then overlapping tiles with DAB."""

import cv2
import numpy as np
from numpy.typing import NDArray
from skimage.filters.rank import entropy

from napari_wheresee.geometry.boxes import Box
from napari_wheresee.tissue.grid import Fit, Grid
from napari_wheresee.tissue.stains import Density, brown, darkness

# Pale stroma is still several grey levels deep, and the grain of glass is less than one.
_GREY_LEVEL = 0.008
_GREY_LEVELS = 48
_TISSUE_BITS = 0.7
_SOLID = 0.25
_LEAST_TISSUE = 0.1
# Tissue counts as stained if it has this share of the brown of the image's brownest.
_TELLING_BROWN = 0.45
# A tile must hold this much of the stain that the best tile holds.
_TELLING_SHARE = 0.2

Mask = NDArray[np.bool_]


def tissue_by_entropy(density: Density) -> Mask:
    """Return the mask of the tissue in an image at about 2.5×."""
    grey = darkness(density)
    levels = np.minimum(grey / _GREY_LEVEL, _GREY_LEVELS).astype(np.uint8)
    return (entropy(levels, np.ones((5, 5), bool)) > _TISSUE_BITS) | (grey > _SOLID)


def local_brown(density: Density) -> Density:
    """Return the mean DAB around each context pixel, over about one 40× crop."""
    return np.asarray(cv2.blur(brown(density), (7, 7)), np.float32)


def dab_filter(tissue: Mask, browns: Density) -> Mask:
    """Return the stained part of the tissue, to which a positive score belongs."""
    if not tissue.any():
        return tissue
    return tissue & (browns >= _TELLING_BROWN * np.percentile(browns[tissue], 99.5))


def tile_centres(
    tissue: Mask, telling: Mask, side: NDArray[np.float64], overlap: float
) -> tuple[NDArray[np.float64], int]:
    """Return the (x, y) in mask pixels of the tiles of `side` with tissue and enough of `telling`,
    and the number of those with tissue but too little of `telling`."""
    whole, (width, height) = Box(0, 0, tissue.shape[1], tissue.shape[0]), side
    grid = Grid.over(whole, width, height, Fit.FLUSH, overlap)
    covered, told = grid.shares(tissue, whole), grid.shares(telling, whole)
    has_tissue = covered >= min(_LEAST_TISSUE, covered.flat[told.argmax()])
    kept = has_tissue & (told >= _TELLING_SHARE * told.max())
    return grid.centres[kept], int((has_tissue & ~kept).sum())
