"""The figures of a count of cells, for a tile or for many."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field, NonNegativeInt

from napari_wheresee.assays import Assay
from napari_wheresee.assays.assay import Reach, at_least, h_score

_Z = 1.96


@dataclass(frozen=True, slots=True)
class Count:
    """The figures of a count. Shares are of tumour cells, and None where there are none."""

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
    # Whether a small image's likeliest cells, or all of them, count since too few were sure.
    unsure: bool = False
    # For a nuclear marker: the cells, of any kind, that are brown outside their nucleus.
    elsewhere: NonNegativeInt = 0
    # The tumour cells of each class, if each cell counts by its chance of being one.
    by_chance: tuple[Annotated[float, Field(ge=0)], ...] = ()
    # In µm, of the larger nuclei. It is 0 where it was not measured.
    nuclear_width: Annotated[float, Field(ge=0)] = 0

    @property
    def tumour(self) -> int:
        return sum(self.by_class.values())

    @property
    def represented(self) -> NDArray[np.float64]:
        """The tumour cells of each class that the count stands for."""
        return np.array([*self.by_class.values()], float)

    @property
    def shares(self) -> dict[str, float] | None:
        if not self.tumour:
            return None
        cells = self.represented
        return dict(zip(self.by_class, (cells / (cells.sum() or 1)).tolist(), strict=True))

    @property
    def at_least(self) -> NDArray[np.float64]:
        """For each class, the share that reaches it."""
        reaching = at_least(self.represented)
        return np.asarray(reaching / (reaching[0] or 1))

    @property
    def reach(self) -> Reach:
        return Reach(self.at_least.tolist(), self.clustered, max(1, self.represented.sum()))

    @property
    def positive(self) -> float | None:
        return float(self.at_least[1]) if self.tumour else None

    @property
    def h_score(self) -> int | None:
        return h_score(self.at_least) if self.tumour else None

    @property
    def intervals(self) -> dict[str, tuple[float, float]] | None:
        """Wilson's 95% interval of each share, on the effective number of cells."""
        if (shares := self.shares) is None:
            return None
        return {name: self._interval(shares[name], at, at) for at, name in enumerate(shares)}

    @property
    def percent(self) -> float | None:
        return None if self.positive is None else 100 * self.positive

    @property
    def positive_interval(self) -> tuple[float, float] | None:
        positive = self.positive
        return None if positive is None else self._interval(positive, 0, -1)

    def _interval(self, share: float, grade: int, _place: int) -> tuple[float, float]:
        return wilson_interval(share, max(1, self.effective[grade]))

    @property
    def mean_intensity(self) -> float | None:
        """The mean class of the stained tumour cells, from 1 to 3."""
        return float(self.at_least[1:].sum() / self.positive) if self.positive else None

    def allred(self, assay: Assay | None) -> int | None:
        parts = assay.allred(self.at_least) if assay and self.tumour else None
        return sum(parts) if parts else None

    def as_json(self, assay: Assay | None = None) -> dict[str, Any]:
        names = ["total", "tumour", "shares", "positive", "h_score", "intervals", "counted"]
        names += assay.more_json if assay else ()
        return {n: self.allred(assay) if n == "allred" else getattr(self, n) for n in names}


@dataclass(frozen=True)
class SampledCount(Count):
    """A sample's count. Its numbers are of counted cells, and its shares estimate the slide's."""

    estimated: tuple[float, ...] = ()
    # What the unread tiles could make of each class's share, and last of the positive share.
    bounds: tuple[tuple[float, ...], ...] = ()

    @classmethod
    def of(cls, count: Count, estimated: ArrayLike, bounds: Sequence[Sequence[float]] = ()) -> Self:
        own = (getattr(count, each.name) for each in fields(Count))
        return cls(*own, tuple(np.ravel(estimated).tolist()), tuple(map(tuple, bounds)))  # type: ignore[call-arg]

    @property
    def represented(self) -> NDArray[np.float64]:
        return np.array(self.estimated)

    def _interval(self, share: float, grade: int, place: int) -> tuple[float, float]:
        """Widen a whole slide's interval to the bounds, so that the two agree in the end."""
        ends = (
            *super()._interval(share, grade, place),
            *(self.bounds[place] if self.bounds else ()),
        )
        return min(ends), max(ends)


def pool_counts(counts: Sequence[Count], counted: float) -> Count:
    """Add up the counts of at least one tile or slide."""
    whole = _add_up(counts, counted)
    if not any(isinstance(each, SampledCount) for each in counts):
        return whole
    # A pooled share lies between the lowest and the highest of its parts'.
    ends = np.array(
        [[*(c.intervals or {}).values(), c.positive_interval] for c in counts if c.tumour]
    )
    bounds = np.stack([ends.min(axis=(0, 2)), ends.max(axis=(0, 2))], axis=1)
    return SampledCount.of(whole, sum(each.represented for each in counts), bounds.tolist())


def _add_up(counts: Sequence[Count], counted: float) -> Count:
    by_tile = np.array([[*each.by_class.values()] for each in counts])
    widths = [each.nuclear_width for each in counts if each.nuclear_width]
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
        tuple(np.sum([each.by_chance or [*each.by_class.values()] for each in counts], 0).tolist()),
        round(float(np.median(widths)), 1) if widths else 0,
    )


def effective_cells(by_place: NDArray[np.int64]) -> NDArray[np.float64]:
    """Return how many independent cells would vary as much as these places × classes do.
    Neighbouring cells are alike, so shares vary between places by more than chance."""
    by_place = by_place[by_place.any(axis=1)]
    places, cells = len(by_place), by_place.sum()
    effective = np.full(by_place.shape[1], float(cells))
    if places > 1:
        shares = by_place.sum(axis=0) / cells
        residuals = by_place - np.outer(by_place.sum(axis=1), shares)
        variance = np.square(residuals).sum(axis=0) * places / (places - 1) / cells**2
        np.divide(shares * (1 - shares), variance, effective, where=variance > 0)
    return np.minimum(effective, cells).round(1)


def wilson_interval(share: float, cells: float) -> tuple[float, float]:
    pull = _Z**2 / cells
    middle = (share + pull / 2) / (1 + pull)
    half = (pull * (share * (1 - share) + pull / 4)) ** 0.5 / (1 + pull)
    return min(share, max(0.0, middle - half)), max(share, min(1.0, middle + half))
