"""Kinds of slide that cannot be read, and what their owner can do."""

from pathlib import Path

_EXPORT = "export it as SVS, OME-TIFF or DICOM from the scanner's software"
_CONVERT = "open it in QuPath and export it as OME-TIFF"
_SAVE = "save it as TIFF or PNG"

# The reason and advice for each ending of a file's name.
KINDS = {
    ending: f"it is {kind}, which cannot be read; {way}"
    for endings, kind, way in (
        (".kfb", "a KFBIO slide", _EXPORT),
        (
            ".isyntax .i2syntax",
            "a Philips iSyntax slide",
            "export it as TIFF or DICOM from Philips's software",
        ),
        (".sdpc .tmap .mds .mdsx .tron .ibl", "a scanner's own file", _EXPORT),
        (".vsi", "an Olympus VSI slide", _CONVERT),
        (".nd2 .lif .zvi .oir .ims", "a microscope's own file", _CONVERT),
        (".jp2 .j2k .jpx .jpf", "a JPEG 2000 picture", _CONVERT),
        (".heic .heif .avif .jxl", "a kind of picture", _SAVE),
        (".zarr.zip .ozx", "a zipped Zarr", "unzip it, and open the folder"),
    )
    for ending in endings.split()
}


def way_forward(path: Path) -> str | None:
    name = path.name.lower()
    return next((advice for ending, advice in KINDS.items() if name.endswith(ending)), None)
