"""Finding the images that a label table speaks of."""

import logging
import re
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from napari_wheresee.common.files import fold_name
from napari_wheresee.common.logs import warn_left_out
from napari_wheresee.slides.finding import Kind, names_of, walk
from napari_wheresee.slides.opening import scenes_at
from napari_wheresee.slides.scenes import file_and_scene

_log = logging.getLogger(__name__)

_H_AND_E = re.compile(r"(?<![a-z])h[&_-]?e(?![a-z])")
_UNUSED = {
    Kind.OTHER_FILE: ("file", "it is no slide or picture"),
    Kind.UNREADABLE_FOLDER: ("folder", "it cannot be read"),
}


def images_under(folder: Path) -> list[Path]:
    """Return the images that `wheresee score` finds, and warn of all else that is there."""
    found = walk(folder)
    for kind, (noun, cause) in _UNUSED.items():
        warn_left_out(_log, [path for path in found if found[path] is kind], noun, cause)
    return [scene for file in _slides_in(found) for scene in scenes_at(file)]


def _slides_in(found: dict[Path, Kind]) -> list[Path]:
    # In plain order, on which a seed's split and tiles depend.
    return sorted(path for path, kind in found.items() if kind is Kind.SLIDE)


class ImageFinder:
    """Finds the image of a table's row. Raises ValueError unless exactly one file fits."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def named(self, name: str) -> Path:
        """Find a file, allowing another system's slashes, case and accents, and no suffix."""
        written = Path(name.replace("\\", "/"))
        if file_and_scene(self._root / written)[0].exists():
            return self._root / written
        folders = [*map(fold_name, written.parts[:-1])]
        fitting = [
            path
            for path in self._by_name.get(fold_name(written.name), [])
            if not folders or [*map(fold_name, path.parts[-len(folders) - 1 : -1])] == folders
        ]
        return _only(fitting, f"there is no file {self._root / written}")

    def of_case(self, case: str) -> Path:
        """Find a case's file as in the Warwick contest: case 1 is `01_HER2.ndpi`, not `01_HE.ndpi`.
        A name that goes on with a number, as `1-2.tif` does, may be another case's."""
        number = re.fullmatch(r"0*(\d+)(?:\.0)?", case)
        start = f"0*{number[1]}" if number else re.escape(fold_name(case))
        fitting = [
            path
            for path in self._all
            if re.match(rf"{start}(?![^\W_]|[\W_]+\d)", fold_name(path.name))
            and not _H_AND_E.search(fold_name(path.stem))
        ]
        return _only(fitting, f"no image in {self._root} is named after case {case}; give its path")

    @cached_property
    def _all(self) -> list[Path]:
        return _slides_in(walk(self._root)) if self._root.is_dir() else []

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        index = defaultdict(list)
        for path in self._all:
            for name in names_of(path):
                index[fold_name(name)].append(path)
        return index


def _only(paths: list[Path], otherwise: str) -> Path:
    if len(paths) > 1:
        raise ValueError(f"it fits both {paths[0]} and {paths[1]}; give the path in full")
    if not paths:
        raise ValueError(otherwise)
    return paths[0]
