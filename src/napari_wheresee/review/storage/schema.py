"""Formats 3 to 6: a small file of decisions, which names its results in a folder beside it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import ConfigDict

from napari_wheresee.review.ish_count import SignedIsh
from napari_wheresee.review.record import Choices, Review, Signature, SignOff, fields_of
from napari_wheresee.review.stamp import SlideStamp
from napari_wheresee.review.storage.checks import check_results
from napari_wheresee.review.storage.results import Names, ResultFolder, Series
from napari_wheresee.review.storage.upgrading import Upgrading
from napari_wheresee.scoring.slide.score_map import ScoreMap


@dataclass(frozen=True)
class _Map:
    grid: Names
    tiles: Names


@dataclass(frozen=True, kw_only=True)
class _Work(Choices):
    spots: Names = ()
    score_map: _Map | None = None
    next_map: _Map | None = None


@dataclass(frozen=True, kw_only=True)
class _SignOff(Signature):
    review: _Work | None = None


class StoredReview(Upgrading):
    model_config = ConfigDict(frozen=True, extra="forbid")

    last_with_results = 3
    format_version: Literal[6] = 6
    slide: SlideStamp
    reader: str = ""
    review: _Work
    sign_offs: tuple[_SignOff, ...] = ()
    ish_counts: tuple[SignedIsh, ...] = ()
    numbered: Names = ()
    # Digests of copies in the data folder that this one carries on from.
    follows: tuple[str, ...] = ()

    def result_names(self) -> Iterator[str]:
        yield from self.numbered
        for work in filter(None, (self.review, *(each.review for each in self.sign_offs))):
            yield from work.spots
            for score_map in filter(None, (work.score_map, work.next_map)):
                yield from (*score_map.grid, *score_map.tiles)


def to_stored(
    review: Review, results: ResultFolder, follows: tuple[str, ...], earlier: StoredReview | None
) -> StoredReview:
    """Save the results and return the stored review. Results that `earlier` names and that could
    not be read keep their names until others take their place, so that they can be put back."""

    def write(series: Series, items: tuple, before: Names) -> Names:
        names = results.write(series, items)
        is_same = names == tuple(each for each in before if each not in results.missing)
        return before if is_same else names

    def stored_map(score_map: ScoreMap | None, before: _Map | None) -> _Map | None:
        if score_map is None:
            return before if before and results.missing.intersection(before.grid) else None
        grid = results.write("maps", (replace(score_map, tiles=()),))
        tiles_before = before.tiles if before and before.grid == grid else ()
        return _Map(grid, write("tiles", score_map.tiles, tiles_before))

    def stored_work(of: Review, before: _Work) -> _Work:
        return _Work(
            **fields_of(of, Choices),
            spots=write("spots", of.spots, before.spots),
            score_map=stored_map(of.score_map, before.score_map),
            next_map=stored_map(of.next_map, before.next_map),
        )

    unread = dict(enumerate(each.review for each in (earlier.sign_offs if earlier else ())))
    sign_offs = tuple(
        _SignOff(
            **fields_of(each, Signature),
            review=stored_work(each.review, _Work()) if each.review else unread.get(index),
        )
        for index, each in enumerate(review.sign_offs)
    )
    return StoredReview(
        slide=review.slide,
        reader=review.reader,
        review=stored_work(review, earlier.review if earlier else _Work()),
        sign_offs=sign_offs,
        ish_counts=review.ish_counts,
        numbered=write("numbered", review.numbered, earlier.numbered if earlier else ()),
        follows=follows,
    )


def from_stored(stored: StoredReview, results: ResultFolder) -> Review:
    """Return the review, less any missing results. Raise ValueError for damaged ones."""

    def score_map(of: _Map | None) -> ScoreMap | None:
        grid = results.read("maps", of.grid) if of else ()
        return replace(grid[0], tiles=results.read("tiles", of.tiles)) if of and grid else None

    def review(work: _Work) -> Review:
        found = Review(
            **fields_of(work, Choices),
            slide=stored.slide,
            reader=stored.reader,
            spots=results.read("spots", work.spots),
            score_map=score_map(work.score_map),
            next_map=score_map(work.next_map),
        )
        check_results(found.score_map, found.spots, (each.guided for each in found.decisions))
        check_results(found.next_map, (), ())
        return found

    present = review(stored.review)
    kept = [review(each.review) if each.review else None for each in stored.sign_offs]
    numbered = results.read("numbered", stored.numbered)
    sign_offs = tuple(
        SignOff(**fields_of(each, Signature), review=None if results.missing else signed)
        for each, signed in zip(stored.sign_offs, kept, strict=True)
    )
    return replace(present, numbered=numbered, sign_offs=sign_offs, ish_counts=stored.ish_counts)
