"""Pieces of tissue that are controls: which tiles they hold, and how they read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import shapely

from napari_wheresee.drawing.mosaic import Mosaic
from napari_wheresee.geometry import Box
from napari_wheresee.regions import Area, Region, area_under, box_around, regions_from
from napari_wheresee.scoring.results.decided import PossibleControl, SlideResult
from napari_wheresee.scoring.results.measured import MeasuredTile
from napari_wheresee.scoring.results.tile_maps import CELLS, unpacked_cells


@dataclass(frozen=True)
class ControlPiece:
    outline: tuple[Region, ...]
    # The score that it should have.
    expected: str

    @classmethod
    def of(cls, tiles: Sequence[MeasuredTile], expected: str) -> Self:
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

    def holds(self, tile: MeasuredTile) -> bool:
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


def as_controls(
    possible: PossibleControl, tiles: Sequence[MeasuredTile], scores: Sequence[str]
) -> Iterator[ControlPiece]:
    """Each is expected at an end of the scale, or a control that has failed would pass."""
    own, rest = (
        scores.index(each or scores[0]) for each in (possible.score, possible.score_without)
    )
    for island in possible.islands:
        held = [tile for tile in tiles if tile.piece.on_island == island]
        yield ControlPiece.of(held, scores[0 if own < rest else -1])
