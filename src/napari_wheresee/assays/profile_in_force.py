"""The calibrated profile that the dock uses for each marker, from one day to the next.

A profile that was set by hand is not remembered, since it cannot tell which slides it holds for.
"""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from napari_wheresee.assays import Assay
from napari_wheresee.assays.cut_offs import Profile
from napari_wheresee.assays.profiles import load_profile
from napari_wheresee.common.case_names import plain_name
from napari_wheresee.common.files import data_folder, read_versioned, write_text


class _Stored(BaseModel):
    format_version: Literal[1] = 1
    # A saved profile's name, or a file.
    profile: str


def put_in_force(assay: Assay, profile: Profile | None, source: str | Path = "") -> None:
    """Remember a calibrated profile, or else none. `source` is its file, unless saved by name."""
    if profile and profile.calibration:
        write_text(_entry(assay), _Stored(profile=str(source or profile.name)).model_dump_json())
    else:
        _entry(assay).unlink(missing_ok=True)


def profile_in_force(assay: Assay | None) -> Profile | None:
    """Return the remembered profile. Raise WhereSeeError if it has gone or is damaged."""
    if not (assay and _entry(assay).exists()):
        return None
    return load_profile(read_versioned(_entry(assay), _Stored).profile, assay)


def _entry(assay: Assay) -> Path:
    return data_folder() / "profiles" / "in-force" / f"{plain_name(assay.marker)}.json"
