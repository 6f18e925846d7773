"""Small pictures of tiles laid side by side, and the outlines of what they show."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray

from napari_wheresee.geometry.boxes import Box
from napari_wheresee.geometry.regions import Area, polygons_of, surface
from napari_wheresee.scoring.results.measured import MeasuredTile
from napari_wheresee.scoring.results.tile_maps import CELLS

_ENLARGED = 4
# Under a half, so that a single square and squares that meet at a corner keep an outline.
_LEVEL = 80
# A gap of up to this many squares without a nucleus is not a hole in the tumour.
_LARGEST_GAP = 2


class Mosaic(NamedTuple):
    """A picture of squares, with its corner and a square's size in level-0 pixels."""

    x: float
    y: float
    width: float
    height: float
    squares: NDArray[np.uint8]

    @classmethod
    def over(cls, tiles: Sequence[Box]) -> Self:
        """Return an empty mosaic that covers these tiles, which are all of one size."""
        extent, (_, _, width, height) = Box.holding(tiles), tiles[0]
        shape = (round(extent.height / height * CELLS), round(extent.width / width * CELLS))
        return cls(extent.x, extent.y, width / CELLS, height / CELLS, np.zeros(shape, np.uint8))

    @property
    def box(self) -> Box:
        rows, columns = self.squares.shape
        return Box(*map(round, (self.x, self.y, columns * self.width, rows * self.height)))

    def paint(
        self, tiles: Sequence[MeasuredTile], masks: NDArray[np.uint8], values: NDArray[np.uint8]
    ) -> None:
        """Paint each tile under its own mask only, since two pieces of tissue can share its place.

        `values` broadcast to tiles × rows × columns.
        """
        corners = np.reshape([(tile.y - self.y, tile.x - self.x) for tile in tiles], (-1, 2))
        which, rows, columns = where = masks.nonzero()
        top, left = np.rint(corners / (self.height, self.width)).astype(int)[which].T
        self.squares[top + rows, left + columns] = np.broadcast_to(values, masks.shape)[where]

    def within(self, box: Box, most: int) -> "Mosaic":
        """Return the part under a box, coarsened to at most `most` squares a side."""
        step = int(max(box.width / self.width, box.height / self.height) // most) + 1
        left, top = (
            max(0, int(offset // size // step) * step)
            for offset, size in ((box.x - self.x, self.width), (box.y - self.y, self.height))
        )
        right = max(0, int((box.right - self.x) // self.width) + 1)
        bottom = max(0, int((box.bottom - self.y) // self.height) + 1)
        part = self.squares[top:bottom, left:right]
        if step > 1 and part.size:
            whole = np.pad(part > 0, [(0, -side % step) for side in part.shape])
            shares = whole.reshape(len(whole) // step, step, -1, step).mean(axis=(1, 3))
            part = (shares > 0.25).astype(np.uint8)
        corner = self.x + left * self.width, self.y + top * self.height
        return Mosaic(*corner, step * self.width, step * self.height, part)

    def rings(self) -> list[tuple[NDArray[np.float64], int]]:
        """Return the rings around the set squares, each with its outer ring's index, or -1."""
        if not self.squares.any():
            return []
        empty = np.pad(self.squares == 0, 1, constant_values=True).view(np.uint8)
        gaps = np.asarray(cv2.connectedComponents(empty, connectivity=4)[1], np.int32)
        is_filled = np.bincount(gaps.ravel()) <= _LARGEST_GAP
        mask = (is_filled[gaps] | (gaps == 0)).astype(np.uint8) * 255
        smooth = cv2.resize(mask, None, None, _ENLARGED, _ENLARGED, cv2.INTER_LINEAR) > _LEVEL
        contours, nesting = cv2.findContours(
            smooth.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE
        )
        size, corner = (self.width, self.height), (self.x, self.y)
        return [
            (
                ((cv2.approxPolyDP(each, 1, True)[:, 0] + 0.5) / _ENLARGED - 1) * size + corner,
                parent,
            )
            for each, parent in zip(contours, nesting[0, :, 3].tolist(), strict=True)
        ]

    def outline(self) -> Area:
        rings = {place: each for place, each in enumerate(self.rings()) if len(each[0]) > 2}
        holes: dict[int, list[NDArray[np.float64]]] = {}
        for ring, parent in rings.values():
            holes.setdefault(parent, []).append(ring.round(1))
        polygons = [
            shapely.Polygon(ring.round(1), holes.get(place, ()))
            for place, (ring, parent) in rings.items()
            if parent < 0
        ]
        return shapely.MultiPolygon(
            [part for each in polygons for part in polygons_of(surface(each))]
        )
