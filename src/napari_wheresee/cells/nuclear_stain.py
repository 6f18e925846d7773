"""The DAB of each nucleus and of what lies around it, for markers that stain nuclei."""

import cv2
import numpy as np

from napari_wheresee.cells.finding import NUCLEUS_STRIDE, Found, Maps
from napari_wheresee.cells.inputs import Plane
from napari_wheresee.cells.measuring import Rays
from napari_wheresee.tissue.stains import DAB, Density

# In pixels of about 0.5 µm, from a nucleus's centre.
_INSIDE, _AROUND = np.array([1, 2.5, 4], np.float32), np.array([7, 9, 11, 13], np.float32)
# A nucleus with so much DAB may outgrow the finder's outline, so it is judged from farther away.
_DARK, _FAR_AROUND = 0.9, np.array([16, 19, 22, 25], np.float32)
# Blue over red absorbance. Counterstains run from cyan to grey, and DAB is near 3.
_USUAL_HUE, _HUES = 0.55, (0.3, 0.85)
# Unstained nuclei lie within the spread of this percentile, and stained ones past their middle.
_BLUEST, _SPREAD, _MARGIN = 2, 0.2, 0.1
# The red absorbance from which a nucleus has a hue, and as how many nuclei the usual one counts.
_LEAST_RED, _USUAL_WEIGHT = 0.1, 5
# DAB this dark absorbs red too, which would pass for counterstain.
_BLACK_BLUE, _BLACK_HUE = 0.6, 0.8


def nuclear_stain(found: Found, maps: Maps, density: Density) -> tuple[Plane, Plane]:
    """Return the DAB in each nucleus and around it, unmixed with this field's own counterstain. A
    fixed one would make a grey counterstain's dark nuclei positive, and lose faint DAB on cyan."""
    rays = Rays(found.x, found.y)
    planes = [cv2.extractChannel(density, channel) for channel in (0, 2)]
    inside = 1e-3 + (rays.read(maps.nuclei, _INSIDE, NUCLEUS_STRIDE) > 0)
    red, blue = (np.average(rays.read(p, _INSIDE), axis=(1, 2), weights=inside) for p in planes)
    hue = counterstain_hue(red, blue) + _MARGIN
    nucleus = _dab(red, blue, hue)

    def around(rays: Rays, radii: Plane) -> Plane:
        dab = _dab(rays.read(planes[0], radii), rays.read(planes[1], radii), hue)
        inside = rays.read(maps.nuclei, radii, NUCLEUS_STRIDE) >= 0
        # The median, so that a dark neighbour does not hide a faint nucleus.
        median = np.ma.median(np.ma.masked_array(dab, inside).reshape(len(dab), -1), axis=1)
        return np.asarray(median.filled(0), np.float32)

    cytoplasm = around(rays, _AROUND)
    if (dark := np.minimum(nucleus, cytoplasm) > _DARK).any():
        cytoplasm[dark] = around(Rays(found.x[dark], found.y[dark]), _FAR_AROUND)
    return nucleus, cytoplasm


def counterstain_hue(red: Plane, blue: Plane) -> float:
    """Return the blue-over-red absorbance of the bluest nuclei. Even a tumour that stains
    throughout has some in its stroma."""
    hues = blue[red > _LEAST_RED] / red[red > _LEAST_RED]
    if not len(hues):
        return _USUAL_HUE
    unstained = hues[hues <= np.percentile(hues, _BLUEST) + _SPREAD]
    own = np.median(unstained).clip(*_HUES)
    return float(np.average([own, _USUAL_HUE], weights=[len(unstained), _USUAL_WEIGHT]))


def _dab(red: Plane, blue: Plane, hue: float) -> Plane:
    unmixed = (blue - hue * red) / (DAB[2] - hue * DAB[0])
    is_black = (blue > _BLACK_BLUE) & (blue > _BLACK_HUE * red)
    return np.asarray(np.where(is_black, blue / DAB[2], unmixed).clip(0), np.float32)
