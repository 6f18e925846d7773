"""What a TIFF says about its pixel size and its channels."""

import re
from xml.etree.ElementTree import Element

from defusedxml import ElementTree
from tifffile import TiffFile, TiffPage, TiffPageSeries

from napari_wheresee.slides import pixel_size
from napari_wheresee.slides.channels import Channel
from napari_wheresee.slides.source import PixelSize

_RESOLUTION_UNITS = {2: "inch", 3: "cm", 4: "mm", 5: "um"}
_BRIGHTFIELD = re.compile(
    r"bright ?field|transmitted|(?<![a-z])(tl|bf|rgb)(?![a-z])|^(none|red|green|blue)$"
)
# How ImageJ shows the channels of a composite that has no tables of its own.
_IMAGEJ_COLOURS = ("FF0000", "00FF00", "0000FF")


def ome_pixels(tiff: TiffFile, series: TiffPageSeries) -> Element | None:
    """Return an image's OME description. Those of one size are in the order of their series."""
    if not tiff.ome_metadata:
        return None
    page = series.keyframe
    size = (str(page.imagewidth), str(page.imagelength))
    described = ElementTree.fromstring(tiff.ome_metadata).iterfind(".//{*}Pixels")
    fitting = [each for each in described if (each.get("SizeX"), each.get("SizeY")) == size]
    alike = [each for each in tiff.series if each.keyframe.shape[:2] == page.shape[:2]]
    place = alike.index(series) if series in alike and len(alike) == len(fitting) else 0
    return fitting[place] if fitting else None


def names_fluorescence(ome: Element | None) -> bool:
    def has_dye(about: dict[str, str]) -> bool:
        said = [text.lower() for name, text in about.items() if name != "Name"]
        if any("fluorescence" in text.lower() for text in about.values()):
            return True
        is_excited = about.get("Fluor") or about.get("ExcitationWavelength")
        return bool(is_excited) and not any(map(_BRIGHTFIELD.search, said))

    return ome is not None and any(has_dye(each.attrib) for each in ome.findall("{*}Channel"))


def channels_of(tiff: TiffFile, ome: Element | None) -> list[Channel]:
    if ome is not None:
        # A colour is red, green, blue and opacity in one signed number.
        return [
            Channel(each.get("Name", ""), f"{int(each.get('Color', -1)) % 2**32:08X}"[:6])
            for each in ome.findall("{*}Channel")
        ]
    imagej = tiff.imagej_metadata or {}
    if imagej.get("channels") != 3:
        return []
    colours = [bytes(table[:, -1]).hex() for table in imagej.get("LUTs", ())]
    if not colours and imagej.get("mode") != "grayscale":
        colours = [*_IMAGEJ_COLOURS]
    names = imagej.get("Labels") or [""] * 3
    return [Channel(str(a), b) for a, b in zip(names[:3], colours or [""] * 3, strict=False)]


def stated_pixel_size(tiff: TiffFile, page: TiffPage, ome: Element | None) -> PixelSize | None:
    """Return the pixel size from vendor metadata, else resolution tags, else objective power."""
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
        or _read_resolution_tags(tiff, page)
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


def _read_resolution_tags(tiff: TiffFile, page: TiffPage) -> PixelSize | None:
    fractions = [page.tags.valueof(name) for name in ("XResolution", "YResolution")]
    if not all(isinstance(each, tuple) and each[1] for each in fractions):
        return None
    unit = _RESOLUTION_UNITS.get(page.resolutionunit) or (tiff.imagej_metadata or {}).get("unit")
    x, y = (each[0] / each[1] for each in fractions)
    return pixel_size.from_density(x, y, unit)
