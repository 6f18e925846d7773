"""Finding a slide's results in the folders that `wheresee score --out` wrote."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from napari_wheresee.cohort.index import (
    INDEX_FILE,
    SCORES_SUFFIX,
    Expected,
    Listed,
    Status,
    listed_path,
    path_of,
    read_expected,
    read_index,
)
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.review.record import Review
from napari_wheresee.review.stamp import SlideStamp
from napari_wheresee.review.storage.places import Strays
from napari_wheresee.review.storage.single_file import read_scores
from napari_wheresee.slides.identity import edition_of, is_edition_of_content
from napari_wheresee.slides.scenes import file_of, scene_mark


class _Found(NamedTuple):
    # What the folder's table calls the slide.
    name: str
    # Where the slide was when it was scored.
    was: Path
    review: Review


class _Folder:
    def __init__(self, path: Path, is_chosen: bool) -> None:
        self.path, self.is_chosen = path, is_chosen
        self.slides = {path_of(key): listed for key, listed in reversed(read_index(path).items())}
        self.expected = read_expected(path)
        self.by_identity = defaultdict[str, list[Path]](list)
        for was, listed in self.slides.items():
            self.by_identity[listed.identity].append(was)

    def copies_of(self, slide: Path, stamp: SlideStamp) -> Iterator[_Found]:
        # The identity of a slide that is a folder changes with any file that is put there.
        for was in dict.fromkeys((listed_path(slide), *self.by_identity.get(stamp.identity, ()))):
            listed = self.slides.get(was)
            if listed and listed.edition and listed.figures.get("status") != Status.FAILED:
                review = read_scores(self.path / f"{listed.name}{SCORES_SUFFIX}")
                if _is_of(slide, stamp, review.slide, listed, was):
                    yield _Found(listed.name, was, review)


class Results:
    """The results of output folders, found by a slide's content. The latest folder added wins."""

    def __init__(self) -> None:
        self._folders: list[_Folder] = []
        # Reviews in the tray that have lost their slide. One that fits a slide is its own.
        self.strays: Strays = ()
        # The rows of the tray's own sheet.
        self.confirmed: Sequence[Expected] = ()
        self._rows: dict[str, Expected] = {}

    def add(self, folder: Path, is_chosen: bool = True) -> None:
        """Add a folder. No other stands in for a slide that failed in one that a person chose."""
        if not (folder / INDEX_FILE).exists():
            raise WhereSeeError(f"{folder} holds no results of `wheresee score --out`.")
        self._folders = [_Folder(folder, is_chosen), *self._folders]
        self._index_rows()

    def use_sheet(self, rows: Sequence[Expected]) -> None:
        """Use the tray's own sheet, which takes precedence over what any run was told."""
        self.confirmed = rows
        self._index_rows()

    def _index_rows(self) -> None:
        told = (each for folder in reversed(self._folders) for each in folder.expected)
        self._rows = {each.address: each for each in (*told, *reversed(self.confirmed))}

    @property
    def names(self) -> set[str]:
        return {listed.name for folder in self._folders for listed in folder.slides.values()}

    def name_of(self, slide: Path, stamp: SlideStamp) -> str | None:
        """Return what the table calls the slide, unless its file has been renamed since."""
        for folder in self._folders:
            if listed := folder.slides.get(listed_path(slide)):
                return listed.name
        # A slide that has a review of its own needs no results.
        with suppress(WhereSeeError):
            if (found := self._find(slide, stamp)) and found.was.name == slide.name:
                return found.name
        return None

    def former_paths(self, stamp: SlideStamp) -> list[Path]:
        """Return where the slide, or one that is much like it, was when it was scored."""
        return [was for each in self._folders for was in each.by_identity.get(stamp.identity, ())]

    def expected_with(self, slides: Collection[Path]) -> list[Expected]:
        """Return the sheets' rows for the runs that scored any of these, the latest last."""
        paths = set(map(listed_path, slides))
        own = (each for each in reversed(self._folders) if not paths.isdisjoint(each.slides))
        return [*(each for folder in own for each in folder.expected), *self.confirmed]

    def row_of(self, slide: Path | None) -> Expected | None:
        """Return what the latest sheet says of the slide."""
        paths = (slide, file_of(slide)) if slide else ()
        rows = (self._rows.get(listed_path(each).as_uri()) for each in paths)
        return next(filter(None, rows), None)

    def row_for(self, slide: Path | None, stamp: SlideStamp) -> Expected | None:
        """Return the slide's row, or else its row from where it was when it was scored."""
        if (row := self.row_of(slide)) or not any(map(self.row_of, self.former_paths(stamp))):
            return row
        with suppress(WhereSeeError):
            if slide and (found := self._find(slide, stamp)):
                return self.row_of(found.was)
        return None

    def of(self, slide: Path | None, stamp: SlideStamp) -> Review | None:
        found = self._find(slide, stamp) if slide else None
        return found.review if found else None

    def _find(self, slide: Path, stamp: SlideStamp) -> _Found | None:
        single_tile = None
        for folder in self._folders:
            copies = [*folder.copies_of(slide, stamp)]
            found = _nearest_copy(slide, copies) if copies else None
            is_whole = found and found.review.score_map
            if is_whole or (folder.is_chosen and (found or listed_path(slide) in folder.slides)):
                return found
            single_tile = single_tile or found
        return single_tile


def _is_of(slide: Path, stamp: SlideStamp, stored: SlideStamp, listed: Listed, was: Path) -> bool:
    if stored.content or not stored.matches(stamp):
        return stored.matches(stamp)
    if scene_mark(slide):
        return False
    # The first release's stamp can fit two slides, and a large one's edition changes with a copy.
    if listed.edition == edition_of(slide, zarr_metadata=False):
        return True
    return not is_edition_of_content(slide) and was.name == slide.name


def _nearest_copy(slide: Path, copies: list[_Found]) -> _Found:
    """Return the copy whose path is most like the slide's, as their regions may differ."""

    def shared_ending(copy: _Found) -> int:
        pairs = zip(reversed(listed_path(slide).parts), reversed(copy.was.parts), strict=False)
        return [*(ours == theirs for ours, theirs in pairs), False].index(False)

    longest = max(map(shared_ending, copies))
    first, *others = (each for each in copies if shared_ending(each) == longest)
    if rival := next((each for each in others if each.review != first.review), None):
        raise WhereSeeError(
            f"{slide} is a copy of both {first.name} and {rival.name}, which have different "
            "results. Score it again, or give it its former name."
        )
    return first
