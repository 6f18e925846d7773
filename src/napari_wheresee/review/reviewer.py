"""The name that decisions are recorded under."""

import getpass
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.files import data_folder, write_text


class Reader(NamedTuple):
    """Whose review is being worked on. Without a name it is the slide's shared one."""

    name: str = ""
    is_blind: bool = False


SHARED = Reader()


def _name_file() -> Path:
    return data_folder() / "reviewer.txt"


def reviewer() -> str:
    """Return the name last signed with, or else the login name."""
    with suppress(OSError, ValueError):
        if name := _name_file().read_text(encoding="utf-8").strip():
            return name
    with suppress(OSError, KeyError, ImportError):
        return getpass.getuser()
    return "unknown"


def remember_reviewer(name: str) -> None:
    with suppress(WhereSeeError):
        write_text(_name_file(), name)
