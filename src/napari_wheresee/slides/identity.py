"""Telling a slide from any other, and from its own earlier self."""

import hashlib
import os
from pathlib import Path

from napari_wheresee.errors import SlideError, cause_of
from napari_wheresee.slides.remembered import fingerprint

_SAMPLED_MEMBERS = 4
# Reading more than this to see whether it changed would cost as much as scoring it.
_HASHED_BYTES = 256 * 2**20


def identity_of(slide: Path) -> str:
    """By content, so that it follows a move or a copy."""
    try:
        if not slide.is_dir():
            return fingerprint(slide)
        largest = sorted(_members(slide), key=lambda each: -each.stat().st_size)
        return _digest(*map(fingerprint, largest[:_SAMPLED_MEMBERS]))
    except OSError as error:
        raise SlideError(f"Cannot read {slide}: {cause_of(error)}.") from error


def edition_of(slide: Path) -> str:
    """Changes when the slide does. A large one is judged by sizes and times alone."""
    try:
        stats = {member: member.stat() for member in _members(slide)}
        if sum(stat.st_size for stat in stats.values()) > _HASHED_BYTES:
            return _digest(*(f"{stat.st_size} {stat.st_mtime_ns}" for stat in stats.values()))
        return _digest(*map(_content, stats))
    except OSError as error:
        raise SlideError(f"Cannot read {slide}: {cause_of(error)}.") from error


def _members(slide: Path) -> list[Path]:
    if slide.suffix.lower() == ".mrxs":
        return [slide, *_members(slide.with_name(slide.stem))]
    if not slide.is_dir():
        return [slide]
    found = (Path(folder, name) for folder, _, names in os.walk(slide) for name in names)
    own = (each for each in found if not each.name.startswith(".") and ".review." not in each.name)
    return sorted(own, key=Path.as_posix)


def _content(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _digest(*parts: str) -> str:
    return hashlib.sha256(" ".join(parts).encode()).hexdigest()[:32]
