"""Cells as one NumPy record array: 74 bytes for each."""

import numpy as np
from numpy.typing import NDArray

Cells = NDArray[np.void]

# Densities are of DAB, in log10 units.
MEASURES = (
    # The density of the membrane's line, where it is stained.
    "darkness",
    # That line's width in µm.
    "width",
    # The share of the way around the cell that it runs.
    "completeness",
    "cytoplasm",
    "nucleus",
)
RAYS = 20
# How many traits come from the finder's finer features, from its coarser ones, and from the stain.
TRAIT_GROUPS = (14, 14, 4)
TRAITS = sum(TRAIT_GROUPS)
# µm in one step of an arc's distance.
ARC_STEP = 0.25
CELL = np.dtype(
    [
        # The nucleus's centre, in level-0 pixels.
        ("x", np.float32),
        ("y", np.float32),
        ("tumour", np.bool_),
        # The place of its class among the assay's.
        ("grade", np.uint8),
        *((name, np.float16) for name in MEASURES),
        # The chance that it is tumour, which is 1 only where a person has said so.
        ("chance", np.float16),
        # For each ray, clockwise from the right: how far away it is stained, or 0 if it is not.
        ("arcs", np.uint8, RAYS),
        # What it and its neighbours look like, for a classifier to learn from.
        ("traits", np.int8, TRAITS),
    ]
)


def no_cells(count: int = 0) -> Cells:
    return np.zeros(count, CELL)


def places_of(cells: Cells) -> NDArray[np.float64]:
    return np.column_stack([cells["x"], cells["y"]]).astype(float)
