"""Results and decisions in one file: reviews of formats 1 and 2, and what `wheresee score --out`
writes. Such a review is migrated on opening."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Literal, Self

from pydantic import ConfigDict, model_validator

from napari_wheresee.common.files import read_versioned, write_text
from napari_wheresee.geometry.boxes import Box, TileId
from napari_wheresee.geometry.regions import Region
from napari_wheresee.review.decisions import Decision, Kind, Place, Spot, Subject
from napari_wheresee.review.record import Case, Final, Review, Signature, SignOff, fields_of
from napari_wheresee.review.stamp import SlideStamp
from napari_wheresee.review.storage.cell_arrays import with_cells, write_cells
from napari_wheresee.review.storage.checks import check_results
from napari_wheresee.review.storage.upgrading import Upgrading
from napari_wheresee.review.tiles import Tiles
from napari_wheresee.scoring.decision.corrections import Corrections
from napari_wheresee.scoring.results.decided import Rule
from napari_wheresee.scoring.results.measured import MeasuredTile
from napari_wheresee.scoring.slide.score_map import ScoreMap

_SHARED = (
    "slide",
    "regions",
    "whole_slide",
    "rule",
    "comment",
    "spots",
    "score_map",
    "corrections",
    "case",
    "no_control",
)
# For a decision whose model is no longer known.
_UNKNOWN = Subject("")


@dataclass(frozen=True)
class _Verdict:
    verdict: Literal["accepted", "overridden", "excluded"]
    score: str | None
    machine_score: str | None
    model_hash: str
    by: str
    at: datetime
    reason: str = ""


@dataclass(frozen=True)
class _Note:
    box: Box
    decision: _Verdict | None = None
    guided: Spot | None = None
    caption: str | None = None


class SingleFile(Upgrading):
    model_config = ConfigDict(frozen=True, extra="forbid")

    last_with_results = 2
    # Version 2 added counts, methods, pieces and the slide's content, and codes for reasons.
    # Version 3 holds only what was measured in a tile.
    format_version: Literal[3] = 3
    slide: SlideStamp
    regions: tuple[Region, ...] = ()
    whole_slide: bool = False
    rule: Rule | None = None
    notes: tuple[_Note, ...] = ()
    comment: str = ""
    sign_offs: tuple[Signature, ...] = ()
    follows: tuple[str, ...] = ()
    spots: tuple[Spot, ...] = ()
    score_map: ScoreMap | None = None
    corrections: Corrections = Corrections()
    case: Case = Case()
    no_control: bool = False

    @model_validator(mode="after")
    def _results_are_sound(self) -> Self:
        check_results(self.score_map, self.spots, (note.guided for note in self.notes))
        return self


def read_scores(path: Path) -> Review:
    return migrate(read_versioned(path, SingleFile), path)


def _with_cells_beside(review: Review, path: Path) -> Review:
    tiles = iter(with_cells(_tiles_of(review), cells_beside(path))[0])
    spots = tuple(replace(spot, tile=next(tiles)) for spot in review.spots)
    score_map = review.score_map and replace(review.score_map, tiles=tuple(tiles))
    return replace(review, spots=spots, score_map=score_map)


def write_scores(path: Path, results: Review) -> None:
    stored = SingleFile(**{name: getattr(results, name) for name in _SHARED})
    with suppress(OSError):
        cells_beside(path).unlink()
    write_cells(cells_beside(path), _tiles_of(results))
    write_text(path, stored.model_dump_json() + "\n")


def cells_beside(scores: Path) -> Path:
    return scores.with_suffix(".npz")


def _tiles_of(review: Review) -> list[MeasuredTile]:
    on_grid = review.score_map.tiles if review.score_map else ()
    return [*(spot.tile for spot in review.spots), *on_grid]


def migrate(stored: SingleFile, path: Path) -> Review:
    """Return a single file as a review that shows the same tiles, numbers and scores."""
    review = _with_cells_beside(Review(**{name: getattr(stored, name) for name in _SHARED}), path)
    if not (stored.notes or stored.sign_offs):
        return review
    tiles = Tiles(review, review.drawn_in_force, "")
    decisions = tuple(each for note in stored.notes for each in _decisions(note, tiles))
    review = replace(review, decisions=decisions, numbered=tiles.numbered)
    sign_offs = [SignOff(**fields_of(each, Signature)) for each in stored.sign_offs]
    if sign_offs:
        last = sign_offs[-1]
        review = replace(review, controls=last.controls)
        if tiles.basis and last.score != last.reviewed_score:
            review = replace(review, final=Final(last.score, Subject.of(tiles.basis)))
        if not last.reopened_at:
            sign_offs[-1] = replace(last, review=review.to_be_signed)
    return replace(review, sign_offs=tuple(sign_offs))


def _decisions(note: _Note, tiles: Tiles) -> Iterator[Decision]:
    entry = tiles.by_id.get(TileId(*note.box))
    basis = entry.basis if entry else tiles.basis
    grid = tiles.score_map.grid if tiles.score_map else ()
    place = Place.of(entry.machine, tiles.part_of(entry)) if entry else Place(note.box)
    plain = Decision(
        Kind.EXCLUSION,
        place,
        Subject.of(basis) if basis else _UNKNOWN,
        entry.number if entry else 0,
        entry.machine.score if entry else None,
        basis.model_hash if basis else "",
        carries_over=TileId(*note.box) in tiles.counting or note.box in grid,
    )
    if made := note.decision:
        said = {name: value for name, value in vars(made).items() if name != "verdict"}
        known = basis and made.score in (None, *basis.scores)
        kind = Kind.EXCLUSION if made.score is None else Kind.SCORE
        yield replace(plain, kind=kind, subject=plain.subject if known else _UNKNOWN, **said)
    if spot := note.guided:
        seen = place if place.cut == spot.tile.cut else Place(note.box, spot.tile.cut)
        subject = Subject.of(spot.basis)
        yield replace(plain, kind=Kind.GLIMPSES, place=seen, subject=subject, guided=spot)
    if note.caption is not None:
        yield replace(plain, kind=Kind.CAPTION, caption=note.caption)
