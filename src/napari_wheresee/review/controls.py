"""Pieces of tissue that are controls: which tiles they hold, and which pieces look like one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import shapely

from napari_wheresee.assays import Assay
from napari_wheresee.geometry import Box
from napari_wheresee.regions import Area, Region, area_under, box_around, rectangle, regions_from
from napari_wheresee.scoring.joining import GRADES_APART
from napari_wheresee.scoring.outlines import Mosaic
from napari_wheresee.scoring.pieces import CELLS, unpacked_cells
from napari_wheresee.scoring.results import Patch, SlideResult, TileResult

# µm of glass from which a piece that is only one grade stronger is suspect too.
_SET_APART = 3000
# With more such pieces the slide is an array, or its tumour is patchy.
_MOST_SUGGESTED = 4


@dataclass(frozen=True)
class ControlPiece:
    outline: tuple[Region, ...]
    # The score that it should have.
    expected: str

    @classmethod
    def of(cls, tiles: Sequence[TileResult], expected: str) -> Self:
        mosaic = Mosaic.over([tile.box for tile in tiles])
        mosaic.paint(tiles, unpacked_cells(tiles), np.ones(1, np.uint8))
        return cls(tuple(regions_from(area_under(mosaic.squares > 0, mosaic.box))), expected)

    @property
    def shape(self) -> Area:
        """A copy, since a shape that is being searched must not be shared between threads."""
        return shapely.from_wkb(self._stored_shape)

    @cached_property
    def _stored_shape(self) -> bytes:
        return bytes(shapely.union_all([each.shape for each in self.outline]).wkb)

    @cached_property
    def box(self) -> Box:
        return box_around(self.shape)

    def holds(self, tile: TileResult) -> bool:
        """Most of the tile's tissue, so that it holds on any grid."""
        if 0 in self.box.clipped(tile.box)[2:]:
            return False
        rows, columns = np.add(unpacked_cells([tile])[0].nonzero(), 0.5) / CELLS
        x, y = tile.x + columns * tile.width, tile.y + rows * tile.height
        return bool(shapely.contains_xy(self.shape, x, y).mean() > 0.5)


class ScoredControl(NamedTuple):
    number: int
    piece: ControlPiece
    result: SlideResult

    @property
    def is_as_expected(self) -> bool:
        return self.result.score == self.piece.expected

    @property
    def verdict(self) -> str:
        reads = f"reads {self.result.score}" if self.result.score else "has no score"
        should = "as it should" if self.is_as_expected else f"but should be {self.piece.expected}"
        return f"Control {self.number} {reads}, {should}."


def likely_controls(pieces: Sequence[Patch], assay: Assay, mpp: float) -> list[Patch]:
    """Strong pieces beside a weaker patient's. `pieces` come largest first."""
    graded = [(piece, assay.scores.index(piece.score)) for piece in pieces if piece.score]
    found = []
    for piece, grade in graded:
        main, own = next((each for each in graded if each[0] is not piece), (piece, grade))
        is_apart = rectangle(piece.box).distance(rectangle(main.box)) * mpp >= _SET_APART
        least = 1 if is_apart else min(GRADES_APART, len(assay.scores) - 1)
        if grade >= assay.strong_grade and grade - own >= least:
            found.append(piece)
    return found if len(found) <= _MOST_SUGGESTED else []
