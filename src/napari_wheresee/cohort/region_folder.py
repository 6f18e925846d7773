"""Which file in a folder of regions is each slide's."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from napari_wheresee.cohort.index import listed_path
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.files import fold_name
from napari_wheresee.exporting.export import is_own_regions
from napari_wheresee.importing.region_files import SUFFIXES
from napari_wheresee.slides.finding import names_of


class _Fit(NamedTuple):
    """How well a region file fits a slide. The lowest is the best."""

    is_our_export: bool
    # Minus the number of folders that it shares with the slide's path.
    folders: int
    # The place of its name among the slide's.
    name: int
    is_spelt_otherwise: bool
    # Any program's settings can end in .json.
    is_plain_json: bool


class RegionFolder:
    def __init__(self, folder: Path, slides: Sequence[Path]) -> None:
        self._folder, self._files = folder, defaultdict[str, list[Path]](list)
        for parent, below, names in os.walk(folder):
            below[:] = [each for each in below if each[0] != "." and not each.endswith(".zarr")]
            for name in names:
                for suffix in (each for each in SUFFIXES if name.lower().endswith(each)):
                    self._files[fold_name(name[: -len(suffix)])].append(Path(parent, name))
        self._fitting = {slide: sorted(self._fits(slide)) for slide in slides}
        self._users, self._beside = (defaultdict[Path, set[Path]](set) for _ in range(2))
        for slide, fitting in self._fitting.items():
            own = listed_path(slide)
            if fitting:
                self._users[fitting[0][1]].add(own)
            for _, file in fitting:
                if listed_path(file).parent == own.parent:
                    self._beside[file].add(own)

    def file_for(self, slide: Path) -> tuple[Path, list[str]]:
        """Return a slide's region file and any warnings. A slide that has none is refused."""
        fitting = [each for each in self._fitting[slide] if not self._is_anothers(each[1], slide)]
        if not fitting:
            raise WhereSeeError(
                f"Cannot score {slide}: {self._folder} has no region file for it. Add one that is "
                f"named after it, such as {names_of(listed_path(slide))[-1]}.geojson, or score "
                "this slide without --regions to use all of its tissue."
            )
        (best, file), *others = fitting
        if others and others[0][0] == best:
            raise WhereSeeError(
                f"Cannot score {slide}: its regions could be {file} or {others[0][1]}. Keep only "
                "one of them there."
            )
        passed = [
            other for fit, other in others if fit.folders == best.folders and not fit.is_our_export
        ]
        sharers = sorted((self._beside[file] or self._users[file]) - {listed_path(slide)})
        warnings = [f"The regions are those of {file}, not of {other}." for other in passed[:1]]
        return file, warnings + [f"{file} is used for {other} too." for other in sharers[:1]]

    def _fits(self, slide: Path) -> Iterator[tuple[_Fit, Path]]:
        own = listed_path(slide)
        for place, name in enumerate(names_of(own)):
            for file in self._files.get(fold_name(name), ()):
                folders = [*map(fold_name, file.parent.relative_to(self._folder).parts)]
                if not folders or folders == [*map(fold_name, own.parent.parts[-len(folders) :])]:
                    exact = file.name.startswith(name)
                    is_json = ".json" in file.name[len(name) :].lower()
                    yield _Fit(is_own_regions(file), -len(folders), place, not exact, is_json), file

    def _is_anothers(self, file: Path, slide: Path) -> bool:
        """Return whether the file lies beside another slide of its name, and so is that one's."""
        return bool(self._beside[file]) and listed_path(slide) not in self._beside[file]
