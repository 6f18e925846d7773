"""Which cells lie together, and so which of them make a tumour."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

Mask = NDArray[np.bool_]

# µm between the nuclei of two large cells that touch.
_TOUCHING = 25
# The finder's errors are scattered and unsure, where a tumour has some cells that it is sure of.
_LIKELY, _SURE, _FEWEST_SURE = 0.5, 0.8, 4
# Without sure cells, groups must be larger and make up this share of all the cells.
_FEWEST_UNSURE, _LEAST_UNSURE_SHARE = 8, 0.1
_LEAST_SURE_SHARE = 0.1


def is_sure_of_field(chances: NDArray[np.floating], tumour: Mask) -> bool:
    """Whether enough of a small field's cells are surely tumour to leave the others out."""
    return bool((tumour & (chances > _SURE)).sum() >= _LEAST_SURE_SHARE * len(chances))


class Neighbours:
    def __init__(self, microns: NDArray[np.floating]) -> None:
        pairs = KDTree(microns).query_pairs(_TOUCHING, output_type="ndarray")
        self._first, self._second = pairs[np.argsort(pairs[:, 0])].T.copy()
        self._groups: dict[bytes, NDArray[np.int32]] = {}

    def in_group(self, members: Mask, counted: Mask | None = None) -> NDArray[np.int64]:
        """Return, for each member, how many members it is joined to, itself included, or how many
        of those are `counted`. Other cells get 0."""
        if not members.any():
            return np.zeros(len(members), np.int64)
        if (key := members.tobytes()) not in self._groups:
            self._groups[key] = self._groups_of(members)
        groups = self._groups[key]
        weights = members if counted is None else members & counted
        return np.asarray(np.bincount(groups, weights)[groups], np.int64)

    def tumour(self, chances: NDArray[np.floating], singly: bool = False) -> Mask:
        likely = chances > _LIKELY
        return likely if singly else self.in_group(likely, chances > _SURE) >= _FEWEST_SURE

    def missed_clusters(self, stained: Mask, tumour: Mask, cluster: int) -> Mask:
        """Return the stained clusters that the finder mostly missed. Where it found most, the rest
        are the stroma's cells, whose rays have met the tumour's membranes."""
        together = self.in_group(stained)
        return (together >= cluster) & (2 * self.in_group(stained, tumour) < together)

    def possible_tumour(self, chances: NDArray[np.floating]) -> Mask:
        grouped = self.in_group(chances > _LIKELY) >= _FEWEST_UNSURE
        return grouped & (grouped.sum() >= _LEAST_UNSURE_SHARE * len(grouped))

    def _groups_of(self, members: Mask) -> NDArray[np.int32]:
        joined = members[self._first] & members[self._second]
        starts = np.searchsorted(self._first[joined], np.arange(len(members) + 1))
        links = csr_array((np.ones(starts[-1]), self._second[joined], starts), (len(members),) * 2)
        return connected_components(links, directed=False)[1]
