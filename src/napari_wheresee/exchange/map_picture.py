"""The score map as a small picture of class numbers, placed on the slide."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from napari_wheresee.geometry import Box
from napari_wheresee.regions import covered
from napari_wheresee.review.findings import Findings
from napari_wheresee.scoring import refusals
from napari_wheresee.scoring.palette import EXCLUDED, score_colour
from napari_wheresee.scoring.results import TileResult

_CELLS = 8


class Key(NamedTuple):
    name: str
    colour: str


def legend_of(classes: Sequence[str]) -> list[Key]:
    others = [Key("Not scored", score_colour(None, None)), Key("Excluded", EXCLUDED)]
    return [Key(name, score_colour(name, classes)) for name in classes] + others


class MapPicture:
    """A cell holds 0 where nothing is scored, and else its place in `legend`, from 1."""

    def __init__(self, findings: Findings) -> None:
        score_map = findings.review.score_map
        assert score_map is not None and score_map.grid
        classes, self._area = score_map.basis.model.classes, findings.area
        self.legend = legend_of(classes)
        self._codes = {name: code for code, name in enumerate((*classes, None), 1)}
        self._bounds = score_map.bounds
        self.extent, (_, _, width, height) = Box.holding(score_map.grid), score_map.grid[0]
        # The corner of the first cell, and a cell's width and height.
        self.grid = (self.extent.x, self.extent.y, width / _CELLS, height / _CELLS)
        shape = (self.extent.height // height * _CELLS, self.extent.width // width * _CELLS)
        self.cells: NDArray[np.uint8] = np.zeros(shape, np.uint8)
        for entry in findings.entries:
            if entry.on_grid:
                excluded = entry.state == "excluded"
                self._paint(
                    entry.machine, len(self.legend) if excluded else self._codes[entry.score]
                )

    def add(self, tiles: Iterable[TileResult]) -> None:
        for tile in tiles:
            if tile.reason not in refusals.EMPTY:
                self._paint(tile, self._codes[tile.score])

    def _paint(self, tile: TileResult, code: int) -> None:
        row = (tile.y - self.extent.y) // tile.height * _CELLS
        column = (tile.x - self.extent.x) // tile.width * _CELLS
        cells, box = self.cells[row : row + _CELLS, column : column + _CELLS], tile.box
        whole = not tile.cut and box.clipped(self._bounds) == box
        cells[... if whole else covered(self._area, box, (_CELLS, _CELLS))] = code
