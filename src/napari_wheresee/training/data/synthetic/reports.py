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
from napari_wheresee.training.data.synthetic.staining import UNKNOWN

# For clear, faint and strong.
_CYTOPLASM = (CYTOPLASM[0], *CYTOPLASM)


def claims_of(traits: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """From tiles × glimpses × traits: each attribute's claim, and the glimpses that bear it out.

    The darkest membranes speak for a tile. A claim is UNKNOWN where the traits do not settle it,
    and without membranes there is no completeness or extent.
    """
    darkness, complete, cytoplasm = (traits[..., column] for column in range(3))
    telling = darkness == darkness.max(axis=1, keepdims=True)
    claims, bearing = [], []
    for values, names in ((darkness, DARKNESS), (complete, COMPLETENESS), (cytoplasm, _CYTOPLASM)):
        highest = np.where(telling, values, UNKNOWN).max(axis=1)
        claims.append(np.where(highest == UNKNOWN, UNKNOWN, np.take(names, highest)))
        alike = np.take(names, values) == claims[-1][:, None]
        bearing.append(telling & alike & (values != UNKNOWN))
    # A glimpse that only grazes stained cells may or may not be counted with them.
    grazing, stained = darkness == UNKNOWN, darkness.max(axis=1) > 0
    least, most = np.digitize(
        [telling.mean(axis=1), (telling | grazing).mean(axis=1)], EXTENT_SHARES
    )
    claims.insert(2, np.where(stained & (least == most), np.take(EXTENT, least), UNKNOWN))
    bearing.insert(2, telling)
    settled = stained | ~grazing.any(axis=1)
    return np.where(settled[:, None], np.stack(claims, axis=1), UNKNOWN), np.stack(bearing, axis=1)
