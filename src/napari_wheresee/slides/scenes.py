"""A file's images. The main one goes by the file's own path, and another as `a.tif#2`."""

import os
import re
from pathlib import Path
from typing import NamedTuple

_NUMBERED = re.compile(r"(.+)#([1-9][0-9]{0,3})", re.DOTALL)


class Scene(NamedTuple):
    name: str
    width: int
    height: int


class Scenes(NamedTuple):
    """A file's images, in its own order and numbered from 1."""

    listed: tuple[Scene, ...] = ()
    # The one that the first release read. None where the file's path stands for all side by side.
    main: int | None = None

    def paths(self, file: Path) -> list[Path]:
        if len(self.listed) < 2:
            return [file]
        return [self.path(file, number) for number in range(1, len(self.listed) + 1)]

    def path(self, file: Path, number: int | None) -> Path:
        is_file = number in (None, self.main) or len(self.listed) < 2
        return file if is_file else file.with_name(f"{file.name}#{number}")


def file_and_scene(slide: Path) -> tuple[Path, int | None]:
    """Split `a.tif#2` into its file and number, unless a file has that very name."""
    found = _NUMBERED.fullmatch(slide.name)
    if found is None or os.path.lexists(slide):
        return slide, None
    return slide.with_name(found[1]), int(found[2])


def file_of(slide: Path) -> Path:
    return file_and_scene(slide)[0]


def scene_mark(slide: Path) -> str:
    """Return what follows the file's name, such as `#2`."""
    return slide.name.removeprefix(file_of(slide).name)
