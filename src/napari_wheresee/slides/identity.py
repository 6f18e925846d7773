"""Hashes that tell one slide from another, and show whether its files have changed."""

import hashlib
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from napari_wheresee.common.errors import SlideError, cause_of
from napari_wheresee.slides import dicom, vendors
from napari_wheresee.slides.scenes import file_of, scene_mark

_SAMPLE_BYTES = 16_384
HASHED_WHOLE, SAMPLES = 64 * 2**20, 128
# Compressed tissue cannot be packed further. Raw pixels can, and so can compressed glass.
_COMPRESSED = 0.93
# Stored files hold values that were made with these, so they never change.
_FINGERPRINT_STEPS, _FINGERPRINTED_MEMBERS, _EDITION_HASHED = 8, 4, 256 * 2**20
_ZARR_METADATA = (".zarray", ".zattrs")


class _Member(NamedTuple):
    path: Path
    size: int
    # So that a hash is not reused after the file has changed.
    state: tuple[int, ...]


def content_of(slide: Path) -> str:
    """Return a hash that survives a move or copy, and tells apart slides that share most bytes."""
    if mark := scene_mark(slide):
        return _digest(content_of(file_of(slide)), mark)
    with _explain_read_errors(slide):
        paths = dicom.series_files(slide) or _members(slide)
        stats = ((path, path.stat()) for path in paths)
        return _content(
            tuple(_Member(p, s.st_size, (s.st_ino, s.st_mtime_ns, s.st_ctime_ns)) for p, s in stats)
        )


@lru_cache(maxsize=64)
def _content(members: tuple[_Member, ...]) -> str:
    if sum(each.size for each in members) > HASHED_WHOLE:
        samples = list(_samples(members))
        # A change in compressed data moves all that follows it, so samples are enough.
        packed = [len(zlib.compress(each, 1)) / len(each) for each in samples]
        if np.quantile(packed, 0.9) > _COMPRESSED:
            sizes = (str(each.size) for each in members)
            return _digest(*sizes, hashlib.sha256(b"".join(samples)).hexdigest())
    return _digest(*(_hash_of(each.path) for each in members))


def _samples(members: tuple[_Member, ...]) -> Iterator[bytes]:
    """Yield samples at even steps through all the files, as if they were one."""
    ends = np.cumsum([each.size for each in members])
    for step in range(SAMPLES):
        place = int(ends[-1]) * step // SAMPLES
        index = np.searchsorted(ends, place, "right")
        with members[index].path.open("rb") as file:
            file.seek(place - int(ends[index]), os.SEEK_END)
            yield file.read(_SAMPLE_BYTES)


def fingerprint(path: Path) -> str:
    """Hash a file's size and a few samples, or a folder's path. Two slides can share the hash."""
    path = file_of(path)
    if path.is_dir():
        return hashlib.sha256(bytes(path.resolve())).hexdigest()[:32]
    size = path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for index in range(_FINGERPRINT_STEPS + 1):
            file.seek(max(0, size - _SAMPLE_BYTES) * index // _FINGERPRINT_STEPS)
            digest.update(file.read(_SAMPLE_BYTES))
    return digest.hexdigest()[:32]


def identity_of(slide: Path) -> str:
    """Return the hash that first-release files know their slide by. Two slides can share one."""
    with _explain_read_errors(slide):
        if not file_of(slide).is_dir():
            return fingerprint(slide)
        largest = sorted(_members(slide), key=lambda each: -each.stat().st_size)
        return _digest(*map(fingerprint, largest[:_FINGERPRINTED_MEMBERS]))


def edition_of(slide: Path, zarr_metadata: bool = True) -> str:
    """Hash the slide's own files, or only their sizes and times if they are large.

    First-release files hold it without a Zarr's hidden metadata, such as its pixel size.
    """
    with _explain_read_errors(slide):
        stats = {member: member.stat() for member in _members(slide, zarr_metadata)}
        if not is_edition_of_content(slide):
            return _digest(*(f"{stat.st_size} {stat.st_mtime_ns}" for stat in stats.values()))
        return _digest(*map(_hash_of, stats))


def is_edition_of_content(slide: Path) -> bool:
    """Whether a copy of the slide has the same edition."""
    with _explain_read_errors(slide):
        return sum(member.stat().st_size for member in _members(slide)) <= _EDITION_HASHED


@contextmanager
def _explain_read_errors(slide: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SlideError(f"Cannot read {slide}: {cause_of(error)}.") from error


def _members(slide: Path, zarr_metadata: bool = False) -> list[Path]:
    slide = file_of(slide)
    if slide.suffix.lower() == ".mrxs":
        return [slide, *_members(slide.with_name(slide.stem))]
    if not slide.is_dir():
        return [slide, *vendors.parts_of(slide)]
    found = (Path(folder, name) for folder, _, names in os.walk(slide) for name in names)
    kept = _ZARR_METADATA * zarr_metadata
    own = (each for each in found if each.name in kept or not each.name.startswith("."))
    # A review of one of a folder's files lies in that folder.
    own = (each for each in own if ".review." not in str(each.relative_to(slide)))
    return sorted(own, key=Path.as_posix)


def _hash_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _digest(*parts: str) -> str:
    return hashlib.sha256(" ".join(parts).encode()).hexdigest()[:32]
