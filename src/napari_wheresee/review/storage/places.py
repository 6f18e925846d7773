"""Where a slide's reviews lie: beside it, in the data folder, or under a name that it has lost."""

import hashlib
import json
import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.files import data_folder, fold_name
from napari_wheresee.review.stamp import SlideStamp
from napari_wheresee.review.storage.results import folder_of
from napari_wheresee.slides.finding import is_mirax_data
from napari_wheresee.slides.identity import content_of
from napari_wheresee.slides.scenes import file_of, scene_mark

SUFFIX, ABSENT = ".review.json", "new"

_READER = ".reader_"
_TAG = rf"\{_READER}[a-z0-9]*_[0-9a-f]{{8}}"
_NAME = re.compile(rf"([^.].*?)({_TAG})?{re.escape(SUFFIX)}", re.DOTALL)


class NamedReview(NamedTuple):
    """A review's file, and the slide and reader that it is named after."""

    path: Path
    slide: Path
    tag: str


# Reviews whose slide is no longer beside them under their name.
Strays = Sequence[NamedReview]


def holds_readers_review(folder: Path) -> bool:
    return any(folder.glob(f"*{_READER}*{SUFFIX}"))


def find_review(slide: Path, stamp: SlideStamp, tag: str = "", strays: Strays = ()) -> Path | None:
    """Return the slide's own review, or else one in its folder or `strays` that fits it."""
    own = beside(slide, tag)
    # A copy in the data folder is named after the file that it could not replace.
    copies = [in_data(name, digest_of_file(own)) for name in names_in_data(slide, stamp, tag)]
    found = next(filter(Path.exists, (*copies, own)), None)
    if found and (found != own or (stamp_in(own) or stamp).matches(stamp)):
        return found
    # If another slide's review has this one's name, the two may have exchanged their names.
    near = reviews_in(own.parent) if found else strays_in(own.parent)
    fitting = {
        each.path.resolve()
        for each in (*near, *strays)
        if each.tag == tag and is_made_for(each, stamp) and not _has_slide(each.slide, stamp)
    }
    return fitting.pop() if len(fitting) == 1 else found


def readers_reviews(slide: Path, stamp: SlideStamp, strays: Strays = ()) -> list[Path]:
    found = (find_review(slide, stamp, tag, strays) for tag in _readers_tags(slide, stamp, strays))
    return [*filter(None, found)]


def bring_reviews(slide: Path, stamp: SlideStamp, strays: Strays = ()) -> None:
    """Move a renamed or moved slide's reviews beside it. One that cannot be moved is still read."""
    for tag in ("", *_readers_tags(slide, stamp, strays)):
        own, found = beside(slide, tag), find_review(slide, stamp, tag, strays)
        if found is None or found == own or found.parent == in_data("", "").parent:
            continue
        with suppress(OSError):
            if own.exists():
                # It is another slide's, which will find it by its content.
                _move(own, own.with_name(f"{digest_of_file(own)}{tag}{SUFFIX}"))
            _move(found, own)


def _move(review: Path, target: Path) -> None:
    """Move a review, results first, so that a move that was killed is finished by the next."""
    if target.exists():
        raise FileExistsError(target)
    if folder_of(review).exists():
        folder_of(review).rename(folder_of(target))
    review.rename(target)


def reviews_in(folder: Path) -> list[NamedReview]:
    return _parse_names(folder, _names_in(folder))


def strays_in(folder: Path) -> list[NamedReview]:
    names = _names_in(folder)
    return [each for each in _parse_names(folder, names) if file_of(each.slide).name not in names]


def strays_below(folder: Path, slides: Collection[Path]) -> Iterator[NamedReview]:
    """Yield stray reviews in and below the folder. A slide that is a folder is not entered."""
    closed = set(map(file_of, slides))
    for parent, below, _ in os.walk(folder):
        inner = (Path(parent, name) for name in below if not name.startswith("."))
        below[:] = sorted(p.name for p in inner if not (p in closed or is_mirax_data(p)))
        yield from strays_in(Path(parent))


def stamp_in(review: Path) -> SlideStamp | None:
    """Return the slide's stamp in a review's file, or None if that is missing or damaged."""
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        return SlideStamp(**json.loads(review.read_bytes())["slide"])
    return None


def is_made_for(review: NamedReview, stamp: SlideStamp) -> bool:
    """Return whether the review fits the slide's content. An older identity can fit two slides."""
    stored = stamp_in(review.path)
    return bool(stored and stored.content and stored.content == stamp.content)


def _has_slide(path: Path, stamp: SlideStamp) -> bool:
    """Return whether this slide lies at `path`, so that a copy never takes its review."""
    with suppress(WhereSeeError):
        return content_of(path) == stamp.content
    return False


def _names_in(folder: Path) -> set[str]:
    with suppress(OSError):
        return {each.name for each in folder.iterdir()}
    return set()


def _parse_names(folder: Path, names: Collection[str]) -> list[NamedReview]:
    found = filter(None, map(_NAME.fullmatch, sorted(names)))
    return [NamedReview(folder / each[0], folder / each[1], each[2] or "") for each in found]


def tag_of(reader: str) -> str:
    """Return a reader's part of a file name. It is the same in capitals, and on any system."""
    name = " ".join(fold_name(reader).split())
    digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:8]
    return f"{_READER}{re.sub('[^a-z0-9]', '', name)[:16]}_{digest}" if name else ""


def _readers_tags(slide: Path, stamp: SlideStamp, strays: Strays) -> list[str]:
    tags = {each.tag for each in (*reviews_in(beside(slide).parent), *strays)}
    for name in _names_in(in_data("", "").parent):
        tags.update(re.findall(f"^{stamp.content}({_TAG})", name))
    return sorted(tags - {""})


def beside(slide: Path, tag: str = "") -> Path:
    slide = Path(os.path.abspath(slide))  # noqa: PTH100  a link's review lies beside the link
    return slide.parent.resolve() / (slide.name + tag + SUFFIX)


def names_in_data(slide: Path, stamp: SlideStamp, tag: str) -> list[str]:
    """Return a review's names in the data folder: today's, then the first release's."""
    # That release knew only a file's main image.
    return [stamp.content + tag, *[stamp.identity + tag] * (not scene_mark(slide))]


def in_data(name: str, digest: str) -> Path:
    return data_folder() / "reviews" / f"{name}-{digest}{SUFFIX}"


def digest_of_file(path: Path) -> str:
    try:
        return digest_of(path.read_bytes())
    except FileNotFoundError:
        return ABSENT
    except OSError:
        return "unreadable"


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
