"""The score map as a small picture of class numbers, placed on the slide."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from napari_wheresee.drawing.mosaic import Mosaic
from napari_wheresee.drawing.palette import CONTROL, EXCLUDED, MARKED, NO_TUMOUR, score_colour
from napari_wheresee.review.entry import Entry
from napari_wheresee.review.findings import Findings
from napari_wheresee.scoring.results.reasons import Code
from napari_wheresee.scoring.results.tile_maps import unpack, unpack_cells, unpack_maps


class Key(NamedTuple):
    name: str
    colour: str


_UNSCORED, _EXCLUDED = Key("Not scored", score_colour(None, None)), Key("Excluded", EXCLUDED)
_NO_TUMOUR, _MARKED = Key("No tumour", NO_TUMOUR), Key("Ink or black", MARKED)
_CONTROL = Key("Control", CONTROL)


def legend_of(findings: Findings) -> list[Key]:
    """Return the score map's keys: the classes, and then the other things that it can show."""
    if (basis := findings.basis) is None:
        return []
    classes, tiles = basis.assay.map_keys if basis.assay else basis.scores, findings.coverage.done
    pieces = findings.review.control_pieces
    others = [_UNSCORED, _EXCLUDED, *[_CONTROL] * any(not each.is_drawn for each in pieces)]
    others += [_NO_TUMOUR] * any(tile.cells and not tile.tumour_map for tile in tiles)
    others += [_MARKED] * any(tile.marked_cells for tile in tiles)
    return [Key(name, score_colour(name, classes)) for name in classes] + others


class MapPicture:
    """The score map as squares, each of which holds a place in `legend`, from 1.

    Where cells were counted, only the tumour has a class, and other tissue stays 0 as glass does.
    Elsewhere all of a tile's tissue has its score.
    """

    def __init__(self, findings: Findings) -> None:
        score_map = findings.review.score_map
        assert score_map is not None and score_map.grid
        self._basis, self.legend = score_map.basis, legend_of(findings)
        self._codes = {key.name: code for code, key in enumerate(self.legend, 1)}
        self._mosaic = Mosaic.over(score_map.grid)
        # The corner of the first square, and a square's width and height.
        self.grid, self.cells = self._mosaic[:4], self._mosaic.squares
        if marked := [tile for tile in findings.coverage.done if tile.marked_cells]:
            marks = unpack([tile.marked_cells for tile in marked])
            self._mosaic.paint(marked, marks, np.array(self._codes[_MARKED.name], np.uint8))
        self.repaint(findings.entries)

    def repaint(self, entries: Iterable[Entry]) -> None:
        on_grid = [entry for entry in entries if entry.on_grid]
        tiles = [entry.machine for entry in on_grid]
        tumour = unpack_maps([tile.tumour_map for tile in tiles])
        codes = np.array([self._codes_of(entry) for entry in on_grid], np.uint8).reshape(-1, 3)
        elsewhere, lowest, highest = codes.T[..., None, None]
        values = np.where(tumour, tumour.clip(lowest, highest), elsewhere)
        self._mosaic.paint(tiles, unpack_cells(tiles) | tumour, values)

    def _codes_of(self, entry: Entry) -> tuple[int, int, int]:
        """Return the code of a tile's other tissue, and the lowest and highest for its tumour."""
        tile, assay, unscored = entry.shown, self._basis.assay, self._codes[_UNSCORED.name]
        if entry.is_left_out:
            return (self._codes[(_EXCLUDED if entry.is_excluded else _CONTROL).name],) * 3
        no_tumour = entry.score is None and tile.lacks_score_for(Code.NO_TUMOUR)
        code = self._codes.get(_NO_TUMOUR.name if no_tumour else entry.score or "", unscored)
        if not (entry.machine.tumour_map and tile.is_counted and assay):
            return code, code, code
        return (0 if entry.score or no_tumour else code), 1, len(assay.map_keys)
