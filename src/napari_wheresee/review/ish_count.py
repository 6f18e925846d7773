"""A dual-probe ISH count as a person signs it. `cases/her2_status.py` says what follows from it."""

import math
from dataclasses import dataclass
from datetime import datetime
from fractions import Fraction

from napari_wheresee.common.errors import WhereSeeError

FEWEST_CELLS = 20
# Limits on the signals per cell. Beyond these, a total has been typed beside an average.
_FEWEST_SIGNALS, _MOST_HER2, _MOST_CEP17 = 0.5, 50, 10
_ONE_KIND = "Type both kinds of signal as averages for a cell, or both as totals."


@dataclass(frozen=True)
class IshCount:
    # As they were typed: both are averages for a cell, or both are totals.
    her2: float
    cep17: float
    cells: int
    # Whether a second observer, who had not seen this count, found the same group.
    is_recounted: bool = False

    def __post_init__(self) -> None:
        if not all(
            math.isfinite(each) and each > 0 for each in (self.her2, self.cep17, self.cells)
        ):
            raise ValueError("The signals and the cells must be numbers above 0.")
        if self.cells < FEWEST_CELLS:
            raise ValueError(f"The guideline asks for a count of at least {FEWEST_CELLS} cells.")
        if self._are_totals and (self.her2 % 1 or self.cep17 % 1):
            raise ValueError(_ONE_KIND)
        her2, cep17 = self.her2_per_cell, self.cep17_per_cell
        if min(her2, cep17) < _FEWEST_SIGNALS or her2 > _MOST_HER2 or cep17 > _MOST_CEP17:
            each = f"{float(her2):.1f} HER2 and {float(cep17):.1f} CEP17 signals a cell"
            raise ValueError(f"That would be {each}. {_ONE_KIND}")

    @classmethod
    def typed(cls, her2: str, cep17: str, cells: str, is_recounted: bool = False) -> "IshCount":
        try:
            numbers = float(her2.replace(",", ".")), float(cep17.replace(",", ".")), int(cells)
        except ValueError:
            raise WhereSeeError("Type the HER2 signals, the CEP17 signals and the cells.") from None
        try:
            return cls(*numbers, is_recounted)
        except (ValueError, OverflowError) as error:
            raise WhereSeeError(str(error)) from None

    @property
    def _are_totals(self) -> bool:
        """Whether totals were typed. Twenty cells have more CEP17 signals than any one cell."""
        return self.cep17 > _MOST_CEP17

    @property
    def her2_per_cell(self) -> Fraction:
        return self._per_cell(self.her2)

    @property
    def cep17_per_cell(self) -> Fraction:
        return self._per_cell(self.cep17)

    @property
    def ratio(self) -> Fraction:
        return self.her2_per_cell / self.cep17_per_cell

    def _per_cell(self, signals: float) -> Fraction:
        """Return the signals per cell as an exact fraction, so a ratio of 2 is never 1.999."""
        return Fraction(str(signals)) / (self.cells if self._are_totals else 1)


@dataclass(frozen=True)
class SignedIsh:
    # None withdraws the one before.
    count: IshCount | None
    by: str
    at: datetime


def two_decimals(value: Fraction) -> str:
    """Return the value rounded down, so that it never seems to reach a cut-off that it misses."""
    return f"{math.floor(100 * value) / 100:.2f}"
