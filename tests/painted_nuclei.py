"""Tissue whose nuclei have been painted with DAB, so that the stained share is known."""

import cv2
import numpy as np
from drawn_cells import as_slide
from scipy.spatial import KDTree

from napari_wheresee import load_model, score_slide
from napari_wheresee.cells.table import places_of
from napari_wheresee.tissue.stains import DAB, optical_density, to_pixels
from napari_wheresee.tissue.survey import survey

MPP = 0.5


class Nuclei:
    """Those of an image without DAB, as the finder sees them before any is painted."""

    def __init__(self, pixels, mpp):
        pixels = cv2.resize(pixels, None, None, mpp / MPP, mpp / MPP, cv2.INTER_AREA)
        height, width = (side // 32 * 32 for side in pixels.shape[:2])
        pixels = np.ascontiguousarray(pixels[:height, :width])
        slide = as_slide(pixels, MPP)
        self._glass = survey(slide).glass
        self._density = optical_density(pixels, self._glass)
        tiles = score_slide(slide, assay="er").tiles
        cells = np.concatenate([tile.cell_table for tile in tiles if tile.cells])
        self.places, self.tumour = places_of(cells), cells["tumour"]
        logits = load_model().finder.maps(pixels, self._glass).nuclei
        inside = (cv2.resize(logits, (width, height)) > 0).view(np.uint8)
        # The finder gives some pale nuclei a centre and no area.
        for x, y in self.places[self.tumour].astype(int).tolist():
            cv2.circle(inside, (x, y), 5, 1, -1)
        self._rows, self._columns = inside.nonzero()
        centres = np.column_stack([self._columns, self._rows]) + 0.5
        self._owners = KDTree(self.places).query(centres)[1]

    def some(self, share, among=None):
        """That share of the tumour cells, or of those given."""
        members = np.flatnonzero(self.tumour if among is None else among)
        chosen = np.zeros(len(self.tumour), bool)
        chosen[np.random.default_rng(0).permutation(members)[: round(share * len(members))]] = True
        return chosen

    def painted(self, chosen, darkness=0.5):
        mask = np.zeros(self._density.shape[:2], np.float32)
        mask[self._rows, self._columns] = chosen[self._owners]
        return to_pixels(with_dab(self._density, mask, darkness), self._glass)


def with_dab(density, mask, darkness):
    """Dark DAB keeps the counterstain out, and tends to black."""
    mask = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 0.8)[..., None]
    dab = darkness * mask * (DAB + np.float32([0.3, 0.2, 0]) * max(darkness - 0.8, 0))
    return (density * (1 - 0.7 * min(darkness, 1) * mask) + dab).astype(np.float32)
