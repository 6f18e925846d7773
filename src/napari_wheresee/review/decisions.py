"""One thing that a person has said of one place on the slide."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from typing import Self

import shapely

from napari_wheresee.geometry.boxes import Box, Pixels, TileId
from napari_wheresee.geometry.regions import Area, Region, rectangle, regions_from, surface
from napari_wheresee.scoring.decision.tiles import decide_tile
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.scoring.results.decided import TileResult
from napari_wheresee.scoring.results.measured import MeasuredTile


class Kind(StrEnum):
    """What a decision is about. A tile can have one of each kind, and none erases another."""

    SCORE = "score"
    EXCLUSION = "exclusion"
    GLIMPSES = "glimpses"
    CAPTION = "caption"


@dataclass(frozen=True)
class Spot:
    """A tile that was scored by itself, off the slide's grid."""

    tile: MeasuredTile
    basis: Basis

    @property
    def result(self) -> TileResult:
        return decide_tile(self.tile, self.basis)


@dataclass(frozen=True)
class Place:
    """What was on show when a decision was made."""

    box: Box
    # As in `MeasuredTile`: empty if no region cut the tile.
    cut: str = ""
    # Empty if it is all of the box.
    outline: tuple[Region, ...] = ()
    # As in `TileId`.
    order: Pixels = 0

    @classmethod
    def of(cls, tile: MeasuredTile, part: Area | None) -> Self:
        outline = () if part is None else tuple(regions_from(part))
        return cls(tile.box, tile.cut, outline, tile.piece.order)

    @property
    def id(self) -> TileId:
        return TileId(*self.box, self.order)

    @cached_property
    def shape(self) -> Area:
        if not self.outline:
            return rectangle(self.box)
        return surface(shapely.union_all([each.shape for each in self.outline]))


@dataclass(frozen=True)
class Subject:
    """What is being scored. A marker that has no guideline has no assay."""

    marker: str
    assay: str | None = None

    @classmethod
    def of(cls, basis: Basis) -> Self:
        assay = basis.assay
        return cls(assay.marker, assay.name) if assay else cls(basis.model.marker)


@dataclass(frozen=True)
class Decision:
    kind: Kind
    place: Place
    subject: Subject
    # The number of the tile that it was made on, what the machine had said, and which model.
    tile: int
    machine_score: str | None
    model_hash: str
    # Older files do not say who edited a caption or chose glimpses, or when.
    by: str = ""
    at: datetime | None = None
    score: str | None = None
    reason: str = ""
    caption: str | None = None
    guided: Spot | None = None
    # False for one that did not count in an older file, and must not begin to on opening it.
    carries_over: bool = True

    def __post_init__(self) -> None:
        said = {Kind.SCORE: self.score, Kind.CAPTION: self.caption, Kind.GLIMPSES: self.guided}
        if any((value is None) == (kind is self.kind) for kind, value in said.items()):
            raise ValueError(f"the decision on tile {self.tile} is damaged")

    def is_for(self, basis: Basis) -> bool:
        """Return whether it holds on this basis. An exclusion needs only the same marker."""
        subject = Subject.of(basis)
        if self.kind is Kind.EXCLUSION:
            return self.subject.marker == subject.marker
        return self.subject == subject and self.score in (None, *basis.scores)

    @property
    def title(self) -> str:
        what = {
            Kind.SCORE: f"scored {self.score}",
            Kind.EXCLUSION: "excluded",
            Kind.GLIMPSES: "guided",
            Kind.CAPTION: "caption edited",
        }[self.kind]
        return f"Tile {self.tile}, {what}" if self.tile else f"A former tile, {what}"
