"""Whether a laboratory's calibration holds for a slide."""

from napari_wheresee.assays.calibration import Calibration, Trait
from napari_wheresee.scoring.results.basis import Basis


def traits_of(basis: Basis) -> dict[Trait, float]:
    """Return those of the slide's traits that are known."""
    found = {
        Trait.PIXEL_SIZE: basis.pixel_size and max(basis.pixel_size),
        Trait.COUNTERSTAIN: basis.appearance.counterstain,
        Trait.HUE: basis.appearance.hue,
    }
    return {trait: value for trait, value in found.items() if value}


def why_unlike(calibration: Calibration, basis: Basis, antibody: str) -> str | None:
    """Return how the slide differs from those of the calibration, if it does."""
    if basis.method.assay != calibration.assay:
        return f"it was calibrated for the assay {calibration.assay}"
    if basis.readers != calibration.readers:
        return "it was calibrated with another model or release; score and calibrate again"
    if not calibration.knows(antibody):
        return "it was calibrated with another antibody"
    for trait, value in traits_of(basis).items():
        least, most = calibration.usual.get(trait, (value, value))
        if not least <= value <= most:
            return f"the {trait} is {value:.3g}, and its slides have {least:.3g} to {most:.3g}"
    return None
