"""The score map as a small picture of class numbers, placed on the slide."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from napari_wheresee.geometry import Box
from napari_wheresee.review.entry import Entry
from napari_wheresee.review.findings import Findings
from napari_wheresee.scoring import refusals
from napari_wheresee.scoring.palette import EXCLUDED, MARKED, NO_TUMOUR, score_colour
from napari_wheresee.scoring.pieces import CELLS, unpacked, unpacked_cells
from napari_wheresee.scoring.reasons import Code
from napari_wheresee.scoring.results import TileResult


class Key(NamedTuple):
    name: str
    colour: str


_NO_TUMOUR, _MARKED = Key("No tumour", NO_TUMOUR), Key("Ink or black", MARKED)


def legend_of(findings: Findings) -> list[Key]:
    if (basis := findings.basis) is None:
        return []
    classes = basis.model.classes
    others = [Key("Not scored", score_colour(None, None)), Key("Excluded", EXCLUDED)]
    others += [_NO_TUMOUR] * bool(basis.method.finder)
    others += [_MARKED] * any(tile.marked_cells for tile in findings.coverage.done)
    return [Key(name, score_colour(name, classes)) for name in classes] + others


class MapPicture:
    """A cell of tissue holds its tile's place in `legend`, from 1. Glass stays 0."""

    def __init__(self, findings: Findings) -> None:
        score_map = findings.review.score_map
        assert score_map is not None and score_map.grid
        classes = score_map.basis.model.classes
        self.legend = legend_of(findings)
        self._codes = {name: code for code, name in enumerate((*classes, None), 1)}
        extent, (_, _, width, height) = Box.holding(score_map.grid), score_map.grid[0]
        # The corner of the first cell, and a cell's width and height.
        self.grid = (extent.x, extent.y, width / CELLS, height / CELLS)
        shape = (extent.height // height * CELLS, round(extent.width / width) * CELLS)
        self.cells: NDArray[np.uint8] = np.zeros(shape, np.uint8)
        if marked := [tile for tile in findings.coverage.done if tile.marked_cells]:
            marks = unpacked([tile.marked_cells for tile in marked])
            self._paint(marked, marks, [1 + self.legend.index(_MARKED)] * len(marked))
        self.repaint(findings.entries)

    def repaint(self, entries: Iterable[Entry]) -> None:
        entries, excluded = [entry for entry in entries if entry.on_grid], len(self._codes) + 1
        codes = [excluded if e.is_excluded else self._code(e.score, e.shown) for e in entries]
        tiles = [entry.machine for entry in entries]
        self._paint(tiles, unpacked_cells(tiles), codes)

    def add(self, tiles: Iterable[TileResult]) -> None:
        listed = [tile for tile in tiles if not tile.lacks_score_for(*refusals.EMPTY)]
        self._paint(
            listed, unpacked_cells(listed), [self._code(tile.score, tile) for tile in listed]
        )

    def _code(self, score: str | None, tile: TileResult) -> int:
        no_tumour = score is None and tile.lacks_score_for(Code.NO_TUMOUR)
        return 1 + self.legend.index(_NO_TUMOUR) if no_tumour else self._codes[score]

    def _paint(
        self, tiles: Sequence[TileResult], masks: NDArray[np.uint8], codes: Sequence[int]
    ) -> None:
        """Two pieces of tissue can share a tile's place, so each paints its own cells only."""
        places = [
            ((tile.y - self.grid[1]) // tile.height, round((tile.x - self.grid[0]) / tile.width))
            for tile in tiles
        ]
        which, rows, columns = masks.nonzero()
        top, left = CELLS * np.array(places, int).reshape(-1, 2)[which].T
        self.cells[top + rows, left + columns] = np.array(codes, np.uint8)[which]
