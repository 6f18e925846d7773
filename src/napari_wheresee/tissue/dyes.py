"""The two colours in an image, and whether they are those of haematoxylin and DAB."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_wheresee.tissue.stains import UNMIX, Density

# By how much a pixel's red and blue must differ to show a dye, and how many pixels must.
_TINTED, _LEAST_SHARE = 0.04, 0.004
# Of `Dye.green`: the least of a haematoxylin, the most of a DAB, and a clear difference.
_HAEMATOXYLIN_GREEN, _GREENER_THAN_DAB, _LEAD = 0.65, 0.75, 0.12
# The least of a red chromogen, from where no haematoxylin is as green, and the least under eosin.
_RED_GREEN, _ONLY_RED_GREEN, _EOSIN_GREEN = 0.95, 1.8, 1.5
# Red absorbs so many times as much blue as red, where a DAB that is nearly black is dull.
_VIVID = 1.6
# DAB tends to black from this density on.
_LOSES_ITS_HUE = 0.6
# The difference of red and blue that is a tinge, and how many blue pixels for each brown one.
_TINGE, _TINGED = 0.012, 0.2
# DAB adds to the counterstain, so a stained nucleus absorbs over so many times as much blue.
_OVER_COUNTERSTAIN = 1.25
# A dye that covers more of the image is not in its nuclei alone.
_MOST_IN_NUCLEI = 0.7

# Haematoxylin and DAB leave a positive residual; eosin, which absorbs green, a negative one.
_EOSIN_SHARE, _EOSIN_DENSITY = -0.02, -0.01
# A reddish DAB can leave a negative residual too, but it absorbs blue as much as green.
_BLUE_OVER_GREEN = 0.85
# Dense H&E is purple rather than pink. Green leads by this much in about half of such tissue,
# and in none of the real haematoxylin and DAB at hand.
_PURPLE_GREEN, _PURPLE_SHARE = 1.1, 0.35


class Dye(NamedTuple):
    """The absorbance of the pixels that are bluer than grey, or of those that are warmer."""

    # Green, from 0 at the colour that they absorb least to 1 at the other. Grey does not move it.
    green: float
    # The densities of the darker pixels in those two colours.
    least: float
    most: float
    share: float


def dyes_in(crops: Sequence[Density]) -> tuple[Dye | None, Dye | None]:
    """Return the blue dye and the warm one, or None for one that is absent."""
    red, green, blue = np.hstack([crop[::2, ::2].T.reshape(3, -1) for crop in crops])
    return _dye(blue, green, red), _dye(red, green, blue)


def _dye(least: Density, green: Density, most: Density) -> Dye | None:
    shown = np.flatnonzero((most - least > _TINTED) & (least < _LOSES_ITS_HUE))
    if (share := len(shown) / len(most)) < _LEAST_SHARE:
        return None
    least, green, most, place = least[shown], green[shown], most[shown], len(shown) * 9 // 10
    lowest, highest = (float(np.partition(each, place)[place]) for each in (least, most))
    return Dye(float((green - least).sum() / (most - least).sum()), lowest, highest, share)


def is_pink(density: Density, tissue: NDArray[np.bool_]) -> bool:
    """Whether the tissue is pink, as eosin or much of a red chromogen makes it."""
    mean = np.array(cv2.mean(density, tissue.astype(np.uint8)))[:3]
    pink = mean @ UNMIX[:, 2] < min(_EOSIN_DENSITY, _EOSIN_SHARE * np.linalg.norm(mean))
    if pink and mean[2] < _BLUE_OVER_GREEN * mean[1]:
        return True
    red, green, blue = cv2.split(density)
    purple = green > _PURPLE_GREEN * np.maximum(red, blue) - _EOSIN_DENSITY
    return bool(np.count_nonzero(purple & tissue) > _PURPLE_SHARE * np.count_nonzero(tissue))


def is_red(blue: Dye | None, warm: Dye | None) -> bool:
    """Whether the warm dye is a red chromogen. Eosin would tint the nuclei too, and a haematoxylin
    with red and blue exchanged would not be the darker dye."""
    if not (blue and warm) or blue.green > min(_EOSIN_GREEN, warm.green - 2 * _LEAD):
        return False
    is_vivid = warm.most > max(2 * blue.most, _VIVID * warm.least)
    return warm.green > (_RED_GREEN if is_vivid else _ONLY_RED_GREEN)


def hues_are_exchanged(blue: Dye | None, warm: Dye | None) -> bool:
    """Whether red and blue seem swapped: the brown dye absorbs more green, like haematoxylin."""
    return bool(blue and warm and warm.green > max(_HAEMATOXYLIN_GREEN, blue.green + _LEAD))


def nuclei_are_exchanged(crops: Sequence[Density]) -> bool:
    """Whether red and blue seem swapped in a nuclear stain. That would make every unstained nucleus
    positive, even where nothing is blue."""
    blue, warm = dyes_in(crops)
    if blue is None or warm is None:
        return _is_exchanged_counterstain([_clear_the_darkest(crop) for crop in crops])
    # Faint DAB over haematoxylin absorbs much green too, so the blue must be like DAB.
    if blue.green > _GREENER_THAN_DAB:
        return False
    lead = warm.green - blue.green
    # A cyan counterstain has DAB's hue once it is exchanged, but is too pale for DAB on a nucleus.
    is_too_pale = lead > -_LEAD and warm.most < _OVER_COUNTERSTAIN * blue.least
    return is_too_pale or (lead > _LEAD and warm.green > _GREENER_THAN_DAB)


def _is_exchanged_counterstain(crops: Sequence[Density]) -> bool:
    _, warm = dyes_in(crops)
    if warm is None or warm.green < _GREENER_THAN_DAB or warm.share > _MOST_IN_NUCLEI:
        return False
    # Where every nucleus is stained, the counterstain shows only as a tinge around them.
    blueness = np.concatenate([(crop[..., 0] - crop[..., 2]).ravel() for crop in crops])
    return bool((blueness > _TINGE).sum() <= _TINGED * (blueness < -_TINGE).sum())


def _clear_the_darkest(crop: Density) -> Density:
    """Return the crop with its darkest parts cleared, and their rims, which have the same hue."""
    darkest = cv2.dilate(cv2.extractChannel(crop, 2), np.ones((9, 9), np.uint8))
    return crop * (darkest < _LOSES_ITS_HUE)[..., None]
