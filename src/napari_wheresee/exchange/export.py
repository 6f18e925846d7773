"""A review in whichever format a file's name asks for."""

from contextlib import suppress
from pathlib import Path

from napari_wheresee.errors import WhereSeeError
from napari_wheresee.exchange import tables
from napari_wheresee.exchange.asap import write_asap
from napari_wheresee.exchange.geojson import write_geojson
from napari_wheresee.exchange.layers import stored_layers
from napari_wheresee.exchange.overlays import write_overlays
from napari_wheresee.exchange.report import write_report
from napari_wheresee.review.findings import Findings
from napari_wheresee.scoring.reasons import Code
from napari_wheresee.slides import Slide

FORMATS = {
    ".html": "Report",
    ".geojson": "QuPath GeoJSON",
    ".xml": "ASAP XML",
    ".csv": "Tables of tiles and glimpses",
    ".wheresee": "napari layers",
}
_ANNOTATIONS = (".geojson", ".xml")


def check_format(path: Path) -> str:
    if path.suffix.lower() not in FORMATS:
        raise WhereSeeError(f"Cannot write {path}: its name must end in {', '.join(FORMATS)}.")
    return path.suffix.lower()


def check_replaceable(path: Path) -> None:
    """Where no dialog asks first. Annotations are often named after their slide, as ours are."""
    with suppress(OSError), path.open("rb") as file:
        head = file.read(1000)
        if path.suffix.lower() in _ANNOTATIONS and head and b"format_version" not in head:
            raise WhereSeeError(f"Cannot write {path}: it holds annotations of your own.")


def export(path: Path, findings: Findings, slide: Slide, anonymous: bool = False) -> list[Path]:
    """Returns what it wrote. An `anonymous` report leaves out the slide's file name."""
    kind = check_format(path)
    if not (findings.basis or (findings.review.regions and kind in _ANNOTATIONS)):
        raise WhereSeeError(f"Cannot write {path}. {Code.NOTHING_SCORED()}")
    match kind:
        case ".html":
            write_report(path, findings, slide, anonymous)
        case ".geojson":
            write_geojson(path, findings, slide.source.bounds_offset)
        case ".xml":
            write_asap(path, findings)
        case ".wheresee":
            write_overlays(path, stored_layers(findings, slide.pixel_size))
        case ".csv":
            glimpses = path.with_name(f"{path.stem.removesuffix('.tiles')}.glimpses.csv")
            tables.write_tiles(path, findings)
            tables.write_glimpses(glimpses, findings)
            return [path, glimpses]
    return [path]
