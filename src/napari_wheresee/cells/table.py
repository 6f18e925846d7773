"""Cells as one NumPy record array: 20 bytes for each."""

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
CELL = np.dtype(
    [
        # The nucleus's centre, in level-0 pixels.
        ("x", np.float32),
        ("y", np.float32),
        ("tumour", np.bool_),
        # The place of its class among the assay's.
        ("grade", np.uint8),
        *((name, np.float16) for name in MEASURES),
    ]
)


def no_cells(count: int = 0) -> Cells:
    return np.zeros(count, CELL)
