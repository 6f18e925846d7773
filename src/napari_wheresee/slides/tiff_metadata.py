"""What a TIFF says about its pixel size and its channels."""

import re
from xml.etree.ElementTree import Element

from defusedxml import ElementTree
from tifffile import TiffFile, TiffPage

from napari_wheresee.slides import pixel_size
from napari_wheresee.slides.source import PixelSize

_RESOLUTION_UNITS = {2: "inch", 3: "cm", 4: "mm", 5: "um"}


def ome_pixels(tiff: TiffFile, page: TiffPage) -> Element | None:
    """The OME description of the image that has this page's size."""
    if not tiff.ome_metadata:
        return None
    size = (str(page.imagewidth), str(page.imagelength))
    described = ElementTree.fromstring(tiff.ome_metadata).iterfind(".//{*}Pixels")
    return next((p for p in described if (p.get("SizeX"), p.get("SizeY")) == size), None)


def names_fluorescence(ome: Element | None) -> bool:
    channels = [] if ome is None else ome.findall("{*}Channel")
    return any(
        channel.get("Fluor")
        or channel.get("ExcitationWavelength")
        or "fluorescence" in " ".join(channel.attrib.values()).lower()
        for channel in channels
    )


def stated_pixel_size(tiff: TiffFile, page: TiffPage, ome: Element | None) -> PixelSize | None:
    """Vendor metadata first, then the resolution tags, and objective power last."""
    if ome is not None and ome.get("PhysicalSizeX"):
        x, y = (
            pixel_size.in_microns(ome.get(name), ome.get(f"{name}Unit", "um"))
            for name in ("PhysicalSizeX", "PhysicalSizeY")
        )
        return pixel_size.believable(x, y)
    if tiff.philips_metadata:
        return _philips_spacing(tiff.philips_metadata)
    return (
        pixel_size.believable(pixel_size.in_microns(_aperio_field(page, "MPP")))
        or _from_resolution_tags(tiff, page)
        or pixel_size.from_objective(_aperio_field(page, "AppMag"))
    )


def _philips_spacing(description: str) -> PixelSize | None:
    first_level = ElementTree.fromstring(description).findtext(
        ".//DataObject[@ObjectType='PixelDataRepresentation']/Attribute[@Name='DICOM_PIXEL_SPACING']"
    )
    # DICOM gives the spacing of rows first.
    sides = reversed((first_level or "").replace('"', " ").split())
    size = [pixel_size.in_microns(side, "mm") for side in sides]
    return pixel_size.believable(*size) if len(size) == 2 else None


def _aperio_field(page: TiffPage, name: str) -> str | None:
    found = re.search(rf"\|\s*{name}\s*=\s*([^|]+)", page.description)
    return found[1] if found else None


def _from_resolution_tags(tiff: TiffFile, page: TiffPage) -> PixelSize | None:
    fractions = [page.tags.valueof(name) for name in ("XResolution", "YResolution")]
    if not all(isinstance(each, tuple) and each[1] for each in fractions):
        return None
    unit = _RESOLUTION_UNITS.get(page.resolutionunit) or (tiff.imagej_metadata or {}).get("unit")
    x, y = (each[0] / each[1] for each in fractions)
    return pixel_size.from_density(x, y, unit)
