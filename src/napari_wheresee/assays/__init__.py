"""What is known of each marker and guideline. An assay is one module here and one line below."""

from napari_wheresee.assays.assay import Assay
from napari_wheresee.assays.her2_breast import Her2Breast
from napari_wheresee.assays.her2_gastric_biopsy import Her2GastricBiopsy
from napari_wheresee.assays.her2_gastric_resection import Her2GastricResection
from napari_wheresee.errors import WhereSeeError

__all__ = ["ASSAYS", "DEFAULT", "Assay", "assay_for", "assays_for", "can_be_drawn"]

# The first for a marker is its default.
ASSAYS: dict[str, Assay] = {
    assay.name: assay
    for assay in (
        Her2Breast(),
        Her2GastricResection(),
        Her2GastricBiopsy(),
    )
}
# What training assumes unless it is told otherwise.
DEFAULT = next(iter(ASSAYS.values()))


def assays_for(marker: str, classes: tuple[str, ...]) -> list[Assay]:
    """Those that a model of this marker and these classes can serve."""
    plain = marker.upper().replace("-", "")
    return [a for a in ASSAYS.values() if (a.marker.upper(), a.classes) == (plain, classes)]


def can_be_drawn(marker: str, classes: tuple[str, ...]) -> bool:
    """Whether the project's synthetic tiles show this marker in these classes."""
    return any(assay.can_be_drawn for assay in assays_for(marker, classes))


def assay_for(marker: str, classes: tuple[str, ...], name: str | None = None) -> Assay | None:
    """The one named, or else the marker's default. None if no guideline is known for it."""
    fitting = assays_for(marker, classes)
    if name is None:
        return next(iter(fitting), None)
    if name not in ASSAYS:
        raise WhereSeeError(f"There is no assay {name!r}; choose {', '.join(ASSAYS)}.")
    if ASSAYS[name] not in fitting:
        raise WhereSeeError(
            f"The assay {name} is for {ASSAYS[name].marker} scored as "
            f"{', '.join(ASSAYS[name].classes)}, and this model scores {marker} as "
            f"{', '.join(classes)}."
        )
    return ASSAYS[name]
