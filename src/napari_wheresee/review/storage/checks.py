"""Whether stored results are such as the machine could have given."""

import re
from collections.abc import Iterable

from napari_wheresee.review.decisions import Spot
from napari_wheresee.scoring.pieces import CELLS
from napari_wheresee.scoring.results import TileResult
from napari_wheresee.scoring.score_map import Basis, ScoreMap

_CELLS = re.compile(r"([0-9a-f]{64})?")


def check_results(
    score_map: ScoreMap | None, spots: tuple[Spot, ...], guided: Iterable[Spot | None]
) -> None:
    """Raises ValueError."""
    for spot in (*spots, *filter(None, guided)):
        _check_tile(spot.tile, spot.basis)
    if len({spot.tile.box for spot in spots}) < len(spots):
        raise ValueError("a tile is listed twice")
    if score_map:
        if {len(score_map.portions), len(score_map.outlooks)} - {0, len(score_map.grid)}:
            raise ValueError("its map is damaged")
        boxes = {(box.x, box.y): box for box in score_map.grid if score_map.outlooks}
        for tile in score_map.tiles:
            if boxes.get((tile.x, tile.y), tile.box) != tile.box:
                raise ValueError(f"the tile at {tile.x}, {tile.y} does not fit its map")
            _check_tile(tile, score_map.basis)


def _check_tile(tile: TileResult, basis: Basis) -> None:
    chances = tuple(tile.probabilities or ())
    has_chances = chances == basis.model.classes or (basis.is_nuclear and not chances)
    scored = tile.score in basis.scores and has_chances
    sound = min(tile.width, tile.height) > 0 and 0 <= tile.tissue <= 1
    sound &= (tile.tissue > 0 and not tile.reason) if scored else not tile.score
    sound &= _count_fits(tile, basis)
    sound &= all(map(_CELLS.fullmatch, (tile.tissue_cells, tile.marked_cells)))
    if not (sound and (scored or tile.reason)):
        raise ValueError(f"the tile at {tile.x}, {tile.y} is damaged")


def _count_fits(tile: TileResult, basis: Basis) -> bool:
    if tile.agent_score not in (None, *basis.model.classes):
        return False
    if tile.count_score not in (None, *basis.scores):
        return False
    classes = basis.cell_classes
    return (count := tile.cells) is None or (
        tuple(count.by_class) == classes
        and len(count.effective) == len(count.clustered) == len(classes)
        and count.tumour <= count.total
        and bool(re.fullmatch(f"([0-{len(classes)}]{{{CELLS**2}}})?", tile.tumour_map))
    )
