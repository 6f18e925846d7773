"""Finding a slide's results in the folders that `wheresee score --out` wrote."""

from pathlib import Path
from typing import NamedTuple

from napari_wheresee.cohort.index import (
    INDEX_FILE,
    SCORES_SUFFIX,
    Listed,
    path_of,
    read_index,
)
from napari_wheresee.errors import WhereSeeError
from napari_wheresee.review.record import Review
from napari_wheresee.review.stamp import SlideStamp
from napari_wheresee.review.storage.single_file import read_scores
from napari_wheresee.slides.identity import edition_of, is_edition_of_content


class Found(NamedTuple):
    # In the folder's table.
    name: str
    review: Review


class Results:
    """A slide is found by its content, wherever it has moved. A later folder takes precedence."""

    def __init__(self) -> None:
        self._folders: list[tuple[Path, dict[str, Listed]]] = []

    def add(self, folder: Path) -> None:
        if not (folder / INDEX_FILE).exists():
            raise WhereSeeError(f"{folder} holds no results of `wheresee score --out`.")
        self._folders = [(folder, read_index(folder)), *self._folders]

    @property
    def names(self) -> set[str]:
        return {each.name for _, slides in self._folders for each in slides.values()}

    def name_of(self, slide: Path, stamp: SlideStamp) -> str | None:
        """What the table calls the slide, even if it has no result there."""
        for _, slides in self._folders:
            for key, listed in slides.items():
                if path_of(key) == slide.absolute():
                    return listed.name
        found = self._found(slide, stamp)
        # A copy under another name is not the slide that the table names.
        return found.name if found and found.name.startswith(slide.stem) else None

    def of(self, slide: Path | None, stamp: SlideStamp) -> Review | None:
        found = self._found(slide, stamp) if slide else None
        return found.review if found else None

    def _found(self, slide: Path, stamp: SlideStamp) -> Found | None:
        for folder, slides in self._folders:
            same = {}
            for key, listed in slides.items():
                # The identity of a slide that is a folder changes with any file that is put there.
                likely = listed.identity == stamp.identity or path_of(key) == slide.absolute()
                if likely and listed.edition and listed.figures.get("status") != "failed":
                    review = read_scores(folder / f"{listed.name}{SCORES_SUFFIX}")
                    if _is_of(slide, stamp, review.slide, listed, path_of(key)):
                        same[path_of(key)] = Found(listed.name, review)
            if same:
                return _nearest(slide, same)
        return None


def _is_of(slide: Path, stamp: SlideStamp, stored: SlideStamp, listed: Listed, was: Path) -> bool:
    if stored.content or not stored.matches(stamp):
        return stored.matches(stamp)
    # The first release's stamp can fit two slides, and a large one's edition changes with a copy.
    if listed.edition == edition_of(slide):
        return True
    return not is_edition_of_content(slide) and was.name == slide.name


def _nearest(slide: Path, copies: dict[Path, Found]) -> Found:
    """Copies of one slide may have been scored with different regions."""

    def shared_ending(other: Path) -> int:
        pairs = zip(reversed(slide.absolute().parts), reversed(other.parts), strict=False)
        return [*(ours == theirs for ours, theirs in pairs), False].index(False)

    longest = max(map(shared_ending, copies))
    first, *others = (found for path, found in copies.items() if shared_ending(path) == longest)
    if rival := next((each for each in others if each.review != first.review), None):
        raise WhereSeeError(
            f"{slide} is a copy of both {first.name} and {rival.name}, which have different "
            "results. Score it again, or give it its former name."
        )
    return first
