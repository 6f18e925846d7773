"""What the two readers measured in a tile. It is stored, and never edited."""

from dataclasses import InitVar, dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any

import shapely
from pydantic import FiniteFloat

from napari_wheresee.captions.phrases import Phrase
from napari_wheresee.geometry.boxes import Box, Pixels, TileId
from napari_wheresee.geometry.regions import Region
from napari_wheresee.scoring.results.count import Count
from napari_wheresee.scoring.results.reasons import Reason

# An attribute that is no field, so that `asdict` gives what JSON can hold. `replace` keeps it.
if TYPE_CHECKING:
    Attached = Any
else:
    Attached = InitVar[Any]


class Flaw(StrEnum):
    SOFT = "soft"
    CLIPPED = "clipped"


@dataclass(frozen=True, slots=True)
class Glimpse:
    x: int
    y: int
    # The closer and the wider field.
    boxes: tuple[Box, ...]
    # Where no later glimpse could be centred.
    inhibited: Box
    # Of each class, once this glimpse had been seen.
    chances: tuple[float, ...] = ()


@dataclass(frozen=True, slots=True)
class AgentReading:
    # Of each class, after the last glimpse.
    chances: tuple[FiniteFloat, ...]
    # Why the agent alone would give no score, although the tissue is sound.
    doubt: Reason | None = None

    @property
    def grade(self) -> int:
        return self.chances.index(max(self.chances))


@dataclass(frozen=True, slots=True)
class TilePiece:
    """One piece of tissue's share of a tile."""

    # It is 0 for crumbs, or if it is not known.
    number: int = 0
    # Empty if the piece has the whole tile.
    outline: tuple[Region, ...] = ()
    # Among the pieces that share the tile, from the largest.
    order: Pixels = 0
    # The number that pieces close together share. Without one, the piece is an island by itself.
    island: int | None = None

    @property
    def on_island(self) -> int:
        return self.number if self.island is None else self.island

    def holds(self, x: float, y: float) -> bool:
        """Return whether a place in the tile belongs to this piece."""
        shapes = [each.shape for each in self.outline]
        return not shapes or bool(shapely.intersects_xy(shapes, x, y).any())


@dataclass(frozen=True)
class Placed:
    """Something with a box on the slide, in level-0 pixels."""

    x: Pixels
    y: Pixels
    width: Pixels
    height: Pixels

    @property
    def box(self) -> Box:
        return Box(self.x, self.y, self.width, self.height)


@dataclass(frozen=True)
class MeasuredTile(Placed):
    # Why the tile could not be read.
    refusal: Reason | None = None
    # The share of the tile that is tissue inside the regions, and where that lies.
    tissue: float = 0
    tissue_cells: str = ""
    # Where pen marks and black areas were left out.
    marked_cells: str = ""
    # Names the way in which regions cut the tile. Empty if they do not.
    cut: str = ""
    piece: TilePiece = field(default_factory=TilePiece)
    glimpses: tuple[Glimpse, ...] = ()
    agent: AgentReading | None = None
    flaws: tuple[Flaw, ...] = ()
    # The red density of its darker nuclei.
    counterstain: FiniteFloat | None = None
    cells: Count | None = None
    # Where its tumour lies and how it stains. Empty without `cell_table`.
    tumour_map: str = ""
    caption: str | None = None
    # "model", or "measurements" where no generated sentence passed its checks.
    caption_source: str | None = None
    phrases: tuple[Phrase, ...] = ()
    # Older files hold the score that a tile was given, and it keeps that.
    recorded_score: str | None = None
    # The cells themselves, as `cells.table.Cells`. They are stored in a file of their own.
    cell_table: Attached = None

    def __post_init__(self, *attached: Any) -> None:
        (vars(self)["cell_table"],) = attached

    @cached_property
    def id(self) -> TileId:
        return TileId(self.x, self.y, self.width, self.height, self.piece.order)

    @cached_property
    def worked_out(self) -> dict[object, Any]:
        """A cache of what has been decided from the tile, which lasts as long as the tile."""
        return {}

    @property
    def is_counted(self) -> bool:
        return bool(self.cells and self.cells.counted)
