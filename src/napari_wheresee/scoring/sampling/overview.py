"""What each tile seems to hold at low power, and so its chance of being read early."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import Annotated, NamedTuple

import cv2
import numpy as np
import shapely
from pydantic import Field

from napari_wheresee.assays import Assay
from napari_wheresee.cells import low_power
from napari_wheresee.geometry.boxes import TileId
from napari_wheresee.geometry.regions import mask_of_area
from napari_wheresee.scoring.tile.task import Task
from napari_wheresee.slides import Slide
from napari_wheresee.tissue.pieces import TISSUE_DARKNESS
from napari_wheresee.tissue.stains import darkness, optical_density
from napari_wheresee.tissue.survey import evenly_lit, survey

# Tumour cells that any tile of tissue, and any tile at all, is credited with. The network can miss
# a tumour, and no tile may be without a chance.
_OF_TISSUE, _OF_ANY = 40, 2
# From this density of DAB on, a tile's chance is half as high again.
_BROWN = 0.3

_Figure = Annotated[float, Field(ge=0, le=1e6)]


class TileOverview(NamedTuple):
    tumour_cells: _Figure
    # The share of the tile.
    tissue: _Figure
    # The density of its brownest place.
    dab: _Figure

    @property
    def chance(self) -> float:
        """The tile's weight in the sampling order. Only its ratio to another's has a meaning."""
        cells = self.tumour_cells + _OF_TISSUE * self.tissue + _OF_ANY
        return cells * (1 + min(self.dab / _BROWN, 1) / 2)

    def may_hold_focus(self, assay: Assay) -> bool:
        return self.dab >= assay.least_dab_of_focus


def draw_for(tile: TileId) -> float:
    """Return a random number over 0 and up to 1, fixed by the tile's place so that runs agree."""
    digest = hashlib.blake2b(f"{tile.x + tile.order},{tile.y}".encode(), digest_size=6).digest()
    return (int.from_bytes(digest) + 1) / 2**48


def overviews_of(
    slide: Slide, tasks: Sequence[Task], guesser: low_power.TumourGuesser
) -> Iterator[TileOverview]:
    assert slide.mpp is not None
    squares = max(1, round(tasks[0].tile.width * slide.mpp / low_power.MPP / low_power.STRIDE))
    size, glass = (squares * low_power.STRIDE,) * 2, survey(slide).glass
    for tile, piece in ((task.tile, task.piece) for task in tasks):
        # Damage shows as black, so that it is read, and reported, like any dark place.
        pixels = evenly_lit(slide).read_despite_damage(tile, size, 0)
        own = np.ones(size, bool)
        if piece.outline:
            own = mask_of_area(
                shapely.union_all([each.shape for each in piece.outline]), tile, size
            )
        tissue = own & (darkness(optical_density(pixels, glass)) > TISSUE_DARKNESS)
        shares = cv2.resize(own.astype(np.float32), (squares,) * 2, interpolation=cv2.INTER_AREA)
        cells = (guesser.tumour_cells(pixels, glass) * shares).sum()
        dab = low_power.dab_in(pixels, glass).max(where=own, initial=0)
        yield TileOverview(
            round(float(cells), 1), round(float(tissue.mean()), 3), round(float(dab), 3)
        )
