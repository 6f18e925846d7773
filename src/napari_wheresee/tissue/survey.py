"""One look at the whole slide, made once and shared by all its tiles."""

from dataclasses import dataclass
from functools import reduce
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from napari_wheresee.common.errors import DamagedTileError
from napari_wheresee.common.progress import Progress, unreported
from napari_wheresee.slides import Slide, colour
from napari_wheresee.slides.arrays import array_source
from napari_wheresee.slides.pyramid import OVERVIEW_SIDE
from napari_wheresee.slides.source import RGB
from napari_wheresee.tissue.glass import glass_colour, percentile
from napari_wheresee.tissue.light import even_out_light, light_loss
from napari_wheresee.tissue.stains import Colour, optical_density

# Anything larger comes from a scanner, which evens its own light.
_LARGEST_PHOTOGRAPH = 65_000_000
# By how much red density passes blue in counterstained tissue, and a density that only ink has.
_BLUE, _INK, _PLACES = 0.01, 0.6, 8


@dataclass(frozen=True)
class Survey:
    glass: Colour
    not_brightfield: str | None
    # A copy in even light, if its own was not.
    evened: Slide | None = None
    # Level-0 (x, y) of places where the counterstain shows.
    blue_places: tuple[tuple[int, int], ...] = ()


_surveys: WeakKeyDictionary[Slide, Survey] = WeakKeyDictionary()


def survey(slide: Slide, progress: Progress = unreported) -> Survey:
    if slide not in _surveys:
        shrink = max(1.0, max(slide.width, slide.height) / OVERVIEW_SIDE)
        size = (max(1, round(slide.width / shrink)), max(1, round(slide.height / shrink)))
        overview = slide.overview(size, progress)
        problem = slide.source.not_brightfield or _why_not_brightfield(overview)
        copy = None if problem else _copy_in_even_light(slide, overview)
        glass = glass_colour(copy.overview(size) if copy else overview)
        if copy:
            _surveys[copy] = Survey(glass, None)
        _surveys[slide] = Survey(glass, problem, copy, _blue_places(overview, glass, shrink))
    return _surveys[slide]


def evenly_lit(slide: Slide) -> Slide:
    """Return what densities are read from: the slide itself, unless its light was uneven."""
    if (copy := survey(slide).evened) is None:
        return slide
    copy.pixel_size = slide.pixel_size
    return copy


def _blue_places(overview: RGB, glass: Colour, shrink: float) -> tuple[tuple[int, int], ...]:
    red, _, blue = cv2.split(optical_density(np.ascontiguousarray(overview[::4, ::4]), glass))
    found = np.argwhere((red - blue > _BLUE) & (red < _INK))[:, ::-1] * 4 * shrink
    picks = np.linspace(0, len(found), _PLACES + 2, dtype=int)[1:-1]
    return tuple((round(x), round(y)) for x, y in found[picks[picks < len(found)]].tolist())


def _copy_in_even_light(slide: Slide, overview: RGB) -> Slide | None:
    if slide.width * slide.height > _LARGEST_PHOTOGRAPH or (loss := light_loss(overview)) is None:
        return None
    try:
        return Slide(
            array_source([even_out_light(slide.read_region(*slide.bounds), loss)]), slide.name
        )
    except DamagedTileError:
        # Its tiles will say so.
        return None


def _why_not_brightfield(overview: RGB) -> str | None:
    """Return why the pixels are not brightfield: fluorescence or greyscale saved as RGB."""
    brightest, darkest = (reduce(pick, cv2.split(overview)) for pick in (np.maximum, np.minimum))
    if percentile(brightest, 10) < 40 and percentile(darkest, 97) < 100:
        return colour.FLUORESCENCE
    has_picture = percentile(brightest, 99.5) - percentile(brightest, 0.5) > 20
    if has_picture and percentile(brightest - darkest, 99.9) <= 1:
        return colour.GREYSCALE
    return None
