"""The order in which tiles are read, and how many tiles each one that is read stands for.

This is priority sampling (Duffield, Lund and Thorup 2007). A tile's turn is a random number over
its chance. Tiles that may hold a strong focus are one group, and the rest another.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from napari_wheresee.assays import Assay
from napari_wheresee.geometry.boxes import TileId
from napari_wheresee.scoring.sampling.overview import TileOverview, draw_for
from napari_wheresee.scoring.tile.task import Task

# The groups take turns for so many tiles each. Then so many brown tiles are read for each other.
_EVEN_TURNS, _BROWN_LEAD = 24, 5

Places = NDArray[np.intp]


class Group(NamedTuple):
    """The brown or the other tiles that were read in their turn, and so are a fair sample."""

    # Their indices among all the tiles that were read.
    places: Places
    chances: NDArray[np.float64]
    # How many of the group's other tiles each stands for.
    stands_for: NDArray[np.float64]
    # The sum of those others' chances.
    others: float
    is_brown: bool


class PrioritySampler:
    def __init__(
        self, tasks: Sequence[Task], overviews: Sequence[TileOverview], assay: Assay
    ) -> None:
        self.assay = assay
        self._places = {task.id: place for place, task in enumerate(tasks)}
        self._islands = np.array([task.piece.on_island for task in tasks])
        self.chances = np.array([each.chance for each in overviews])
        self.tissue = np.array([each.tissue for each in overviews]) + 1e-6
        self.is_brown = np.array([each.may_hold_focus(assay) for each in overviews])
        self._turns = np.array([draw_for(task.id) for task in tasks]) / self.chances

    def order(self, tiles: Sequence[TileId]) -> Places:
        """Return the indices of these tiles, in the order in which they are to be read."""
        own, when = self.places_of(tiles), np.zeros(len(tiles))
        for is_brown in (True, False):
            members = np.flatnonzero(self.is_brown[own] == is_brown)
            ranks = np.arange(len(members), dtype=float)
            hurried = np.minimum(ranks, _EVEN_TURNS + (ranks - _EVEN_TURNS) / _BROWN_LEAD)
            when[members[self._turns[own[members]].argsort()]] = (
                hurried if is_brown else ranks + 0.5
            )
        # Any island may be a control or the patient's tumour, so each is seen at once.
        by_chance = np.argsort(-self.chances[own], kind="stable")
        islands, firsts = np.unique(self._islands[own[by_chance]], return_index=True)
        if np.count_nonzero(islands) > 1:
            when[by_chance[firsts[islands > 0]]] = -1
        return when.argsort(kind="stable")

    def groups(self, read: Sequence[TileId], unread: Sequence[TileId]) -> list[Group]:
        """Return both groups' samples, without tiles read before their turn, as for a region."""
        done, waiting, found = self.places_of(read), self.places_of(unread), []
        for is_brown in (True, False):
            members = self.is_brown[done] == is_brown
            left = waiting[self.is_brown[waiting] == is_brown]
            next_turn = self._turns[left].min(initial=np.inf)
            in_turn = members & (self._turns[done] < next_turn)
            chances = self.chances[done[in_turn]]
            others = self.chances[left].sum() + self.chances[done[members & ~in_turn]].sum()
            stands_for = 1 / np.minimum(chances * next_turn, 1) - 1
            # The others' chances are known, and scaling to them takes most of the luck out.
            stands_for *= others / (stands_for @ chances or 1)
            found.append(
                Group(np.flatnonzero(in_turn), chances, stands_for, float(others), is_brown)
            )
        return found

    def may_hold_focus(self, tiles: Sequence[TileId]) -> bool:
        return bool(self.is_brown[self.places_of(tiles)].any())

    def share_read(self, read: Sequence[TileId], unread: Sequence[TileId]) -> float:
        """Return the share of the tissue that has been read."""
        done, left = (self.tissue[self.places_of(tiles)].sum() for tiles in (read, unread))
        return float(done / (done + left))

    def places_of(self, tiles: Sequence[TileId]) -> Places:
        return np.array([self._places[tile] for tile in tiles], np.intp)


def weights_of(groups: Sequence[Group], count: int) -> NDArray[np.float64]:
    """Return how many tiles each one that was read stands for, itself included."""
    weights = np.zeros(count)
    for group in groups:
        weights[group.places] = 1 + group.stands_for
    return weights
