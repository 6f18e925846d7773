"""Which tiles belong together: on one piece of tissue, or in one focus."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_wheresee.geometry.boxes import Box
from napari_wheresee.scoring.results.decided import TileResult
from napari_wheresee.scoring.results.tile_maps import CELLS, unpack_cells

# Squares of tissue needed in 3 × 3. This fills cracks, and leaves a microarray's gaps open.
_ENOUGH_AROUND = 4


class Group(NamedTuple):
    box: Box
    tiles: list[TileResult]


def pieces_of(tiles: Sequence[TileResult], unfinished: Collection[int] = ()) -> list[Group]:
    """Group the tiles of one grid by piece of tissue. Regions can split a piece, so each is
    looked at again, unless unread tiles leave gaps in it."""
    groups = []
    for held in _by_piece(tiles):
        if held[0].piece.number in unfinished:
            groups.append(Group(Box.holding(tile.box for tile in held), held))
        else:
            groups += _split_piece(held)
    return groups


def group_touching(tiles: Sequence[TileResult]) -> list[Group]:
    return [group for held in _by_piece(tiles) for group in _join_touching(held)]


def _by_piece(tiles: Sequence[TileResult]) -> list[list[TileResult]]:
    members = defaultdict(list)
    for tile in tiles:
        members[tile.piece.number].append(tile)
    return list(members.values())


def _split_piece(tiles: Sequence[TileResult]) -> list[Group]:
    rows, columns = _places(tiles)
    cells = unpack_cells(tiles)
    picture = np.zeros((rows.max() + 1, CELLS, columns.max() + 1, CELLS), np.uint8)
    picture[rows, :, columns, :] = cells
    around = cv2.boxFilter(picture.reshape(len(picture) * CELLS, -1), -1, (3, 3), normalize=False)
    joined = (around >= _ENOUGH_AROUND).view(np.uint8)
    by_tile = joined.reshape(picture.shape)
    scattered = ~(by_tile[rows, :, columns, :] & cells).any(axis=(1, 2))
    by_tile[rows[scattered], :, columns[scattered], :] |= cells[scattered]
    _, labels, extents, _ = cv2.connectedComponentsWithStats(joined)
    under = labels.reshape(picture.shape)[rows, :, columns, :] * cells
    members = defaultdict(list)
    for tile, found in zip(tiles, under, strict=True):
        members[int(np.bincount(found.ravel())[1:].argmax()) + 1].append(tile)
    cell = np.array([tiles[0].width, tiles[0].height] * 2) / CELLS
    origin = [min(tile.x for tile in tiles), min(tile.y for tile in tiles), 0, 0]
    return [
        Group(Box(*np.rint(extents[label, :4] * cell + origin).astype(int).tolist()), held)
        for label, held in members.items()
    ]


def _join_touching(tiles: Sequence[TileResult]) -> list[Group]:
    rows, columns = _places(tiles)
    picture = np.zeros((rows.max() + 1, columns.max() + 1), np.uint8)
    picture[rows, columns] = 1
    members = defaultdict(list)
    for tile, label in zip(tiles, cv2.connectedComponents(picture)[1][rows, columns], strict=True):
        members[label].append(tile)
    return [Group(Box.holding(tile.box for tile in held), held) for held in members.values()]


def _places(tiles: Sequence[TileResult]) -> tuple[NDArray[np.int_], NDArray[np.int_]]:
    y, x = np.transpose([(tile.y, tile.x) for tile in tiles])
    # Rounded, since older files moved a tile's second piece a pixel off the grid.
    columns = np.rint((x - x.min()) / tiles[0].width).astype(int)
    return (y - y.min()) // tiles[0].height, columns
