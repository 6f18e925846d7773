"""Finding the images that a label table speaks of."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from napari_wheresee.slides.finding import SUFFIXES

_H_AND_E = re.compile(r"(?<![a-z])h[&_-]?e(?![a-z])")


def images_under(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.glob("[!.]*")):
        if path.suffix.lower() in SUFFIXES:
            yield path
        elif path.is_dir() and not path.is_symlink():
            yield from images_under(path)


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
        return list(images_under(self._root))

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
