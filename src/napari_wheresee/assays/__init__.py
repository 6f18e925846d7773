"""What is known of each marker and guideline. An assay is one module here and one line below."""

from napari_wheresee.assays.assay import Assay
from napari_wheresee.assays.er import Er
from napari_wheresee.assays.her2_breast import Her2Breast
from napari_wheresee.assays.her2_gastric_biopsy import Her2GastricBiopsy
from napari_wheresee.assays.her2_gastric_resection import Her2GastricResection
from napari_wheresee.assays.ki67 import Ki67
from napari_wheresee.assays.pr import Pr
from napari_wheresee.common.case_names import plain_name
from napari_wheresee.common.errors import WhereSeeError

__all__ = [
    "ASSAYS",
    "DEFAULT",
    "Assay",
    "assay_for",
    "assay_named",
    "assays_for",
    "can_be_drawn",
    "usable_assays",
]

# The first for a marker is its default.
ASSAYS: dict[str, Assay] = {
    assay.name: assay
    for assay in (
        Her2Breast(),
        Her2GastricResection(),
        Her2GastricBiopsy(),
        Er(),
        Pr(),
        Ki67(),
    )
}
# What training assumes unless it is told otherwise.
DEFAULT = next(iter(ASSAYS.values()))


def assays_for(marker: str, classes: tuple[str, ...]) -> list[Assay]:
    """Return the assays whose scores are the classes of a model for this marker."""
    own = (assay for assay in ASSAYS.values() if assay.is_for(marker) and assay.is_graded)
    return [assay for assay in own if assay.classes == classes]


def usable_assays(marker: str, classes: tuple[str, ...]) -> list[Assay]:
    """Return the model's own assays, and then those that need no agent."""
    return [*assays_for(marker, classes), *(each for each in ASSAYS.values() if not each.is_graded)]


def assay_named(text: str) -> Assay:
    """Return the assay that a person means by its name, its title or its marker."""
    for assay in ASSAYS.values():
        if plain_name(text) in map(plain_name, (assay.name, assay.title)) or assay.is_for(text):
            return assay
    raise WhereSeeError(f"There is no assay {text!r}; choose {', '.join(ASSAYS)}.")


def can_be_drawn(marker: str, classes: tuple[str, ...]) -> bool:
    """Return whether the project's synthetic tiles show this marker in these classes."""
    return any(assay.can_be_drawn for assay in assays_for(marker, classes))


def assay_for(marker: str, classes: tuple[str, ...], name: str | None = None) -> Assay | None:
    """Return the named assay, or else the marker's default, or None if it has no guideline."""
    if name is None:
        return next(iter(assays_for(marker, classes)), None)
    if name not in ASSAYS:
        raise WhereSeeError(f"There is no assay {name!r}; choose {', '.join(ASSAYS)}.")
    if ASSAYS[name] not in usable_assays(marker, classes):
        raise WhereSeeError(
            f"The assay {name} is for {ASSAYS[name].marker} scored as "
            f"{', '.join(ASSAYS[name].classes)}, and this model scores {marker} as "
            f"{', '.join(classes)}."
        )
    return ASSAYS[name]
