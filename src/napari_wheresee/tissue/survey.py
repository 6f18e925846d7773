"""One look at the whole slide, made once and shared by all its tiles."""

from dataclasses import dataclass
from functools import reduce
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from napari_wheresee.progress import Progress, unreported
from napari_wheresee.slides import Slide, colour
from napari_wheresee.slides.pyramid import OVERVIEW_SIDE
from napari_wheresee.slides.source import RGB
from napari_wheresee.tissue.glass import glass_colour, percentile
from napari_wheresee.tissue.stains import Colour


@dataclass(frozen=True)
class Survey:
    glass: Colour
    not_brightfield: str | None


_surveys: WeakKeyDictionary[Slide, Survey] = WeakKeyDictionary()


def survey(slide: Slide, progress: Progress = unreported) -> Survey:
    if slide not in _surveys:
        shrink = max(1.0, max(slide.width, slide.height) / OVERVIEW_SIDE)
        size = (max(1, round(slide.width / shrink)), max(1, round(slide.height / shrink)))
        overview = slide.overview(size, progress)
        problem = slide.source.not_brightfield or _not_brightfield(overview)
        _surveys[slide] = Survey(glass_colour(overview), problem)
    return _surveys[slide]


def _not_brightfield(overview: RGB) -> str | None:
    """By content, for fluorescence and greyscale images that were saved as RGB."""
    brightest, darkest = (reduce(pick, cv2.split(overview)) for pick in (np.maximum, np.minimum))
    if percentile(brightest, 10) < 40 and percentile(darkest, 97) < 100:
        return colour.FLUORESCENCE
    has_picture = percentile(brightest, 99.5) - percentile(brightest, 0.5) > 20
    if has_picture and percentile(brightest - darkest, 99.9) <= 1:
        return colour.GREYSCALE
    return None
