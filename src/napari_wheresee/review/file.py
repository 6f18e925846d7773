"""Where a slide's review is kept, and keeping it without ever overwriting another."""

import hashlib
import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import TypeAdapter

from napari_wheresee import samples
from napari_wheresee.errors import WhereSeeError, cause_of
from napari_wheresee.files import clear_scratch, data_folder, read_versioned, write_durably
from napari_wheresee.review.record import Review, SlideStamp, now
from napari_wheresee.scoring.results import TileResult

SUFFIX = ".review.json"
IN_USE = "This slide is being reviewed in another window, so nothing can be changed here."

_TILE, _NO_TILES = TypeAdapter(TileResult), '"tiles":[]'
_ABSENT = "new"


def read_review(path: Path, stamp: SlideStamp) -> Review:
    review = read_versioned(path, Review)
    if review.slide != stamp:
        raise WhereSeeError(f"Cannot use {path}: it was made for another slide.")
    return review


def find_review(slide: Path, stamp: SlideStamp) -> Path | None:
    """A copy in the data folder is named after the file that it could not replace."""
    beside = _beside(slide)
    return next((p for p in (_in_data(stamp, _digest(beside)), beside) if p.exists()), None)


class ReviewFile:
    """One window's hold on a slide's review."""

    def __init__(self, slide: Path, stamp: SlideStamp) -> None:
        self._slide, self._stamp, self._beside = slide.absolute(), stamp, _beside(slide)
        key = hashlib.sha256(os.fsencode(self._beside)).hexdigest()[:32]
        self._lock = FileLock(data_folder() / "locks" / key, thread_local=False)
        self._expected, self._follows = _ABSENT, tuple[str, ...]()
        # By the id of a tile, which is held so that no other can get that id.
        self._texts: dict[int, tuple[TileResult, bytes]] = {}
        self._written: tuple[int, ...] | None = None
        self.path: Path | None = None

    def hold(self) -> bool:
        """False if another window has it."""
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            return False
        except OSError:
            # Without a lock, `save` still notices another writer.
            return True
        clear_scratch(self._beside)
        return True

    def release(self) -> None:
        self._lock.release(force=True)

    def load(self) -> Review | None:
        self._expected = _digest(self._beside)
        self.path = find_review(self._slide, self._stamp)
        review = read_review(self.path, self._stamp) if self.path else None
        self._follows = review.follows if review else ()
        return review

    def strays(self) -> list[Path]:
        """Copies in the data folder with work that the review beside the slide may lack."""
        copies = sorted(_in_data(self._stamp, "").parent.glob(f"{self._stamp.identity}-*{SUFFIX}"))
        return [each for each in copies if each != self.path and _digest(each) not in self._follows]

    def set_aside(self) -> Path:
        """Renames a file that cannot be used."""
        path = self.path or self._beside
        aside = path.with_name(f"{path.name}.{now():%Y%m%d-%H%M%S}.old")
        try:
            if aside.exists():
                raise FileExistsError(f"{aside.name} is in the way")
            return path.rename(aside)
        except OSError as error:
            raise WhereSeeError(f"Cannot rename {path}: {cause_of(error)}.") from error

    def save(self, review: Review) -> str | None:
        """Returns a warning if it had to go to the data folder for an unusual cause."""
        problem = None
        untouched = _state(self._beside) == self._written
        if not untouched and _digest(self._beside) not in (self._expected, _ABSENT):
            problem = f"{self._beside} was changed by someone else, and is left as it is."
        elif self._may_write_beside():
            if self.path and self.path != self._beside:
                self._follows = (*self._follows, _digest(self.path))
            try:
                content = self._encoded(review)
                write_durably(self._beside, content)
            except WhereSeeError as error:
                problem = str(error)
            else:
                self.path, self._expected = self._beside, _digest_of(content)
                self._written = _state(self._beside)
                return None
        elsewhere = _in_data(self._stamp, self._expected)
        try:
            write_durably(elsewhere, self._encoded(review))
        except WhereSeeError as error:
            raise WhereSeeError(f"Not saved. {problem or error}") from error
        self.path = elsewhere
        return problem and f"{problem} This review was saved as {elsewhere}."

    def _may_write_beside(self) -> bool:
        folder = self._slide.parent
        with suppress(OSError):
            places = [folder, *([self._beside] if self._beside.exists() else [])]
            # The mode is asked as well, since the superuser may write anywhere.
            writable = all(os.access(p, os.W_OK) and p.stat().st_mode & 0o222 for p in places)
            return writable and self._slide.exists() and not samples.is_sample(self._slide)
        return False

    def _encoded(self, review: Review) -> list[bytes]:
        """The tiles are most of the file and seldom change, so their text is kept."""
        score_map, known = review.score_map, self._texts
        self._texts = {
            id(tile): known.get(id(tile)) or (tile, b",\n" + _TILE.dump_json(tile))
            for tile in (score_map.tiles if score_map else ())
        }
        bare = {"follows": self._follows, "score_map": score_map and replace(score_map, tiles=())}
        start, found, end = review.model_copy(update=bare).model_dump_json().rpartition(_NO_TILES)
        if not (found and self._texts):
            return [f"{start}{found}{end}\n".encode()]
        first, *others = (text for _, text in self._texts.values())
        return [f'{start}"tiles":['.encode(), first[1:], *others, f"]{end}\n".encode()]


def _beside(slide: Path) -> Path:
    slide = Path(os.path.abspath(slide))  # noqa: PTH100  a link's review lies beside the link
    return slide.parent.resolve() / (slide.name + SUFFIX)


def _in_data(stamp: SlideStamp, digest: str) -> Path:
    return data_folder() / "reviews" / f"{stamp.identity}-{digest}{SUFFIX}"


def _digest(path: Path) -> str:
    try:
        return _digest_of([path.read_bytes()])
    except FileNotFoundError:
        return _ABSENT
    except OSError:
        return "unreadable"


def _digest_of(pieces: list[bytes]) -> str:
    digest = hashlib.sha256()
    for piece in pieces:
        digest.update(piece)
    return digest.hexdigest()[:16]


def _state(path: Path) -> tuple[int, ...]:
    """Changes with the file, and is quicker to learn than its digest."""
    with suppress(OSError):
        stat = path.stat()
        return stat.st_ino, stat.st_size, stat.st_mtime_ns
    return ()
