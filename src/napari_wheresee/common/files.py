"""Where the product keeps things, and how it writes them without losing any."""

import gzip
import json
import os
import platform
import re
import time
import unicodedata
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import TypeVar, overload

import platformdirs
from pydantic import BaseModel

from napari_wheresee.common.errors import WhereSeeError, cause_of

APP_NAME = "napari-wheresee"

_HOST = f"{zlib.crc32(os.fsencode(platform.node())):08x}"
_SCRATCH = re.compile(r"\.([0-9a-f]{8})-([0-9a-f]{8})[0-9a-f]{8}(\.[^.]*)?")
_DAY = 24 * 3600

Schema = TypeVar("Schema", bound=BaseModel)
Older = TypeVar("Older", bound=BaseModel)


def cache_folder() -> Path:
    """Return the folder for what can be made or downloaded again."""
    home = os.environ.get("WHERESEE_HOME")
    return Path(home, "cache") if home else platformdirs.user_cache_path(APP_NAME)


def data_folder() -> Path:
    """Return the folder for what the user told us."""
    home = os.environ.get("WHERESEE_HOME")
    return Path(home, "data") if home else platformdirs.user_data_path(APP_NAME)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch file that takes the place of `path` only once it is whole."""
    scratch = _scratch_in(path.parent, path.suffix)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        _clear_scratch_once(path.parent)
        try:
            yield scratch
            _replace(scratch, path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise WhereSeeError(f"Cannot write {path}: {cause_of(error)}.") from error


def _scratch_in(folder: Path, suffix: str = "") -> Path:
    """Return a scratch path whose name tells which computer and process are writing it."""
    return folder / f".{_HOST}-{os.getpid():08x}{uuid.uuid4().hex[:8]}{suffix}"


def _replace(scratch: Path, path: Path) -> None:
    # On Windows a reader or a virus scanner holds a file for a moment.
    for pause in (0.02, 0.1, 0.4):
        with suppress(PermissionError):
            scratch.replace(path)
            return
        time.sleep(pause)
    scratch.replace(path)


def clear_scratch(folder: Path) -> None:
    """Delete what killed writers left behind. Another computer's is given a day to finish."""
    for path in folder.glob(".????????-*"):
        if found := _SCRATCH.fullmatch(path.name):
            import psutil  # seldom needed

            with suppress(OSError, OverflowError):
                is_dead = found[1] == _HOST and not psutil.pid_exists(int(found[2], 16))
                if is_dead or time.time() - path.stat().st_mtime > _DAY:
                    path.unlink()


_clear_scratch_once = cache(clear_scratch)


def make_printable(text: str) -> str:
    """Replace the bytes that are no characters, which a file name can hold."""
    return text.encode(errors="replace").decode()


def fold_name(name: str) -> str:
    """Return a name in a form that ignores capitals, and how its accents are stored."""
    return unicodedata.normalize("NFKC", name).casefold()


def unused_name(path: Path, taken: set[str], mark: str = "") -> str:
    """Return its stem and `mark`, numbered if need be, and add that to the casefolded `taken`."""
    stem = re.sub(r"[?\\]", "_", make_printable(path.stem or path.resolve().name or "slide"))
    name = stem = stem + mark
    copy = 1
    while name.casefold() in taken:
        copy += 1
        name = f"{stem}-{copy}"
    taken.add(name.casefold())
    return name


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(text.encode(errors="replace"))


@contextmanager
def writing_gzip(path: Path) -> Iterator[gzip.GzipFile]:
    """Yield a gzip file that stores no name or time."""
    # Levels above 3 take several times as long, to save a tenth of the size.
    with (
        replacing(path) as scratch,
        scratch.open("wb") as plain,
        gzip.GzipFile("", "wb", 3, plain, mtime=0) as file,
    ):
        yield file


def write_durably(path: Path, content: bytes) -> None:
    """Write a file so that it is whole even after a power cut."""
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def check_writable(folder: Path) -> None:
    """Raise if the folder cannot be written, so that long work fails at its start."""
    probe = _scratch_in(folder)
    write_text(probe, "")
    probe.unlink()


@overload
def read_versioned(path: Path, schema: type[Schema], /) -> Schema: ...
@overload
def read_versioned(
    path: Path, schema: type[Schema], older: tuple[int, type[Older]], /
) -> Schema | Older: ...
def read_versioned(
    path: Path, schema: type[BaseModel], /, *older: tuple[int, type[BaseModel]]
) -> BaseModel:
    """Read a JSON file by its schema. An `older` one comes with the last version that it reads."""
    by_newest = {schema.model_fields["format_version"].default: schema, **dict(older)}
    try:
        content = json.loads(path.read_bytes())
        version = content.get("format_version") if isinstance(content, dict) else None
        if not isinstance(version, int):
            raise ValueError("it has no format_version")
        if version > max(by_newest):
            raise ValueError(f"it is in format version {version}; update {APP_NAME} to open it")
        return by_newest[min(each for each in by_newest if each >= version)].model_validate(content)
    except (OSError, ValueError, RecursionError) as error:
        raise WhereSeeError(f"Cannot read {path}: {cause_of(error)}.") from error
