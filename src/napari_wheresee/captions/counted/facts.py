"""What the count finds in a tile and around each glimpse. No caption network has a say."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from napari_wheresee.assays import Assay
from napari_wheresee.captions.counted.layout import Grid, Layout
from napari_wheresee.cells.groups import Mask
from napari_wheresee.cells.table import Cells

# µm: the square in which a local share is taken, and how far a glimpse's cells reach.
_NEIGHBOURHOOD, _GLIMPSE_REACH = 60, 30
# A density of DAB.
_BROWN_CYTOPLASM = 0.12


class Arrangement(NamedTuple):
    """The first four are shares of the tumour cells, and the others are numbers of cells."""

    beside_lumen: float
    deep: float
    scattered: float
    at_edge: float
    crowded: float
    tumour: float

    @classmethod
    def of(cls, layout: Layout, tumour: Mask) -> "Arrangement":
        *of_tumour, crowded = (float(flags.sum()) for flags in layout)
        cells = float(tumour.sum())
        beside_lumen, deep, scattered, at_edge = (each / max(1, cells) for each in of_tumour)
        return cls(beside_lumen, deep, scattered, at_edge, crowded, cells)


class Staining(NamedTuple):
    """Of the tumour cells that reach `grade`, which are those that the score rests on."""

    grade: int
    share: float
    # Their medians.
    darkness: float
    completeness: float
    # The standard deviation of `share` from place to place, beyond what chance gives.
    unevenness: float
    # The share of all the tumour cells whose cytoplasm is brown.
    cytoplasm: float


class Nearby(NamedTuple):
    """For each glimpse, about how many cells of each kind it shows or lies beside."""

    tumour: NDArray[np.float32]
    telling: NDArray[np.float32]
    cytoplasm: NDArray[np.float32]
    crowded: NDArray[np.float32]
    at_edge: NDArray[np.float32]


class Facts(NamedTuple):
    arrangement: Arrangement
    staining: Staining
    # Of the tumour cells, from the second class up.
    at_least: tuple[float, ...]
    nearby: Nearby


def facts_of(
    cells: Cells, grid: Grid, layout: Layout, looks: NDArray[np.floating], grade: int, assay: Assay
) -> Facts:
    """`looks` holds each glimpse's x and y on the grid, and `grade` is the tile's."""
    tumour, grades = cells["tumour"], cells["grade"]
    at_least = [float((grades[tumour] >= each).mean()) for each in range(len(assay.classes))]
    # A few cells of a higher class can have raised the score to this one.
    if at_least[grade] <= (assay.deciding_share or 0) and any(at_least[grade + 1 :]):
        grade += 1
    telling = tumour & (grades >= grade)
    brown = tumour & (cells["cytoplasm"] > _BROWN_CYTOPLASM)
    darkness, completeness = (
        float(np.median(cells[name][telling])) for name in ("darkness", "completeness")
    )
    unevenness = _unevenness(grid, tumour, telling)
    staining = Staining(
        grade, at_least[grade], darkness, completeness, unevenness, float(brown[tumour].mean())
    )
    apart = np.hypot(grid.columns - looks[:, :1], grid.rows - looks[:, 1:]) * grid.mpp
    closeness = 1 / (1 + (apart / _GLIMPSE_REACH) ** 6)
    kinds = (tumour, telling, brown, layout.crowded, layout.at_edge)
    nearby = Nearby(*((closeness @ kind).astype(np.float32) for kind in kinds))
    return Facts(Arrangement.of(layout, tumour), staining, tuple(at_least[1:]), nearby)


def _unevenness(grid: Grid, tumour: Mask, telling: Mask) -> float:
    cells, stained = (grid.around(each, _NEIGHBOURHOOD)[tumour] for each in (tumour, telling))
    share = telling[tumour].mean()
    excess = np.square(stained / cells - share) - share * (1 - share) / cells
    return float(np.sqrt(max(0, np.average(excess, weights=cells))))
