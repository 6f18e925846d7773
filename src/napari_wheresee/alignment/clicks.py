"""What pairs of points that a person has clicked say about an alignment."""

from collections.abc import Sequence

import numpy as np

from napari_wheresee.alignment.alignment import Pair
from napari_wheresee.alignment.growing import SIDE, Grown
from napari_wheresee.alignment.low_power import Points, View
from napari_wheresee.alignment.motions import SAME_PLACE
from napari_wheresee.alignment.seeds import lattice
from napari_wheresee.alignment.warp import Matrices, Warp
from napari_wheresee.common.errors import WhereSeeError

# How much larger one section may be than the other, by the clicks, if both sizes are known.
_MOST_STRETCH = 1.3
# In the view's pixels: the side of the tissue that a click vouches for.
_VOUCHED = 8.0 * SIDE


def pairs_in(first: View, second: View, clicked: Sequence[Pair]) -> tuple[Points, Points]:
    own, other = np.reshape(clicked, (-1, 2, 2)).swapaxes(0, 1)
    return first.from_slide(own), second.from_slide(other)


def turns_of(first: Points, second: Points) -> list[Matrices]:
    """Return each turn, plain or mirrored, that takes the first points to the second."""
    own, other = ((each - each.mean(axis=0)) @ (1, 1j) for each in (first, second))
    turns = []
    for mirror, points in ((1, own), (-1, own.conj())):
        factor = np.vdot(points, other) / (np.vdot(points, points) + 1e-9)
        is_close = np.abs(factor * points - other).max() < SAME_PLACE
        if is_close and 1 / _MOST_STRETCH < abs(factor) < _MOST_STRETCH:
            cos, sin = factor.real, factor.imag
            turns.append(np.array([[cos, -sin], [sin, cos]]) * (1, mirror))
    return turns


def with_clicks(found: Sequence[Grown], view: View, first: Points, second: Points) -> list[Grown]:
    """Return the motions that the clicks bear out or leave alone, and one for those that are left.

    Raises WhereSeeError if those are too few, or fit no one motion.
    """
    pieces, is_left, kept = view.piece_at(first), np.ones(len(first), bool), []
    for grown in found:
        is_near = np.linalg.norm(grown.warp.forward(first) - second, axis=1) < 2 * SAME_PLACE
        agrees = is_left & is_near & np.isin(pieces, view.piece_at(grown.warp.first))
        is_left &= ~agrees
        kept.append((_add_clicks(grown, first[agrees], second[agrees]), agrees.any()))
    if not is_left.any():
        return [each for each, _ in sorted(kept, key=lambda each: not each[1])]
    own, other = first[is_left], second[is_left]
    turns = turns_of(own, other) if len(own) > 1 else []
    if len(own) > 2 and not turns:
        raise WhereSeeError(
            "These pairs of points do not fit one another. Click each pair on the same spot of one "
            "piece of tissue, and check both slides' pixel sizes."
        )
    if len(turns) != 1:
        raise WhereSeeError("Click one more pair on this piece, well to the side of the others.")
    # No motion was found for these pieces, so the clicks decide for the whole of each.
    points = np.vstack([own, lattice(np.isin(view.pieces, pieces[is_left]), SIDE)])
    warp = Warp(own, other, turns[0]).with_pairs(own, other)
    ones = np.ones(len(points))
    by_hand = Grown(warp.with_pairs(points, warp.forward(points)), 2 * SIDE * ones, ones, 0)
    others = (
        each
        for each, is_borne_out in kept
        if is_borne_out or not np.isin(view.piece_at(each.warp.first), pieces[is_left]).any()
    )
    return [by_hand, *others]


def _add_clicks(grown: Grown, first: Points, second: Points) -> Grown:
    warp, ones = grown.warp, np.ones(len(first))
    return Grown(
        warp.with_pairs(np.vstack([warp.first, first]), np.vstack([warp.second, second])),
        np.append(grown.sides, _VOUCHED * ones),
        np.append(grown.support, ones),
        grown.evidence,
    )
