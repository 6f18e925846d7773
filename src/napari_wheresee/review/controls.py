"""Pieces of tissue that are controls: which tiles they hold, and how they read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import shapely

from napari_wheresee.assays import Assay
from napari_wheresee.cells.table import no_cells
from napari_wheresee.drawing.mosaic import Mosaic
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.geometry.regions import Area, Region, area_under, box_around, regions_from
from napari_wheresee.review.control_band import Band
from napari_wheresee.scoring.decision.deciding import with_plausible
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.scoring.results.cautions import Caution
from napari_wheresee.scoring.results.decided import PossibleControl, SlideResult, with_warnings
from napari_wheresee.scoring.results.measured import MeasuredTile
from napari_wheresee.scoring.results.tile_maps import CELLS, unpack_cells

_THAN_USUAL = {-1: "paler than usual", 1: "darker than usual"}


@dataclass(frozen=True)
class ControlPiece:
    outline: tuple[Region, ...]
    # The score that it should have.
    expected: str
    # Where the laboratory's earlier controls had read when it was marked.
    band: Band | None = None
    name: str = ""
    # Whether its outline is one of the review's regions, which cuts it out of the patient's tiles.
    is_drawn: bool = False

    @classmethod
    def drawn(cls, region: Region, scores: Sequence[str]) -> Self:
        expected = scores[0 if "neg" in region.name.lower() else -1]
        return cls((region,), expected, name=region.name, is_drawn=True)

    @classmethod
    def of(cls, tiles: Sequence[MeasuredTile], expected: str) -> Self:
        mosaic = Mosaic.over([tile.box for tile in tiles])
        mosaic.paint(tiles, unpack_cells(tiles), np.ones(1, np.uint8))
        return cls(tuple(regions_from(area_under(mosaic.squares > 0, mosaic.box))), expected)

    @property
    def shape(self) -> Area:
        """Its outline, as a copy: a shape that is being searched must not be shared by threads."""
        return shapely.from_wkb(self._stored_shape)

    @cached_property
    def _stored_shape(self) -> bytes:
        return bytes(shapely.union_all([each.shape for each in self.outline]).wkb)

    @cached_property
    def box(self) -> Box:
        return box_around(self.shape)

    def place_in(self, image: Box) -> tuple[float, float]:
        """Return its centre, as shares of the image's width and height."""
        x, y = self.box.centre
        return x / image.width, y / image.height

    def holds(self, tile: MeasuredTile) -> bool:
        """Return whether it covers most of the tile's tissue, a test that suits any grid."""
        if self.is_drawn or 0 in self.box.clipped(tile.box)[2:]:
            return False
        rows, columns = np.add(unpack_cells([tile])[0].nonzero(), 0.5) / CELLS
        x, y = tile.x + columns * tile.width, tile.y + rows * tile.height
        return bool(shapely.contains_xy(self.shape, x, y).mean() > 0.5)


class ScoredControl(NamedTuple):
    number: int
    piece: ControlPiece
    result: SlideResult
    # None if none of its cells are stored.
    density: float | None = None

    @property
    def side(self) -> int:
        """Return -1 if it is paler than its band, 1 if it is darker, and otherwise 0."""
        band = self.piece.band
        return band.side(self.density) if band and self.density is not None else 0

    @property
    def is_sound(self) -> bool:
        return self.is_as_expected and not self.side

    @property
    def against_band(self) -> str:
        if not (self.side and self.piece.band):
            return ""
        usual = f"a density of {self.density:.2f} against {self.piece.band.mean:.2f}"
        return f"Control {self.number} is {_THAN_USUAL[self.side]}, with {usual}."

    @property
    def is_as_expected(self) -> bool:
        return self.result.score == self.piece.expected

    @property
    def verdict(self) -> str:
        reads = f"reads {self.result.score}" if self.result.score else "has no score"
        should = "as it should" if self.is_as_expected else f"but should be {self.piece.expected}"
        should = f"but is {_THAN_USUAL[self.side]}" if self.side and self.is_as_expected else should
        return f"Control {self.number} {reads}, {should}."


def density_of(tiles: Sequence[MeasuredTile], assay: Assay | None) -> float | None:
    """Return the mean density of the stain in the tumour cells, which no cut-off changes."""
    tables = [tile.cell_table for tile in tiles if tile.tumour_map]
    cells = np.concatenate([no_cells(), *(each[each["tumour"]] for each in tables)])
    return float(assay.densities(cells).mean(dtype=float)) if assay and len(cells) else None


def with_controls(
    result: SlideResult, controls: Sequence[ScoredControl], basis: Basis
) -> SlideResult:
    """Make the next higher score plausible for a pale control, and the next lower for a dark."""
    scores = basis.scores
    for control in (each for each in controls if each.side and result.score):
        grade = scores.index(result.score or "") - control.side
        other = scores[min(max(grade, 0), len(scores) - 1)]
        way = "too low" if control.side < 0 else "too high"
        warned = with_warnings(result, Caution.CONTROL_OUTSIDE_BAND(control.against_band, way))
        result = with_plausible(warned, [other], basis)
    return result


def as_controls(
    possible: PossibleControl, tiles: Sequence[MeasuredTile], scores: Sequence[str]
) -> Iterator[ControlPiece]:
    """Yield a control for each island, expected at an end of the scale so a failed one shows."""
    own, rest = (
        scores.index(each or scores[0]) for each in (possible.score, possible.score_without)
    )
    for island in possible.islands:
        held = [tile for tile in tiles if tile.piece.on_island == island]
        yield ControlPiece.of(held, scores[0 if own < rest else -1])
