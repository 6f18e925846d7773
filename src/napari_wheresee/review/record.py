"""What a review file holds. Positions are level-0 pixels."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, field_validator, model_validator

from napari_wheresee.geometry import Box
from napari_wheresee.regions import Region, all_of
from napari_wheresee.scoring.results import Rule, TileResult
from napari_wheresee.scoring.score_map import Basis, ScoreMap
from napari_wheresee.slides import Slide
from napari_wheresee.slides.identity import identity_of

Verdict = Literal["accepted", "overridden", "excluded"]
Controls = Literal["adequate", "inadequate", "not assessed"]

_CELLS = re.compile(r"([0-9a-f]{64})?")


@dataclass(frozen=True)
class SlideStamp:
    identity: str
    width: int
    height: int

    @classmethod
    def of(cls, slide: Slide) -> Self:
        return cls(identity_of(slide.path) if slide.path else "", slide.width, slide.height)


@dataclass(frozen=True)
class Spot:
    """A tile that was scored by itself, off the slide's grid."""

    tile: TileResult
    basis: Basis


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    score: str | None
    # What the machine had said, and which model it was.
    machine_score: str | None
    model_hash: str
    by: str
    at: datetime
    reason: str = ""


@dataclass(frozen=True)
class Note:
    """All that a person has done to one tile."""

    box: Box
    decision: Decision | None = None
    guided: Spot | None = None
    caption: str | None = None


@dataclass(frozen=True)
class SignOff:
    # None: it cannot be determined.
    score: str | None
    comment: str
    controls: Controls
    by: str
    at: datetime
    model_name: str
    model_hash: str
    # The slide's score from the machine's tiles alone, and with the decisions on tiles.
    machine_score: str | None
    reviewed_score: str | None
    reopened_at: datetime | None = None


class Review(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    # Version 2 added counts, methods and pieces, and stores a reason as a code.
    format_version: Literal[1, 2] = 2
    slide: SlideStamp
    regions: tuple[Region, ...] = ()
    # Whether regions to include are set aside, so that all tissue counts but what is excluded.
    whole_slide: bool = False
    rule: Rule | None = None
    notes: tuple[Note, ...] = ()
    # For the next sign-off.
    comment: str = ""
    # Oldest first. Only the last can still stand.
    sign_offs: tuple[SignOff, ...] = ()
    # Digests of copies in the data folder that this one carries on from.
    follows: tuple[str, ...] = ()
    spots: tuple[Spot, ...] = ()
    score_map: ScoreMap | None = None

    @property
    def regions_in_force(self) -> tuple[Region, ...]:
        if not (self.whole_slide and any(each.include for each in self.regions)):
            return self.regions
        kept = tuple(each for each in self.regions if each.every_cell or not each.include)
        if not any(each.include for each in kept):
            return kept
        # Where every cell is tumour it stays so, while the rest of the slide counts too.
        return (*kept, *all_of(Box(0, 0, self.slide.width, self.slide.height)))

    @property
    def signed(self) -> SignOff | None:
        return next((each for each in self.sign_offs[-1:] if not each.reopened_at), None)

    def with_results(self, results: "Review") -> Self:
        """What this one lacks, taken from the results of `wheresee score --out`."""
        names = ("score_map", "spots", "regions", "rule")
        return self.model_copy(update={k: getattr(self, k) or getattr(results, k) for k in names})

    @field_validator("format_version")
    @classmethod
    def _as_it_will_be_written(cls, _stored: int) -> int:
        return 2

    @model_validator(mode="after")
    def _tiles_fit_their_models(self) -> Self:
        for tile, basis in self._tiles():
            classes = basis.model.classes
            scored = tile.score in classes and tuple(tile.probabilities or ()) == classes
            sound = min(tile.width, tile.height) > 0 and 0 <= tile.tissue <= 1
            sound &= (tile.tissue > 0 and not tile.reason) if scored else not tile.score
            sound &= _count_fits(tile, basis)
            sound &= all(map(_CELLS.fullmatch, (tile.tissue_cells, tile.marked_cells)))
            if not (sound and (scored or tile.reason)):
                raise ValueError(f"the tile at {tile.x}, {tile.y} is damaged")
        if len({spot.tile.box for spot in self.spots}) < len(self.spots):
            raise ValueError("a tile is listed twice")
        if (tiles := self.score_map) and len(tiles.portions) not in (0, len(tiles.grid)):
            raise ValueError("its map is damaged")
        return self

    def _tiles(self) -> Iterator[tuple[TileResult, Basis]]:
        for spot in (*self.spots, *(note.guided for note in self.notes if note.guided)):
            yield spot.tile, spot.basis
        if self.score_map:
            yield from ((tile, self.score_map.basis) for tile in self.score_map.tiles)


def _count_fits(tile: TileResult, basis: Basis) -> bool:
    classes, count = basis.model.classes, tile.cells
    if not {tile.agent_score, tile.count_score} <= {None, *classes}:
        return False
    return count is None or (
        tuple(count.by_class) == classes
        and len(count.effective) == len(count.clustered) == len(classes)
        and count.tumour <= count.total
    )


def now() -> datetime:
    return datetime.now().astimezone().replace(microsecond=0)
