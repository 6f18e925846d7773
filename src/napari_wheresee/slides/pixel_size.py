"""Pixel sizes in µm: units, and which stated values to believe."""

import math

from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.slides.source import PixelSize

# No light microscope is finer. Print resolutions (72 to 1200 dpi) are all coarser.
FINEST_MPP = 0.05
COARSEST_MPP = 20.0
# 20× scanners give 0.44 to 0.55 µm/px, all near enough to a model's 0.46.
NOMINAL_SLACK = 1.2
# Sizes this near are one size, rounded.
_ROUNDING = 0.005

_MICRONS = {
    name: microns
    for microns, names in {
        1e-4: "å angstrom",
        1e-3: "nm nanometer nanometre",
        1.0: "μm um micron microns micrometer micrometre \\u00b5m",
        1e3: "mm millimeter millimetre",
        1e4: "cm centimeter centimetre",
        25_400.0: "in inch",
        1e6: "m meter metre",
    }.items()
    for name in names.split()
}


def in_microns(value: object, unit: str | None = "um") -> float | None:
    """Convert to µm. Return None if the unit is no length ("pixel") or the value no number."""
    try:
        return float(str(value).replace(",", ".")) * _MICRONS[str(unit).strip().casefold()]
    except (KeyError, ValueError):
        return None


def believable(x: float | None, y: float | None = None) -> PixelSize | None:
    """Return the size that a file states, unless it is absent or a placeholder."""
    if x is None:
        return None
    size = (x, x if y is None else y)
    return size if all(FINEST_MPP <= side <= COARSEST_MPP for side in size) else None


def from_density(x: float, y: float, unit: str | None) -> PixelSize | None:
    """Return the pixel size from pixels per unit, as TIFF, PNG and JPEG state it."""
    if not (x > 0 and y > 0):
        return None
    return believable(in_microns(1 / x, unit), in_microns(1 / y, unit))


def from_objective(power: object) -> PixelSize | None:
    """Estimate the pixel size: slide scanners give about 0.25 µm/px at 40× and 0.5 at 20×."""
    magnification = in_microns(power)
    return believable(10 / magnification) if magnification else None


def check_pixel_size(mpp: float) -> PixelSize:
    """Return a size that the user gave as (across, down), or refuse it if it is out of range."""
    if not (math.isfinite(mpp) and FINEST_MPP <= mpp <= COARSEST_MPP):
        raise WhereSeeError(
            f"The pixel size must be between {FINEST_MPP} and {COARSEST_MPP:g} µm, not {mpp:g}."
        )
    return float(mpp), float(mpp)


def override_warning(used: PixelSize | None, stated: PixelSize | None) -> str | None:
    for ours, theirs in zip(used or (), stated or (), strict=False):
        if not math.isclose(ours, theirs, rel_tol=_ROUNDING):
            return (
                f"A pixel size of {ours:.4g} µm is used, but the file states {theirs:.4g}; "
                "a wrong size can change the score."
            )
    return None
