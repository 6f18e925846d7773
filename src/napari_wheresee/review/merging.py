"""Many tiles as a few that come to the same score, so that it is quick to work out again."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from napari_wheresee.scoring.decision.evidence import pool
from napari_wheresee.scoring.results.count import pool_counts
from napari_wheresee.scoring.results.decided import TileResult


def merge_tiles(tiles: Iterable[TileResult]) -> list[TileResult]:
    """Merge tiles that `summarise` treats alike. A merged place or interval means nothing."""
    alike = defaultdict(list)
    for tile in tiles:
        counted = tile.cells and tile.cells.counted
        key = tile.score, tile.reason_code, tile.recorded_score, counted, tile.piece.on_island
        alike[key].append(tile)
    return [_sum_tiles(each) for each in alike.values()]


def _sum_tiles(tiles: list[TileResult]) -> TileResult:
    first, counts = tiles[0], [tile.cells for tile in tiles if tile.cells]
    cells = first.cells and pool_counts(counts, first.cells.counted)
    tissue, evidence = sum(tile.tissue for tile in tiles), pool([tile.evidence for tile in tiles])
    return replace(first, tissue=tissue, cells=cells, evidence=evidence)
