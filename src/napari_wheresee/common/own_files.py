"""Telling the files that WhereSee wrote from a user's own, so that none of those is replaced."""

import gzip
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from napari_wheresee.common.errors import WhereSeeError

_HEAD_BYTES = 2000


def has_format_version(head: bytes) -> bool:
    return b"format_version" in head


def check_is_own(
    path: Path, is_own: Callable[[bytes], bool] = has_format_version, other: str = "something else"
) -> None:
    """Refuse a file that has content, unless `is_own` knows its first bytes."""
    if (head := head_of(path)) and not is_own(head):
        raise WhereSeeError(f"Cannot write {path}: it holds {other}, which would be lost.")


def head_of(path: Path) -> bytes:
    for read in (gzip.open, open):
        with suppress(OSError, EOFError, zlib.error), read(path, "rb") as file:
            return bytes(file.read(_HEAD_BYTES))
    return b""
