"""Finding every motion that takes some tissue of one section to the other."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from napari_wheresee.alignment.growing import REDUCTIONS, Grown, Squares
from napari_wheresee.alignment.low_power import Mask, Points, View, morph, values_at
from napari_wheresee.alignment.seeds import Search, Seed, spread_over
from napari_wheresee.alignment.warp import Matrices

# Each round's radius of a patch in the view's pixels, and its number of patches.
_ROUNDS, _FOR_CRUMBS = ((200, 6), (110, 12), (55, 20)), (30, 10)
# Between unrelated tissues the best of all guesses reaches about 45. One that was not searched
# for needs less, and so does a piece that is too small for more but matches closely everywhere.
_ENOUGH_IF_SOUGHT, _ENOUGH_IF_GIVEN, _ENOUGH_IF_CLOSE, _CLOSE_MATCH = 75, 35, 25, 1.3
# With so much from the coarse squares alone, no other guess needs trying.
_CLEAR, _FINE_LEVELS = 200, 2
# In the view's pixels: two maps that put a point so near together are one motion.
SAME_PLACE = 30
_SMALLEST_REST, _MOST_MOTIONS = 7, 30


class Motions:
    def __init__(self, first: View, second: View) -> None:
        self._views = first, second
        self._levels = [Squares(first, second, each) for each in REDUCTIONS]
        self.found: list[Grown] = []
        # The tissue of each section that no motion explains yet.
        self._rest = [first.tissue, second.tissue]
        # Guesses that the coarse squares have left open.
        self._begun: list[tuple[Grown, Seed]] = []

    def follow(self, first: Points, second: Points, turns: Sequence[Matrices]) -> None:
        """Start from pairs that a person has clicked, at the `turns` that they suggest or any."""
        search = Search(*self._views, _ROUNDS[-1][0])
        for own, other in zip(first[:, None], second[:, None], strict=True):
            given = [Seed(1, own[0], other[0], turn) for turn in turns]
            self._begin([*given, *search.between(own, other)], search)
        self._finish(_ENOUGH_IF_GIVEN)

    def search(self) -> None:
        for radius, patches in _ROUNDS:
            if self._rest[0].any():
                search = Search(*self._views, radius)
                # Search all of the second: several levels on one slide can match one on the other.
                self._begin(search.seeds(self._rest[0], self._views[1].tissue, patches), search)
        self._finish(_ENOUGH_IF_SOUGHT)
        if self.found and self._rest[0].any():
            search = Search(*self._views, _FOR_CRUMBS[0])
            self._begin(map(self._seed_at, spread_over(self._rest[0], *_FOR_CRUMBS)), search)
            self._finish(_ENOUGH_IF_GIVEN)
            self._begin(search.seeds(self._rest[0], self._rest[1], _FOR_CRUMBS[1]), search)
            self._finish(_ENOUGH_IF_SOUGHT)

    def _seed_at(self, point: Points) -> Seed:
        nearest = min(self.found, key=lambda each: each.warp.distance_to(point))
        (place,), (turn,) = nearest.warp.local(point[None])
        return Seed(1, point, place, turn)

    def _begin(self, seeds: Iterable[Seed], search: Search) -> None:
        for seed in filter(self._is_new, seeds):
            grown = self._grow(Grown.guessed(search.sharpened(seed)), self._levels[:-_FINE_LEVELS])
            if grown.evidence > _CLEAR:
                self._take(self._grow(grown, self._levels[-_FINE_LEVELS:]))
            else:
                self._begun.append((grown, seed))

    def _finish(self, enough: float) -> None:
        """Finish the open guesses, best first, as between distant sections a rough one can pass."""
        begun, self._begun = sorted(self._begun, key=lambda each: -each[0].evidence), []
        for grown in (grown for grown, seed in begun if self._is_new(seed)):
            grown = self._grow(grown, self._levels[-_FINE_LEVELS:])
            is_close = grown.evidence > max(_ENOUGH_IF_CLOSE, _CLOSE_MATCH * len(grown.sides))
            if grown.evidence >= enough or (self.found and is_close):
                # Its whole result is a better guess than its seed was.
                again = self._grow(Grown.guessed(grown.warp.stiffened()), self._levels)
                self._take(max(grown, again, key=lambda each: each.evidence))

    def _grow(self, grown: Grown, levels: Sequence[Squares]) -> Grown:
        for squares in levels:
            grown = squares.grow(grown, self._is_unexplained)
        return grown

    def _is_unexplained(self, first: Points, second: Points) -> Mask:
        if not self.found:
            return np.ones(len(first), bool)
        return np.asarray(values_at(self._rest[0], first) | values_at(self._rest[1], second))

    def _is_new(self, seed: Seed) -> bool:
        view, point = self._views[0], seed.first[None]
        if len(self.found) >= _MOST_MOTIONS or not self._is_unexplained(point, seed.second[None]):
            return False
        for grown in self.found:
            (place,), (turn,) = grown.warp.local(point)
            is_same = np.linalg.norm(place - seed.second) < SAME_PLACE
            is_same &= np.linalg.norm(turn - seed.turn) < 0.5
            if is_same and view.piece_at(point) in view.piece_at(grown.warp.first):
                return False
        return True

    def _take(self, grown: Grown) -> None:
        self.found.append(grown)
        for at, points in enumerate((grown.warp.first, grown.warp.second)):
            view, taken = self._views[at], np.zeros(self._rest[at].shape, np.uint8)
            for centre, side in zip(points.astype(int).tolist(), grown.sides, strict=True):
                cv2.circle(taken, centre, round(min(1.2 * side, 45)), 1, -1)
            rest = self._rest[at] & ~(
                taken.view(bool) & np.isin(view.pieces, view.piece_at(points))
            )
            self._rest[at] = morph(rest, cv2.MORPH_OPEN, _SMALLEST_REST)
