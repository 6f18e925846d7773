"""The figures of a count of cells, for a tile or for many."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, NonNegativeInt

from napari_wheresee.assays import Assay

_Z = 1.96


@dataclass(frozen=True, slots=True)
class Count:
    """Shares are of tumour cells, and None where there are none."""

    total: NonNegativeInt
    # Tumour cells, from the weakest class to the strongest.
    by_class: dict[str, NonNegativeInt]
    # For each class: how many independent cells would give as exact a share.
    effective: tuple[Annotated[float, Field(ge=0)], ...]
    # For each class: whether a cluster of tumour cells reaches it.
    clustered: tuple[bool, ...]
    # Cells that were not taken for tumour, though strongly stained or, in nuclei, at all.
    strays: NonNegativeInt = 0
    # The share of the tissue that was counted.
    counted: float = 1.0
    # Whether the tumour cells are only the likeliest ones, since the finder was sure of none.
    unsure: bool = False
    # For a nuclear marker: the cells, of any kind, that are brown outside their nucleus.
    elsewhere: NonNegativeInt = 0

    @property
    def tumour(self) -> int:
        return sum(self.by_class.values())

    @property
    def shares(self) -> dict[str, float] | None:
        tumour = self.tumour
        return {name: cells / tumour for name, cells in self.by_class.items()} if tumour else None

    @property
    def at_least(self) -> NDArray[np.float64]:
        """For each class, the share that reaches it."""
        return np.cumsum([*self.by_class.values()][::-1])[::-1] / max(1, self.tumour)

    @property
    def positive(self) -> float | None:
        return float(self.at_least[1]) if self.tumour else None

    @property
    def h_score(self) -> int | None:
        return round(100 * self.at_least[1:].sum()) if self.tumour else None

    @property
    def intervals(self) -> dict[str, tuple[float, float]] | None:
        """Wilson's 95% interval of each share, on the effective number of cells."""
        if (shares := self.shares) is None:
            return None
        pairs = zip(shares.items(), self.effective, strict=True)
        return {name: _wilson(share, max(1, cells)) for (name, share), cells in pairs}

    @property
    def percent(self) -> float | None:
        return None if self.positive is None else 100 * self.positive

    @property
    def positive_interval(self) -> tuple[float, float] | None:
        positive = self.positive
        return None if positive is None else _wilson(positive, max(1, self.effective[0]))

    @property
    def mean_intensity(self) -> float | None:
        """Of the stained tumour cells, from 1 to 3."""
        return float(self.at_least[1:].sum() / self.positive) if self.positive else None

    def allred(self, assay: Assay | None) -> int | None:
        parts = assay.allred(self.at_least) if assay and self.tumour else None
        return sum(parts) if parts else None

    def as_json(self, assay: Assay | None = None) -> dict[str, Any]:
        names = ["total", "tumour", "shares", "positive", "h_score", "intervals", "counted"]
        figures = {name: getattr(self, name) for name in names}
        if assay and assay.is_nuclear:
            figures["positive_interval"] = self.positive_interval
            figures |= {"mean_intensity": self.mean_intensity, "allred": self.allred(assay)}
        return figures

    def overruled(self, grade: int, own: int | None) -> Self:
        """As a person's score for a tile counts. `own` is the count's, and None without tumour.

        A lower score caps the classes. A higher one goes to every tumour cell, or to every cell
        if the finder saw no tumour.
        """
        cells = np.array([*self.by_class.values()])
        if own is None or grade > own:
            cells[:] = 0
            cells[grade] = self.tumour or (max(1, self.total) if grade else 0)
        else:
            cells[grade], cells[grade + 1 :] = cells[grade:].sum(), 0
        return replace(
            self,
            total=max(self.total, int(cells.sum())),
            by_class=dict(zip(self.by_class, cells.tolist(), strict=True)),
            clustered=tuple(each <= grade for each in range(len(cells))),
            strays=0,
            unsure=False,
        )


def pooled(counts: Sequence[Count], counted: float) -> Count:
    """Of at least one tile."""
    by_tile = np.array([[*each.by_class.values()] for each in counts])
    within = np.sum([each.effective for each in counts], axis=0)
    return Count(
        sum(each.total for each in counts),
        dict(zip(counts[0].by_class, by_tile.sum(axis=0).tolist(), strict=True)),
        tuple(np.minimum(effective_cells(by_tile), within).tolist()),
        tuple(np.any([each.clustered for each in counts], axis=0).tolist()),
        sum(each.strays for each in counts),
        counted,
        any(each.unsure for each in counts),
        sum(each.elsewhere for each in counts),
    )


def effective_cells(by_place: NDArray[np.int64]) -> NDArray[np.float64]:
    """From places × classes. Neighbouring cells are alike, so the shares vary between places by
    more than chance; this is the number of independent cells that would vary as much."""
    by_place = by_place[by_place.any(axis=1)]
    places, cells = len(by_place), by_place.sum()
    effective = np.full(by_place.shape[1], float(cells))
    if places > 1:
        shares = by_place.sum(axis=0) / cells
        residuals = by_place - np.outer(by_place.sum(axis=1), shares)
        variance = np.square(residuals).sum(axis=0) * places / (places - 1) / cells**2
        np.divide(shares * (1 - shares), variance, effective, where=variance > 0)
    return np.minimum(effective, cells).round(1)


def _wilson(share: float, cells: float) -> tuple[float, float]:
    pull = _Z**2 / cells
    middle = (share + pull / 2) / (1 + pull)
    half = (pull * (share * (1 - share) + pull / 4)) ** 0.5 / (1 + pull)
    return min(share, max(0.0, middle - half)), max(share, min(1.0, middle + half))
