"""What a laboratory and its scanner do to a slide's appearance, whatever the score."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

from pydantic import FiniteFloat

from napari_wheresee.geometry.boxes import Box
from napari_wheresee.slides import Slide
from napari_wheresee.tissue.dyes import dyes_in
from napari_wheresee.tissue.exposure import counterstain_density
from napari_wheresee.tissue.stains import optical_density
from napari_wheresee.tissue.survey import evenly_lit, survey

# Each place is read as a square of so many pixels, with this many µm in each.
_SIDE, _MPP = 96, 1


@dataclass(frozen=True)
class Appearance:
    """The counterstain's density and hue, each None where too little of it shows."""

    # The red density of the darker nuclei.
    counterstain: FiniteFloat | None = None
    # How much green it absorbs, from 0 for as little as blue to 1 for as much as red.
    hue: FiniteFloat | None = None


_known: WeakKeyDictionary[Slide, dict[float, Appearance]] = WeakKeyDictionary()


def appearance_of(slide: Slide) -> Appearance:
    """Measure the appearance at a few places spread over the slide's counterstained tissue."""
    places, glass = survey(slide).blue_places, survey(slide).glass
    if not (slide.mpp and places):
        return Appearance()
    known, side = _known.setdefault(slide, {}), _SIDE * _MPP / slide.mpp
    if slide.mpp not in known:
        boxes = (Box.around(x, y, side, side) for x, y in places)
        read = evenly_lit(slide).read_despite_damage
        crops = [optical_density(read(box, (_SIDE, _SIDE)), glass) for box in boxes]
        blue, _ = dyes_in(crops)
        known[slide.mpp] = Appearance(counterstain_density(crops), blue and round(blue.green, 3))
    return known[slide.mpp]
