"""What a review file holds. Positions are level-0 pixels."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, model_validator

from napari_wheresee.geometry import Box
from napari_wheresee.regions import Region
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
    # What the agent had said, and which model it was.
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
    # The slide's score from the agent's tiles alone, and with the decisions on tiles.
    machine_score: str | None
    reviewed_score: str | None
    reopened_at: datetime | None = None


class Review(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format_version: Literal[1] = 1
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
        return tuple(each for each in self.regions if not (self.whole_slide and each.include))

    @property
    def signed(self) -> SignOff | None:
        return next((each for each in self.sign_offs[-1:] if not each.reopened_at), None)

    def with_results(self, results: "Review") -> Self:
        """What this one lacks, taken from the results of `wheresee score --out`."""
        names = ("score_map", "spots", "regions", "rule")
        return self.model_copy(update={k: getattr(self, k) or getattr(results, k) for k in names})

    @model_validator(mode="after")
    def _tiles_fit_their_models(self) -> Self:
        for tile, basis in self._tiles():
            classes = basis.model.classes
            scored = tile.score in classes and tuple(tile.probabilities or ()) == classes
            sound = min(tile.width, tile.height) > 0 and 0 <= tile.tissue <= 1
            sound &= (tile.tissue > 0 and not tile.reason) if scored else not tile.score
            if not (sound and (scored or tile.reason) and _CELLS.fullmatch(tile.tissue_cells)):
                raise ValueError(f"the tile at {tile.x}, {tile.y} is damaged")
        if len({spot.tile.box for spot in self.spots}) < len(self.spots):
            raise ValueError("a tile is listed twice")
        return self

    def _tiles(self) -> Iterator[tuple[TileResult, Basis]]:
        for spot in (*self.spots, *(note.guided for note in self.notes if note.guided)):
            yield spot.tile, spot.basis
        if self.score_map:
            yield from ((tile, self.score_map.basis) for tile in self.score_map.tiles)


def now() -> datetime:
    return datetime.now().astimezone().replace(microsecond=0)
