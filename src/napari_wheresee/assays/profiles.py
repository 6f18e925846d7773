"""Laboratory profiles as files, and those that are saved under a name."""

from pathlib import Path
from typing import Literal
from urllib.parse import quote, unquote

from pydantic import BaseModel, ConfigDict, Field

from napari_wheresee.assays import ASSAYS, Assay
from napari_wheresee.assays.calibration import Calibration
from napari_wheresee.assays.cut_offs import Profile
from napari_wheresee.common.errors import WhereSeeError, cause_of
from napari_wheresee.common.files import data_folder, read_versioned, write_text

_SUFFIX, _LONGEST_NAME = ".json", 60
# What a file's name can hold as it is on every system.
_PLAIN = " ()+,"


class _Stored(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format_version: Literal[1, 2] = 2
    name: str = Field(min_length=1, max_length=_LONGEST_NAME)
    marker: str
    cut_offs: dict[str, float]
    # From version 2 on.
    calibration: Calibration | None = None


def saved_profiles() -> dict[str, Path]:
    """Return the files of the saved profiles, by name."""
    return {unquote(path.stem): path for path in sorted(_folder().glob(f"*{_SUFFIX}"))}


def find_saved(name: str) -> Path | None:
    """Return a saved profile's file. Case is ignored, as it is on some file systems."""
    by_name = {each.casefold(): path for each, path in saved_profiles().items()}
    return by_name.get(name.strip().casefold())


def check_name(name: str) -> None:
    if not 0 < len(name) <= _LONGEST_NAME:
        raise WhereSeeError(f"A profile needs a name of up to {_LONGEST_NAME} characters.")


def path_for(name: str) -> Path:
    """Return where a profile of this name is saved."""
    check_name(name)
    return find_saved(name) or _folder() / f"{quote(name, _PLAIN)}{_SUFFIX}"


def save_profile(profile: Profile, path: Path | None = None) -> Path:
    path = path or path_for(profile.name)
    write_text(path, _Stored(**vars(profile)).model_dump_json(indent=2) + "\n")
    return path


def read_profile(path: Path) -> Profile:
    stored = read_versioned(path, _Stored)
    return Profile(stored.name, stored.marker, stored.cut_offs, stored.calibration)


def load_profile(name_or_file: str | Path, *assays: Assay | None) -> Profile:
    """Load a profile for one of the `assays` in use. There is none if no cells are counted."""
    path = find_saved(str(name_or_file)) or Path(name_or_file)
    if not path.is_file():
        known = ", ".join(saved_profiles()) or "none"
        raise WhereSeeError(f"There is no profile or file {name_or_file}. Saved profiles: {known}.")
    profile = read_profile(path)
    if not (markers := dict.fromkeys(assay.marker for assay in assays if assay)):
        raise WhereSeeError("A profile needs the count of cells, which is not in use here.")
    if profile.marker not in markers:
        wanted = " or ".join(markers)
        raise WhereSeeError(f"{path} is a profile for {profile.marker}, not for {wanted}.")
    try:
        check_profile(profile)
    except ValueError as error:
        raise WhereSeeError(f"Cannot read {path}: {cause_of(error)}.") from error
    return profile


def check_profile(profile: Profile | None) -> None:
    """Raise ValueError if the profile's cut-offs or calibration do not suit its marker."""
    for assay in ASSAYS.values():
        assay.with_profile(profile)


def _folder() -> Path:
    return data_folder() / "profiles"
