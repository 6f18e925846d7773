"""Which tile each decision applies to, after the grid, the model or the regions have changed."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from enum import Enum
from typing import NamedTuple

from napari_wheresee.geometry.boxes import TileId
from napari_wheresee.review.decisions import Decision, Kind
from napari_wheresee.review.entry import Entry
from napari_wheresee.review.tiles import Tiles

# The share of another tile that a decision's outline must cover. The lower one is enough where
# the person saw a whole tile, which is gone, and the machine reads the other as it read that one.
_NEARLY_ALL, _MOST = 0.9, 0.5


class Fate(Enum):
    """What has become of a decision. The value says so to the person who made it."""

    APPLIES = "It applies."
    CARRIED_OVER = "It now applies to any tile that lies mostly within its outline."
    CUT_OUT = "Its outline is left out of the tiles that now lie there."
    REPLACED = "A later decision applies there instead."
    OUTSIDE = "It lies outside the regions that are scored."
    SINGLE_TILE = "Its tile was scored by itself, and is not in the slide's score."
    OTHER_ASSAY = "It was made for another assay."
    NO_TILE = "No tile now has its outline."
    OTHER_MODEL = "Its glimpses were read by another model."

    @property
    def counts(self) -> bool:
        return self in (Fate.APPLIES, Fate.CARRIED_OVER, Fate.CUT_OUT)

    @property
    def is_lapsed(self) -> bool:
        """Whether the person might wrongly believe that it counts."""
        return self in (Fate.SINGLE_TILE, Fate.OTHER_ASSAY, Fate.NO_TILE, Fate.OTHER_MODEL)


class Matched(NamedTuple):
    by_tile: dict[TileId, dict[Kind, Decision]]
    # In the order of the decisions.
    fates: list[Fate]


def match_decisions(
    decisions: Sequence[Decision], cut_out: Collection[Decision], tiles: Tiles
) -> Matched:
    """Match decisions to tiles. A tile's own outranks a carried one, and a later an earlier."""
    areas = set(map(id, cut_out))
    reached = [[*_find_tiles_for(each, id(each) in areas, tiles)] for each in decisions]
    by_tile: defaultdict[TileId, dict[Kind, Decision]] = defaultdict(dict)
    for own in (False, True):
        for decision, ids in zip(decisions, reached, strict=True):
            for tile in ids:
                if (tile == decision.place.id) == own:
                    by_tile[tile][decision.kind] = decision
    fates = []
    for decision, ids in zip(decisions, reached, strict=True):
        won = [tile for tile in ids if by_tile[tile][decision.kind] is decision]
        fates.append(Fate.CUT_OUT if id(decision) in areas else _fate(decision, ids, won, tiles))
    return Matched(dict(by_tile), fates)


def _find_tiles_for(decision: Decision, is_cut_out: bool, tiles: Tiles) -> Iterator[TileId]:
    place, own = decision.place, tiles.by_id.get(decision.place.id)
    if own and not (is_cut_out and own.on_grid) and _is_its_tile(decision, own):
        yield own.id
        # Single tiles overlap, and each has its own decisions.
        if own.id in tiles.counting and not (own.on_grid and own.machine.piece.outline):
            return
    if decision.kind is Kind.GLIMPSES or not decision.carries_over:
        return
    if not (tiles.basis and decision.is_for(tiles.basis)):
        return
    if decision.kind is Kind.EXCLUSION and tiles.score_map:
        return
    for entry, share in tiles.under(place):
        alike = not (own or place.cut) and entry.machine.score == decision.machine_score
        if share > (_MOST if alike or decision.kind is Kind.EXCLUSION else _NEARLY_ALL):
            yield entry.id


def _is_its_tile(decision: Decision, entry: Entry) -> bool:
    if decision.guided:
        return (decision.guided.basis, decision.place.cut) == (entry.basis, entry.machine.cut)
    # An exclusion of only part of a grid's tile is cut out, and never reaches this function.
    covers = decision.kind is Kind.EXCLUSION and entry.on_grid
    return decision.is_for(entry.basis) and (
        covers or decision.place.cut in ("", entry.machine.cut)
    )


def _fate(decision: Decision, reached: list[TileId], won: list[TileId], tiles: Tiles) -> Fate:
    if counting := [tile for tile in won if tile in tiles.counting]:
        return Fate.APPLIES if decision.place.id in counting else Fate.CARRIED_OVER
    if tiles.basis and not decision.is_for(tiles.basis):
        return Fate.OTHER_ASSAY
    if not (decision.place.shape & tiles.area).area:
        return Fate.OUTSIDE
    if reached:
        return Fate.SINGLE_TILE if won else Fate.REPLACED
    if decision.guided and decision.guided.basis != tiles.basis:
        return Fate.OTHER_MODEL
    return Fate.NO_TILE
