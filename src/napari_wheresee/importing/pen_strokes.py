"""One outline that was drawn in several strokes, whose ends meet."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

Points = NDArray[np.float64]

# Ends meet if they are nearer than this share of the shorter stroke's length.
_NEAR = 0.05


def closed_chains(strokes: Sequence[Points]) -> Iterator[tuple[list[int], Points]]:
    """Yield each ring of several strokes: their indices and its points. Each needs two points."""
    if len(strokes) < 2:
        return
    ends = np.concatenate([stroke[[0, -1]] for stroke in strokes])
    reach = _NEAR * np.repeat([np.hypot(*np.diff(s, axis=0).T).sum() for s in strokes], 2)
    own = np.arange(len(ends))
    # A stroke that closes by itself joins no other.
    free = own[np.hypot(*(ends - ends[own ^ 1]).T) > reach]
    if len(free) < 4:
        return
    apart, nearest = KDTree(ends[free]).query(ends[free], 2)
    # Where two ends coincide, either can come first.
    other = free[np.where(free[nearest[:, 0]] == free, nearest[:, 1], nearest[:, 0])]
    meets = apart[:, 1] <= np.minimum(reach[free], reach[other])
    partner = dict(zip(free[meets].tolist(), other[meets].tolist(), strict=True))
    partner = {end: met for end, met in partner.items() if partner.get(met) == end}
    for first in range(0, len(ends), 2):
        entered, end = [], first
        while end in partner and (following := partner.pop(end ^ 1, None)) is not None:
            entered.append(end)
            del partner[end]
            if (end := following) == first:
                parts = [strokes[each // 2][:: -1 if each % 2 else 1] for each in entered]
                yield [each // 2 for each in entered], np.concatenate(parts)
