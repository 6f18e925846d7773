"""The labels by which a region's class is exported to other programs, and read back."""

from dataclasses import replace

from napari_wheresee.common.files import fold_name
from napari_wheresee.geometry.regions import Region, RegionClass

# QuPath measures nothing in a class that ends in a star.
LABELS = {
    RegionClass.INVASIVE: "Invasive tumour",
    RegionClass.IN_SITU: "In situ*",
    RegionClass.NORMAL: "Normal tissue*",
    RegionClass.CONTROL: "Control tissue*",
    RegionClass.CLONE: "Clone",
    RegionClass.ARTEFACT: "Artefact*",
}
_CLASSES = {fold_name(label): kind for kind, label in LABELS.items()}
_EVERY_CELL, _ISH = "every cell", "ISH"


def label_of(region: Region) -> str:
    """Return a region's label. Its flags follow a colon, as in QuPath's derived classes."""
    if region.kind is None and not region.for_ish:
        return "Every cell*" if region.every_cell else "Region*" if region.include else "Ignore*"
    said = [_EVERY_CELL] * region.every_cell + [_ISH] * region.for_ish
    return ": ".join([LABELS[region.kind or RegionClass.INVASIVE], *said])


def class_labelled(label: str) -> RegionClass | None:
    first, *said = (fold_name(each.strip()) for each in label.split(":"))
    return _CLASSES.get(first) if {*said} <= {_EVERY_CELL, fold_name(_ISH)} else None


def as_labelled(region: Region, label: str) -> Region:
    """Return the region with the flags that follow the class in one of our own labels."""
    said = {fold_name(each.strip()) for each in label.split(":")[1:]}
    if not (said and region.include and class_labelled(label)):
        return region
    return replace(region, every_cell=_EVERY_CELL in said, for_ish=fold_name(_ISH) in said)
