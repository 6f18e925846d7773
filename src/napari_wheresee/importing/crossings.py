"""Refusing outlines so tangled that working out their area would take minutes."""

from collections.abc import Sequence

import numpy as np
import shapely

from napari_wheresee.geometry.regions import edges_of

MAX_CROSSINGS = 20_000
# Each hole, and each loop, is compared with every vertex of the outline around it.
MAX_HOLES_BY_VERTICES = 300_000_000
# Pairs of edges that lie near enough to have to be compared.
_MOST_PAIRS = 4_000_000
# This is low so that even one step of the search takes little memory.
_EDGES_AT_ONCE = 32


def check_crossings(polygons: Sequence[shapely.Polygon]) -> None:
    """Raise ValueError if the outlines cross themselves and one another too often."""
    if not polygons:
        return
    edges = edges_of(polygons)
    lines = shapely.linestrings(edges) if len(edges) else np.array([], object)
    tree, found, pairs = shapely.STRtree(lines), [np.zeros((2, 0), int)], 0
    for start in range(0, len(lines), _EDGES_AT_ONCE):
        near = tree.query(lines[start : start + _EDGES_AT_ONCE]) + np.array([[start], [0]])
        found.append(near[:, near[0] < near[1]])
        if (pairs := pairs + found[-1].shape[1]) > _MOST_PAIRS:
            raise ValueError("its outlines lie too densely over one another; simplify them")
    crossings = 0
    for some in np.array_split(np.hstack(found), 1 + pairs // 200_000, axis=1):
        first, second = edges[some]
        crossings += int(np.count_nonzero(_separates(first, second) & _separates(second, first)))
    if crossings > MAX_CROSSINGS:
        raise ValueError(f"its outlines cross more often than the limit of {MAX_CROSSINGS:,} times")
    lengths = shapely.get_num_coordinates(shapely.get_exterior_ring(polygons)).astype(float)
    holes = shapely.get_num_interior_rings(polygons)
    if lengths @ holes + lengths.max() * crossings > MAX_HOLES_BY_VERTICES:
        raise ValueError("it has a very long outline with too many holes or loops; simplify it")


def _separates(line: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Return whether the two ends of each `other` lie on opposite sides of its `line`."""
    along, towards = line[:, 1:] - line[:, :1], other - line[:, :1]
    sides = along[..., 0] * towards[..., 1] - along[..., 1] * towards[..., 0]
    return np.asarray(sides[:, 0] * sides[:, 1] < 0)
