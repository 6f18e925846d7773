"""The controls of every slide that has been signed on this computer, with a file for each slide."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import AwareDatetime, BaseModel, FiniteFloat

from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.files import data_folder, read_versioned, write_text
from napari_wheresee.review.control_band import Band
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.record import Controls, now

log = logging.getLogger(__name__)


class Series(NamedTuple):
    """The controls that are compared with one another."""

    marker: str
    # Empty for the default cut-offs.
    profile: str
    expected: str

    @property
    def title(self) -> str:
        return f"{self.marker} control, {self.expected}" + f", {self.profile}" * bool(self.profile)


@dataclass(frozen=True)
class LoggedControl:
    series: Series
    # When its slide was first signed.
    at: AwareDatetime
    density: FiniteFloat
    # Whether it lay in its band, and the signer did not call it inadequate.
    is_sound: bool
    # Its centre, as shares of the image's width and height.
    place: tuple[FiniteFloat, FiniteFloat]
    area_mm2: FiniteFloat


class _Stored(BaseModel):
    format_version: Literal[1] = 1
    controls: tuple[LoggedControl, ...]


def series_of(findings: Findings, expected: str) -> Series:
    profile, basis = findings.review.corrections.profile, findings.basis
    return Series(basis.marker if basis else "", profile.name if profile else "", expected)


def logged_series(without: Findings | None = None) -> dict[Series, list[LoggedControl]]:
    """Return the controls of each series, oldest first, apart from those of one slide."""
    own, found = _path_of(without) if without else None, dict[Series, list[LoggedControl]]()
    paths = (data_folder() / "controls").glob("[!.]*.json")
    controls = (control for path in paths if path != own for control in _read(path))
    for control in sorted(controls, key=lambda each: each.at):
        found.setdefault(control.series, []).append(control)
    return found


def band_after(earlier: Sequence[LoggedControl]) -> Band | None:
    sound = [each.density for each in earlier if each.is_sound]
    return Band.of(sound, earlier[-1].density) if earlier else None


def log_controls(findings: Findings) -> None:
    """Keep the controls of a slide that has just been signed, in place of its earlier ones."""
    review, path = findings.review, _path_of(findings)
    first = next((each.at for each in _read(path)), None) if path.exists() else None
    controls = tuple(
        LoggedControl(
            series_of(findings, control.piece.expected),
            # To the microsecond, which keeps the order of slides that are signed by a program.
            first or now(exactly=True),
            control.density,
            not control.side and review.controls is not Controls.INADEQUATE,
            control.piece.place_in(review.bounds),
            control.result.area_mm2 or 0,
        )
        for control in findings.controls
        if control.density is not None
    )
    if review.slide.content and (controls or first):
        write_text(path, _Stored(controls=controls).model_dump_json() + "\n")


def _path_of(findings: Findings) -> Path:
    return data_folder() / "controls" / f"{findings.review.slide.content}.json"


def _read(path: Path) -> tuple[LoggedControl, ...]:
    stat = path.stat()
    return _read_cached(path, stat.st_ino, stat.st_mtime_ns)


@lru_cache(20_000)
def _read_cached(path: Path, *_edition: int) -> tuple[LoggedControl, ...]:
    try:
        return read_versioned(path, _Stored).controls
    except WhereSeeError as error:
        log.warning("%s Its controls are left out of the chart.", error)
        return ()
