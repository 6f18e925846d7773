"""Noticing an image that was saved with its red and blue exchanged, as OpenCV orders them."""

from collections.abc import Sequence

import cv2
import numpy as np

from napari_wheresee.cells.ridges import UNIT, stain_of
from napari_wheresee.tissue.stains import Density, to_pixels

# By how much a pixel's red and blue must differ to show a stain, and how many pixels must.
_TINTED, _LEAST_SHARE = 0.04, 0.004
# The brown stain must absorb as much green as a haematoxylin, and clearly more than the blue one.
# Either alone is true of some sound images.
_HAEMATOXYLIN_GREEN, _LEAD = 0.65, 0.12
# Without membranes to tell by, it must absorb more green than any real DAB does. That tends to
# black from this density on.
_GREENER_THAN_DAB, _LOSES_ITS_HUE = 0.75, 0.6
# The difference of red and blue that is a tinge, and how many blue pixels for each brown one.
_TINGE, _TINGED = 0.012, 0.2
# The density of a plain line, and how many times as many such lines must be blue as are brown.
_LINE, _MORE_LINES = 0.1, 3
_GLASS = (240.0, 240.0, 240.0)


def are_exchanged(crops: Sequence[Density]) -> bool:
    """Hues alone would refuse a laboratory with a cyan counterstain and a reddish DAB."""
    return _hues_are_exchanged(crops) and _membranes_are_blue(crops)


def nuclei_are_exchanged(crops: Sequence[Density]) -> bool:
    """The exchange would make every unstained nucleus positive, even where nothing is blue."""
    paler = [_without_the_darkest(crop) for crop in crops]
    of_blue, of_brown = _greens(paler)
    blueness = np.concatenate([(crop[..., 0] - crop[..., 2]).ravel() for crop in paler])
    # Where every nucleus is stained, the counterstain shows only as a tinge around them.
    if of_blue is None and (blueness > _TINGE).sum() > _TINGED * (blueness < -_TINGE).sum():
        return False
    # Faint DAB over haematoxylin absorbs much green too, so the blue must be like DAB, or absent.
    is_dab_blue = (of_blue or 0) < min(_GREENER_THAN_DAB, (of_brown or 0) - _LEAD)
    return is_dab_blue and (of_brown or 0) > _GREENER_THAN_DAB


def _without_the_darkest(crop: Density) -> Density:
    """And without their rims, which have the same hue."""
    darkest = cv2.dilate(cv2.extractChannel(crop, 2), np.ones((9, 9), np.uint8))
    return crop * (darkest < _LOSES_ITS_HUE)[..., None]


def _membranes_are_blue(crops: Sequence[Density]) -> bool:
    pixels = to_pixels(np.vstack(crops), _GLASS)
    brown, blue = (
        np.count_nonzero(stain_of(np.ascontiguousarray(each), _GLASS).ridge > _LINE * UNIT)
        for each in (pixels, pixels[..., ::-1])
    )
    return bool(blue > _MORE_LINES * brown)


def _hues_are_exchanged(crops: Sequence[Density]) -> bool:
    of_blue, of_brown = _greens(crops)
    if of_blue is None or of_brown is None:
        return False
    return of_brown > max(_HAEMATOXYLIN_GREEN, of_blue + _LEAD)


def _greens(crops: Sequence[Density]) -> list[float | None]:
    """How much green the blue and the brown stain absorb, or None for one that is absent.

    The exchange makes DAB blue and haematoxylin brown, but haematoxylin absorbs more green.
    """
    red, green, blue = np.concatenate([crop[::2, ::2].reshape(-1, 3) for crop in crops]).T
    greens: list[float | None] = []
    for most, least in ((red, blue), (blue, red)):
        stained = most - least > _TINTED
        if stained.mean() < _LEAST_SHARE:
            greens.append(None)
            continue
        # Between the other two colours, so that grey does not move it.
        greens.append(float((green - least)[stained].sum() / (most - least)[stained].sum()))
    return greens
