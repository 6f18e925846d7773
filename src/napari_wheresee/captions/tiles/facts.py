"""What the count finds in a tile and around each glimpse, without any caption network."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from napari_wheresee.assays import Assay
from napari_wheresee.captions.tiles.layout import Grid, Layout
from napari_wheresee.cells.groups import Mask
from napari_wheresee.cells.table import Cells

# µm: the square in which a local share is taken, and how far a glimpse's cells reach.
_NEIGHBOURHOOD, _GLIMPSE_REACH = 60, 30
# µm: the square of a cell's neighbours. It holds about a dozen in a nest.
_NEIGHBOURS = 40
# A cell lies amid stain if more than this share of its neighbours stain.
_AMID_STAIN = 0.1
# A density of DAB.
_BROWN_CYTOPLASM = 0.12
# A density that the count cannot tell from none.
_FAINTEST = 0.015


class Arrangement(NamedTuple):
    """The share of the tumour cells at an edge, and the numbers of crowded and tumour cells."""

    at_edge: float
    crowded: float
    tumour: float

    @classmethod
    def of(cls, layout: Layout, tumour: Mask) -> "Arrangement":
        cells = float(tumour.sum())
        return cls(layout.at_edge.sum() / max(1, cells), float(layout.crowded.sum()), cells)


class Staining(NamedTuple):
    """The staining of the tumour cells that reach `grade`, on which the score rests."""

    grade: int
    share: float
    # Their medians.
    darkness: float
    completeness: float
    # The standard deviation of `share` from place to place, beyond what chance gives.
    unevenness: float
    # The share of all the tumour cells whose cytoplasm is brown.
    cytoplasm: float


class Neighbours(NamedTuple):
    """Measures of the tumour cells' surroundings, which show stain that a cell's rays missed."""

    # A share of the tumour cells.
    amid_stain: float
    # The share of all the cells that are tumour.
    purity: float
    # Local means of density, in the palest, the middling and the darkest parts of the tumour.
    membranes: tuple[float, float, float]
    cytoplasm: tuple[float, float, float]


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
    # The share of the tumour cells that reach each class, from the second up.
    at_least: tuple[float, ...]
    nearby: Nearby
    neighbours: Neighbours
    # The greatest unevenness of `staining`'s cells, or of any stronger class.
    patchiness: float

    @property
    def figures(self) -> list[float]:
        """What the decoder reads. Roots and logarithms bring them to a like scale."""
        (at_edge, *numbers), (*shares, membranes, cytoplasm) = self.arrangement, self.neighbours
        roots = np.sqrt([at_edge, *self.staining, *self.at_least, self.patchiness, *shares])
        return [*roots, *np.log1p(numbers), *np.log(np.add([*membranes, *cytoplasm], _FAINTEST))]


FIGURES = 21


def facts_of(
    cells: Cells, grid: Grid, layout: Layout, looks: NDArray[np.floating], grade: int, assay: Assay
) -> Facts:
    """Return the facts of a tile of this `grade`. `looks` holds each glimpse's grid x and y."""
    tumour, grades = cells["tumour"], cells["grade"]
    at_least = [float((grades[tumour] >= each).mean()) for each in range(len(assay.classes))]
    # A few cells of a higher class can have raised the score to this one.
    if at_least[grade] <= assay.boundaries(tumour.sum())[0].share and any(at_least[grade + 1 :]):
        grade += 1
    telling = tumour & (grades >= grade)
    brown = tumour & (cells["cytoplasm"] > _BROWN_CYTOPLASM)
    darkness, completeness = (
        float(np.median(cells[name][telling])) for name in ("darkness", "completeness")
    )
    around = _Surroundings(grid, tumour, _NEIGHBOURHOOD)
    uneven = [around.unevenness(grades >= each) for each in range(grade, len(at_least))]
    staining = Staining(
        grade, at_least[grade], darkness, completeness, uneven[0], float(brown[tumour].mean())
    )
    # The few stained cells of a 0 are the ones to point at.
    if not grade and at_least[1]:
        telling = tumour & (grades > 0)
    apart = np.hypot(grid.columns - looks[:, :1], grid.rows - looks[:, 1:]) * grid.mpp
    closeness = 1 / (1 + (apart / _GLIMPSE_REACH) ** 6)
    kinds = (tumour, telling, brown, layout.crowded, layout.at_edge)
    nearby = Nearby(*((closeness @ kind).astype(np.float32) for kind in kinds))
    lie = Arrangement.of(layout, tumour)
    return Facts(
        lie, staining, tuple(at_least[1:]), nearby, _neighbours(cells, grid, around), max(uneven)
    )


class _Surroundings:
    """The tumour cells in a square around each tumour cell."""

    def __init__(self, grid: Grid, tumour: Mask, side: float) -> None:
        self._grid, self._tumour, self._side = grid, tumour, side
        self.cells = grid.around(tumour, side)[tumour]

    def mean(self, values: np.ndarray) -> np.ndarray:
        sums = self._grid.around(values * self._tumour, self._side)[self._tumour]
        return np.asarray(sums / self.cells)

    def unevenness(self, flags: Mask) -> float:
        share = flags[self._tumour].mean()
        excess = np.square(self.mean(flags) - share) - share * (1 - share) / self.cells
        return float(np.sqrt(max(0, np.average(excess, weights=self.cells))))


def _neighbours(cells: Cells, grid: Grid, around: _Surroundings) -> Neighbours:
    def levels(values: np.ndarray) -> tuple[float, float, float]:
        return tuple(np.percentile(around.mean(values), (10, 50, 90)).tolist())

    close = _Surroundings(grid, cells["tumour"], _NEIGHBOURS)
    return Neighbours(
        float((close.mean(cells["grade"] > 0) > _AMID_STAIN).mean()),
        float(cells["tumour"].mean()),
        levels(cells["darkness"] * cells["completeness"]),
        levels(cells["cytoplasm"]),
    )
