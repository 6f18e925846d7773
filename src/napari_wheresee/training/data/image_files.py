"""Finding the images that a label table speaks of."""

import logging
import re
import unicodedata
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from napari_wheresee.left_out import warn_left_out
from napari_wheresee.slides.finding import Kind, walk

_log = logging.getLogger(__name__)

_H_AND_E = re.compile(r"(?<![a-z])h[&_-]?e(?![a-z])")
_NEEDS_A_TABLE = "such a slide is used only if a table gives its path"
_UNUSED = {
    Kind.DICOM_FOLDER: ("DICOM folder", _NEEDS_A_TABLE),
    Kind.DOUBTFUL: ("file", _NEEDS_A_TABLE),
    Kind.OTHER_FILE: ("file", "the name is not that of a slide or picture"),
    Kind.UNREADABLE_FOLDER: ("folder", "it cannot be read"),
    Kind.UNENTERED_FOLDER: ("folder", "links to folders are not followed"),
}


def images_under(folder: Path) -> list[Path]:
    """It warns of all else that is there."""
    found = _walked(folder)
    for kind, (noun, cause) in _UNUSED.items():
        warn_left_out(_log, [path for path in found if found[path] is kind], noun, cause)
    return _images_in(found)


def _walked(folder: Path) -> dict[Path, Kind]:
    return walk(folder, enter=lambda below: not below.is_symlink())


def _images_in(found: dict[Path, Kind]) -> list[Path]:
    # In plain order, on which a seed's split and tiles depend.
    return sorted(path for path, kind in found.items() if kind not in _UNUSED)


class ImageFinder:
    """Raises ValueError unless exactly one file fits."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def named(self, name: str) -> Path:
        """Forgives another system's slashes, case and accents, and a missing suffix."""
        written = Path(name.replace("\\", "/"))
        if (self._root / written).exists():
            return self._root / written
        fitting = [
            path
            for path in self._by_name.get(_folded(written.name), [])
            if _folded(path.parent.as_posix()).endswith(_folded("/".join(written.parts[:-1])))
        ]
        return _only(fitting, f"there is no file {self._root / written}")

    def of_case(self, case: str) -> Path:
        """As in the Warwick contest, where case 1 is `01_HER2.ndpi`, beside `01_HE.ndpi`."""
        number = re.fullmatch(r"0*(\d+)(?:\.0)?", case)
        start = f"0*{number[1]}" if number else re.escape(_folded(case))
        fitting = [
            path
            for path in self._all
            if re.match(rf"{start}(?![^\W_])", _folded(path.name))
            and not _H_AND_E.search(_folded(path.stem))
        ]
        return _only(fitting, f"no image in {self._root} is named after case {case}")

    @cached_property
    def _all(self) -> list[Path]:
        return _images_in(_walked(self._root)) if self._root.is_dir() else []

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        index = defaultdict(list)
        for path in self._all:
            for name in (path.name, path.stem):
                index[_folded(name)].append(path)
        return index


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _only(paths: list[Path], otherwise: str) -> Path:
    if len(paths) > 1:
        raise ValueError(f"it fits both {paths[0]} and {paths[1]}; give the path in full")
    if not paths:
        raise ValueError(otherwise)
    return paths[0]
