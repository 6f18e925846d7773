"""A review in whichever format a file's name asks for."""

import logging
from pathlib import Path

from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.own_files import check_is_own, head_of
from napari_wheresee.exporting import asap, cell_detections, cell_table, geojson, tables
from napari_wheresee.exporting.anonymous import anonymise
from napari_wheresee.exporting.format import Format, Request
from napari_wheresee.exporting.layers import tile_layers as layers
from napari_wheresee.exporting.report import page as report
from napari_wheresee.review.counted_cells import NOT_STORED, has_cells
from napari_wheresee.review.findings import Findings
from napari_wheresee.scoring.results.reasons import Code
from napari_wheresee.slides import Slide

# An export is one module here and one line below.
FORMATS: dict[str, Format] = {
    each.suffix: each
    for each in (
        report.FORMAT,
        geojson.FORMAT,
        asap.FORMAT,
        tables.FORMAT,
        layers.FORMAT,
        cell_table.FORMAT,
        cell_detections.FORMAT,
    )
}

log = logging.getLogger(__name__)


def format_of(path: Path) -> Format:
    for suffix, kind in FORMATS.items():
        if path.name.lower().endswith(suffix):
            return kind
    raise WhereSeeError(
        f"Cannot write {path}: its name must end in {', '.join(FORMATS)}, .txt or .case.html."
    )


def check_replaceable(path: Path, confirmed: bool = False) -> None:
    """A user's files are often named after their slide, as ours are."""
    kind = format_of(path)
    for each in [path] * (not confirmed) + kind.companions(path):
        what = "annotations of your own" if kind.holds_regions else "something else"
        check_is_own(each, kind.is_own, what)


def is_own_regions(path: Path) -> bool:
    """Return whether WhereSee wrote this GeoJSON or XML."""
    return geojson.FORMAT.is_own(head_of(path))


def export(
    path: Path, findings: Findings, slide: Slide, anonymous: bool = False, confirmed: bool = False
) -> list[Path]:
    """Write an export and return its files. `confirmed` means the user agreed to replace `path`."""
    kind = format_of(path)
    if not (findings.basis or (findings.regions and kind.holds_regions)):
        raise WhereSeeError(f"Cannot write {path}. {Code.NOTHING_SCORED()}")
    if kind.needs_cells and not has_cells(findings):
        raise WhereSeeError(f"Cannot write {path}. {NOT_STORED}")
    check_replaceable(path, confirmed)
    kind.write(Request(path, anonymise(findings) if anonymous else findings, slide, anonymous))
    log.info("Wrote %s.", path)
    return [path, *kind.companions(path)]
