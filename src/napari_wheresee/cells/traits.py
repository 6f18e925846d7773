"""A few numbers that say what a cell looks like among its neighbours."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from napari_wheresee.cells.table import Cells, places_of

_OF_STAIN = ("darkness", "completeness", "cytoplasm", "nucleus")
_NEIGHBOURS = 8
# Steps of a stored trait in one unit of a feature.
_STEPS = 64


def traits_of(cells: Cells, features: NDArray[np.float32]) -> NDArray[np.int8]:
    """Return each cell's traits, from its stain and the finder's `features` at its nucleus."""
    stain = np.sqrt(np.column_stack([cells[name] for name in _OF_STAIN]).astype(np.float32).clip(0))
    own, places = np.hstack([features, stain]), places_of(cells)
    _, nearest = KDTree(places).query(places, range(1, min(_NEIGHBOURS, len(cells)) + 1))
    blended = (own + 2 * own[nearest].mean(axis=1)) / 3
    return np.asarray(np.rint(_STEPS * blended).clip(-127, 127), np.int8)
