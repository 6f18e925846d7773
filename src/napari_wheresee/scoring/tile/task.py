"""One tile that is to be read."""

from typing import NamedTuple

from napari_wheresee.geometry.boxes import Box, TileId
from napari_wheresee.geometry.regions import Area
from napari_wheresee.scoring.results.measured import TilePiece


class Task(NamedTuple):
    tile: Box
    # None where the regions, and one piece of tissue, hold all of the tile that is on the image.
    part: Area | None = None
    # Names the way in which regions cut the tile. Equal cuts have equal names.
    cut: str = ""
    piece: TilePiece = TilePiece()
    # Where a person has said that every cell is tumour.
    all_tumour: Area | None = None

    @property
    def id(self) -> TileId:
        return TileId(*self.tile, self.piece.order)
