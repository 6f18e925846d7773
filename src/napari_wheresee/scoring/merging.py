"""Many tiles as a few that come to the same score, so that it is quick to work out again."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from napari_wheresee.scoring.count import pooled
from napari_wheresee.scoring.results import TileResult


def merged(tiles: Iterable[TileResult]) -> list[TileResult]:
    """One for all that `verdict_of` treats alike. Its place and intervals mean nothing."""
    alike = defaultdict(list)
    for tile in tiles:
        count = tile.cells
        of_count = count and (count.counted, count.clustered, not count.tumour)
        alike[tile.score, tile.agent_score, tile.reason and tile.reason.code, of_count].append(tile)
    return [_summed(each) for each in alike.values()]


def _summed(tiles: list[TileResult]) -> TileResult:
    first, counts = tiles[0], [tile.cells for tile in tiles if tile.cells]
    cells = first.cells and pooled(counts, first.cells.counted)
    return replace(first, tissue=sum(tile.tissue for tile in tiles), cells=cells)
