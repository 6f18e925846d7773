"""Whether stored results are such as the machine could have given."""

import re
from collections.abc import Iterable

from napari_wheresee.review.decisions import Spot
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.scoring.results.measured import MeasuredTile
from napari_wheresee.scoring.results.tile_maps import CELLS
from napari_wheresee.scoring.slide.score_map import ScoreMap

_CELLS = re.compile(r"([0-9a-f]{64})?")


def check_results(
    score_map: ScoreMap | None, spots: tuple[Spot, ...], guided: Iterable[Spot | None]
) -> None:
    """Raise ValueError if a tile or the map is damaged."""
    for spot in (*spots, *filter(None, guided)):
        _check_tile(spot.tile, spot.basis)
    if len({spot.tile.id for spot in spots}) < len(spots):
        raise ValueError("a tile is listed twice")
    if score_map:
        if {len(score_map.pieces), len(score_map.overviews)} - {0, len(score_map.grid)}:
            raise ValueError("its map is damaged")
        boxes = {(box.x, box.y): box for box in score_map.grid if score_map.overviews}
        for tile in score_map.tiles:
            if boxes.get((tile.x, tile.y), tile.box) != tile.box:
                raise ValueError(f"the tile at {tile.x}, {tile.y} does not fit its map")
            _check_tile(tile, score_map.basis)


def _check_tile(tile: MeasuredTile, basis: Basis) -> None:
    sound = min(tile.width, tile.height) > 0 and 0 <= tile.tissue <= 1
    sound &= bool(tile.refusal or (tile.tissue and (tile.agent or tile.cells)))
    sound &= tile.agent is None or len(tile.agent.chances) == len(basis.model.classes)
    sound &= tile.recorded_score in (None, *basis.scores)
    sound &= _count_fits(tile, basis)
    sound &= all(map(_CELLS.fullmatch, (tile.tissue_cells, tile.marked_cells)))
    if not sound:
        raise ValueError(f"the tile at {tile.x}, {tile.y} is damaged")


def _count_fits(tile: MeasuredTile, basis: Basis) -> bool:
    classes = basis.cell_classes
    return (count := tile.cells) is None or (
        tuple(count.by_class) == classes
        and len(count.effective) == len(count.clustered) == len(classes)
        and count.tumour <= count.total
        and bool(re.fullmatch(f"([0-{len(classes)}]{{{CELLS**2}}})?", tile.tumour_map))
    )
