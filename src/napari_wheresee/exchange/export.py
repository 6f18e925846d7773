"""A review in whichever format a file's name asks for."""

import logging
from contextlib import suppress
from pathlib import Path

from napari_wheresee.errors import WhereSeeError
from napari_wheresee.exchange import asap, geojson, layers, report, tables
from napari_wheresee.exchange.format import Format, Request
from napari_wheresee.review.findings import Findings
from napari_wheresee.scoring.reasons import Code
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
    )
}

_HEAD_BYTES = 2000

log = logging.getLogger(__name__)


def format_of(path: Path) -> Format:
    if path.suffix.lower() not in FORMATS:
        raise WhereSeeError(f"Cannot write {path}: its name must end in {', '.join(FORMATS)}.")
    return FORMATS[path.suffix.lower()]


def check_replaceable(path: Path, confirmed: bool = False) -> None:
    """A user's files are often named after their slide, as ours are."""
    kind = format_of(path)
    for each in [path] * (not confirmed) + kind.companions(path):
        with suppress(OSError), each.open("rb") as file:
            if (head := file.read(_HEAD_BYTES)) and not kind.is_own(head):
                what = "annotations of your own" if kind.holds_regions else "something else"
                raise WhereSeeError(f"Cannot write {each}: it holds {what}, which would be lost.")


def export(
    path: Path, findings: Findings, slide: Slide, anonymous: bool = False, confirmed: bool = False
) -> list[Path]:
    """Returns what it wrote. `confirmed` says that a dialog has asked about replacing `path`."""
    kind = format_of(path)
    if not (findings.basis or (findings.regions and kind.holds_regions)):
        raise WhereSeeError(f"Cannot write {path}. {Code.NOTHING_SCORED()}")
    check_replaceable(path, confirmed)
    kind.write(Request(path, findings, slide, anonymous))
    log.info("Wrote %s.", path)
    return [path, *kind.companions(path)]
