"""What a slide is stained for: an assay, or a stain that only shows where the tumour is."""

from napari_wheresee.assays import ASSAYS, assay_named
from napari_wheresee.common.case_names import plain_name
from napari_wheresee.common.errors import WhereSeeError

HE = "H&E"
# They are never scored. Each is listed with its other spellings.
GUIDES = {
    HE: ("H and E", "HandE", "HnE", "HES", "haematoxylin and eosin", "hematoxylin and eosin"),
    "p63": (),
    "p40": (),
    "CK5/6": ("CK5",),
    "CK14": (),
    "SMMHC": ("SMM", "myosin"),
    "SMA": (),
    "Calponin": (),
    "Cytokeratin": ("PanCK", "AE1/AE3"),
    "E-cadherin": ("E-cad",),
    "Other": (),
}


def stain_named(text: str) -> str:
    """Return an assay's name or a guide stain's, from the way in which a person has written it."""
    for name, others in GUIDES.items():
        if plain_name(text) in map(plain_name, (name, *others)):
            return name
    try:
        return assay_named(text).name
    except WhereSeeError as error:
        raise WhereSeeError(
            f"{error} For a slide that is not scored, write H&E or other."
        ) from None


def title_of(stain: str) -> str:
    return ASSAYS[stain].marker if stain in ASSAYS else stain
