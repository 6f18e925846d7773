"""Synthetic captions: what a report would say of the glimpses, from their known traits."""

import numpy as np
from numpy.typing import NDArray

from napari_wheresee.captions.glimpses.claims import (
    COMPLETENESS,
    CYTOPLASM,
    DARKNESS,
    EXTENT,
    EXTENT_SHARES,
)
from napari_wheresee.training.synthetic.staining import UNKNOWN


def claims_of(traits: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """From tiles × glimpses × traits: each attribute's claim, and the glimpses that bear it out.

    The darkest membranes speak for a tile. A claim is UNKNOWN where the traits do not settle it,
    and without membranes there is no completeness or extent.
    """
    darkness, complete, cytoplasm = (traits[..., column] for column in range(3))
    telling = darkness == darkness.max(axis=1, keepdims=True)
    claims, bearing = [], []
    for values, names in ((darkness, DARKNESS), (complete, COMPLETENESS), (cytoplasm, CYTOPLASM)):
        highest = np.where(telling, values, UNKNOWN).max(axis=1)
        claims.append(np.where(highest == UNKNOWN, UNKNOWN, np.take(names, highest)))
        bearing.append(telling & (values == highest[:, None]))
    extent = np.take(EXTENT, np.digitize(telling.mean(axis=1), EXTENT_SHARES))
    claims.insert(2, np.where(darkness.max(axis=1) > 0, extent, UNKNOWN))
    bearing.insert(2, telling)
    return np.stack(claims, axis=1), np.stack(bearing, axis=1)
