"""Reading a review, and keeping it without ever overwriting another."""

import hashlib
import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from napari_wheresee.common.errors import WhereSeeError, cause_of
from napari_wheresee.common.files import clear_scratch, data_folder, read_versioned, write_durably
from napari_wheresee.review.record import Review, now
from napari_wheresee.review.stamp import SlideStamp
from napari_wheresee.review.storage.places import (
    ABSENT,
    SUFFIX,
    beside,
    bring_reviews,
    digest_of,
    digest_of_file,
    find_review,
    in_data,
    names_in_data,
    tag_of,
)
from napari_wheresee.review.storage.results import ResultFolder, folder_of
from napari_wheresee.review.storage.schema import StoredReview, from_stored, to_stored
from napari_wheresee.review.storage.single_file import SingleFile, migrate
from napari_wheresee.slides import samples
from napari_wheresee.slides.scenes import file_of

_LAST_IN_ONE_FILE = 2


class Opened(NamedTuple):
    review: Review
    stored: StoredReview | SingleFile
    results: ResultFolder


def read_review(path: Path, stamp: SlideStamp) -> Opened:
    """Read a review of any format, and refuse one that was made for another slide."""
    stored = read_versioned(path, StoredReview, (_LAST_IN_ONE_FILE, SingleFile))
    results = ResultFolder(path)
    if not stored.slide.matches(stamp):
        raise WhereSeeError(
            f"Cannot use {path}: it was made for another slide, or before this one was changed."
        )
    try:
        if isinstance(stored, SingleFile):
            review = migrate(stored, path)
        else:
            review = from_stored(stored, results)
    except ValueError as error:
        raise WhereSeeError(f"Cannot read {path}: {cause_of(error)}.") from error
    return Opened(replace(review, slide=stamp), stored, results)


class ReviewFile:
    """A slide's review file, as one window locks, loads and saves it."""

    def __init__(self, slide: Path, stamp: SlideStamp, reader: str = "") -> None:
        self._slide, self._stamp, self._tag = slide.absolute(), stamp, tag_of(reader)
        self._beside = beside(slide, self._tag)
        key = hashlib.sha256(os.fsencode(self._beside)).hexdigest()[:32]
        self._lock = FileLock(data_folder() / "locks" / key, thread_local=False)
        self._expected, self._follows = ABSENT, tuple[str, ...]()
        self._results = ResultFolder(self._beside)
        # What `path` holds, and the digest of it where this window wrote it.
        self._stored: StoredReview | None = None
        self._written: str | None = None
        self.path: Path | None = None
        self.is_of_first_release = False

    def hold(self) -> bool:
        """Lock the review, and return False if another window has it."""
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            return False
        except OSError:
            # Without a lock, `save` still notices another writer.
            return True
        clear_scratch(self._beside.parent)
        bring_reviews(self._slide, self._stamp)
        return True

    def release(self) -> None:
        """Unlock the review, and delete the results that only undo could have brought back."""
        if self._stored and self.path and digest_of_file(self.path) == self._written:
            self._results.delete_all_but(set(self._stored.result_names()))
        self._written = None
        self._lock.release(force=True)

    def load(self) -> Review | None:
        self._expected, self._follows, self._stored = digest_of_file(self._beside), (), None
        self.path = find_review(self._slide, self._stamp, self._tag)
        self._results = ResultFolder(self.path or self._beside)
        if self.path is None:
            return None
        review, stored, self._results = read_review(self.path, self._stamp)
        self._follows, self.is_of_first_release = stored.follows, not stored.slide.content
        self._stored = stored if isinstance(stored, StoredReview) else None
        return review

    def warnings(self) -> list[str]:
        found = []
        if self._results.missing:
            found.append(
                f"Results are missing from {self._results.path}. Put that folder back and open the "
                "slide again, or score it again. Your decisions are kept."
            )
        # Copies in the data folder with work that the review beside the slide may lack.
        for name in names_in_data(self._slide, self._stamp, self._tag):
            for copy in sorted(in_data(name, "").parent.glob(f"{name}-*{SUFFIX}")):
                if copy != self.path and digest_of_file(copy) not in self._follows:
                    return [*found, f"Another review of this slide is kept in {copy}."]
        return found

    @property
    def is_private(self) -> bool:
        """Whether it lies where no other computer looks, though its slide may be shared."""
        is_in_data = self.path and self.path.parent == in_data("", "").parent
        return bool(is_in_data) and not samples.is_sample(self._slide)

    def set_aside(self) -> Path:
        """Rename a file that cannot be used, and its results. Return its new path."""
        path = self.path or self._beside
        aside = path.with_name(f"{path.name}.{now():%Y%m%d-%H%M%S}.old")
        try:
            if aside.exists():
                raise FileExistsError(f"{aside.name} is in the way")
            if folder_of(path).exists():
                folder_of(path).rename(folder_of(aside))
            return path.rename(aside)
        except OSError as error:
            raise WhereSeeError(f"Cannot rename {path}: {cause_of(error)}.") from error

    def save(self, review: Review) -> str | None:
        """Save the review. Return a warning if an unusual cause sent it to the data folder."""
        problem = None
        if digest_of_file(self._beside) not in (self._expected, ABSENT):
            problem = f"{self._beside} was changed by someone else, and is left as it is."
        elif self._may_write_beside():
            try:
                self._expected = self._write(self._beside, review)
            except WhereSeeError as error:
                problem = str(error)
            else:
                return None
        elsewhere = in_data(self._stamp.content + self._tag, self._expected)
        try:
            self._write(elsewhere, review)
        except WhereSeeError as error:
            raise WhereSeeError(f"Not saved. {problem or error}") from error
        return problem and f"{problem} This review was saved as {elsewhere}."

    def _write(self, path: Path, review: Review) -> str:
        """Write the results and then the review, so that a kill never leaves a broken one."""
        follows, results = self._follows, self._results
        if self.path and self.path not in (path, self._beside):
            follows = (*follows, digest_of_file(self.path))
        if results.path != folder_of(path):
            results = ResultFolder(path)
        stored = to_stored(review, results, follows, self._stored)
        content = f"{stored.model_dump_json()}\n".encode()
        write_durably(path, content)
        self.path, self._follows, self._results, self._stored = path, follows, results, stored
        self._written = digest_of(content)
        return self._written

    def _may_write_beside(self) -> bool:
        with suppress(OSError):
            own = filter(Path.exists, (self._beside, folder_of(self._beside)))
            places = [self._slide.parent, *own]
            # The mode is asked as well, since the superuser may write anywhere.
            writable = all(os.access(p, os.W_OK) and p.stat().st_mode & 0o222 for p in places)
            return writable and file_of(self._slide).exists() and not samples.is_sample(self._slide)
        return False
