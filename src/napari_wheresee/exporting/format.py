"""What an export's module declares."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from napari_wheresee.common.own_files import has_format_version
from napari_wheresee.review.findings import Findings
from napari_wheresee.slides import Slide


@dataclass(frozen=True)
class Request:
    path: Path
    findings: Findings
    slide: Slide
    # Whether the findings have no names, so that the slide's and the model's are left out too.
    anonymous: bool = False


@dataclass(frozen=True)
class Format:
    suffix: str
    title: str
    write: Callable[[Request], object]
    # Tells from a file's first bytes whether WhereSee wrote it.
    is_own: Callable[[bytes], bool] = has_format_version
    # What else is written beside the file.
    companions: Callable[[Path], list[Path]] = lambda _: []
    # Whether it holds regions, and so can be written before anything is scored.
    holds_regions: bool = False
    needs_cells: bool = False
