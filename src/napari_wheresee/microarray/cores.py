"""A microarray's cores, and what a person can change about them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Self

import numpy as np
import shapely
import shapely.affinity
from pydantic import Field

from napari_wheresee.common.errors import WhereSeeError, join_names
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.geometry.regions import Area
from napari_wheresee.microarray.names import MOST_LINES, Place, name_of, place_of

Line = Annotated[int, Field(ge=0, lt=MOST_LINES)]
# In diameters. So near to a neighbour, tissue may be either's, and counts for neither.
_BETWEEN = 0.02
# How much of a circle's width its tissue fills.
_TISSUE = 0.93


@dataclass(frozen=True)
class Core:
    # It stays through any move or change of name.
    number: int
    # Around its circle.
    box: Box
    place: tuple[Line, Line]
    is_missing: bool = False
    # Whether its tissue runs into a neighbour's.
    touches: bool = False

    def __post_init__(self) -> None:
        if min(self.box.width, self.box.height) < 1:
            raise ValueError("a core has no size")

    @property
    def name(self) -> str:
        return name_of(self.place)

    @cached_property
    def circle(self) -> Area:
        unit = shapely.Point(self.box.centre).buffer(0.5, quad_segs=8)
        return shapely.affinity.scale(unit, self.box.width, self.box.height)

    def holds(self, x: float, y: float) -> bool:
        return self.box.holds(x, y) and bool(shapely.intersects_xy(self.circle, x, y))


@dataclass(frozen=True)
class CaseMap:
    """The laboratory's own record of which case was put where."""

    rows: int
    columns: int
    # By the core's name.
    cases: dict[str, str] = field(default_factory=dict)
    # The rows, and the columns, that it draws after a gap.
    sectors: tuple[tuple[int, ...], tuple[int, ...]] = field(default=((), ()), compare=False)


@dataclass(frozen=True)
class Microarray:
    # Row by row.
    cores: Annotated[tuple[Core, ...], Field(min_length=1)]
    # Why the names may be wrong.
    doubts: tuple[str, ...] = ()
    case_map: CaseMap | None = None

    def __post_init__(self) -> None:
        for keys in ({c.place for c in self.cores}, {c.number for c in self.cores}):
            if len(keys) < len(self.cores):
                raise ValueError("a core is listed twice")

    @classmethod
    def of(cls, cores: Iterable[Core], doubts: Iterable[str] = ()) -> Self:
        return cls(tuple(sorted(cores, key=lambda core: core.place)), tuple(doubts))

    @cached_property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and columns."""
        rows, columns = zip(*(core.place for core in self.cores), strict=True)
        return max(rows) + 1, max(columns) + 1

    @property
    def present(self) -> list[Core]:
        return [core for core in self.cores if not core.is_missing]

    def core_at(self, x: float, y: float) -> Core | None:
        under = (core for core in self.cores if core.holds(x, y))
        return min(under, key=lambda c: (c.is_missing, _distance(c.box, (x, y))), default=None)

    def outline_of(self, core: Core) -> Area:
        """Return a core's circle, cut along the line where it crosses any neighbour's."""
        shape, centre = core.circle, np.array(core.box.centre)
        # Go by number, so that renaming a core cannot change the outline's last digits.
        for other in sorted(self.present, key=lambda each: each.number):
            if other.number != core.number and 0 not in other.box.clipped(core.box)[2:]:
                step = other.box.centre - centre
                apart = max(1, _distance(other.box, core.box.centre))
                lead = (core.box.width**2 - other.box.width**2) / (8 * apart**2)
                middle = centre + step * (0.5 + lead - _BETWEEN * core.box.width / apart)
                reach = step / apart * 2 * core.box.width
                along = reach[::-1] * (1, -1)
                ends = middle + along, middle - along
                shape -= shapely.Polygon([*ends, ends[1] + reach, ends[0] + reach])
                if core.touches and other.touches:
                    # One may lie over the other, and its stain would count for both.
                    shape -= shapely.affinity.scale(other.circle, _TISSUE, _TISSUE)
        return shape

    # The map

    def case_of(self, core: Core) -> str | None:
        return self.case_map.cases.get(core.name) if self.case_map and not self._misfit else None

    @property
    def warnings(self) -> tuple[str, ...]:
        if self._misfit:
            return (*self.doubts, f"No core has a case: {self._misfit}")
        blank = [core.name for core in self.present if self.case_map and not self.case_of(core)]
        unmapped = (
            f"The map is empty where there is a core ({join_names(blank)}); check that the grid is "
            "not turned or flipped."
        )
        return (*self.doubts, *[unmapped] * bool(blank))

    @property
    def _misfit(self) -> str | None:
        size = (self.case_map.rows, self.case_map.columns) if self.case_map else None
        if size is None or size == self.shape:
            return None
        return misfit_of_sizes(size, self.shape)

    # Changes

    def turned(self) -> Self:
        """Return it turned a quarter clockwise, so that the core at the bottom left becomes A1."""
        return self._move_places(lambda row, column: (column, self.shape[0] - 1 - row))

    def flipped(self) -> Self:
        """Return it flipped left for right."""
        return self._move_places(lambda row, column: (row, self.shape[1] - 1 - column))

    def without_empty_lines(self) -> Self:
        """Return it without the rows and columns in which every core is missing."""
        rows, columns = (sorted({core.place[axis] for core in self.present}) for axis in (0, 1))
        kept = self._rebuild(c for c in self.cores if c.place[0] in rows and c.place[1] in columns)
        return kept._move_places(lambda r, c: (rows.index(r), columns.index(c)))  # noqa: SLF001

    def moved(self, core: Core, x: float, y: float) -> Self:
        """Return it with the core centred on (x, y), and no longer missing if it was."""
        self._check_free(x, y, core)
        return self._change_core(core, box=Box.around(x, y, *core.box[2:]), is_missing=False)

    def resized(self, core: Core, factor: float) -> Self:
        size = (factor * side for side in core.box[2:])
        return self._change_core(core, box=Box.around(*core.box.centre, *size))

    def removed(self, core: Core) -> Self:
        """Return it with the core marked as missing, so that no other core changes its name."""
        if self.present == [core]:
            raise WhereSeeError("The last core cannot be removed.")
        return self._change_core(core, is_missing=True)

    def renamed(self, core: Core, name: str) -> Self:
        """Return it with the core renamed. Any core that had the name gets this one's."""
        if (place := place_of(name)) is None:
            raise WhereSeeError(f"A core's name is a row and a column, such as B3, not {name!r}.")
        exchange = {core.place: place, place: core.place}
        return self._move_places(lambda *old: exchange.get((old[0], old[1]), (old[0], old[1])))

    def added(self, x: float, y: float) -> Self:
        """Return it with a core at (x, y), at the nearest place of the grid, which may grow."""
        self._check_free(x, y)
        row, column = self._place_at(x, y)
        if there := next((core for core in self.cores if core.place == (row, column)), None):
            if not there.is_missing:
                raise WhereSeeError(f"That is the place of {there.name}. Move or rename it first.")
            return self.moved(there, x, y)
        if max(abs(row), abs(column)) + max(self.shape) >= MOST_LINES:
            raise WhereSeeError("That is too far from the other cores.")
        shifted = self._move_places(lambda r, c: (r - min(row, 0), c - min(column, 0)))
        size = np.median([core.box[2:] for core in self.present], axis=0).tolist()
        number = max(core.number for core in self.cores) + 1
        new = Core(number, Box.around(x, y, *size), (max(row, 0), max(column, 0)))
        return self._rebuild([*shifted.cores, new])

    def _place_at(self, x: float, y: float) -> Place:
        """Return a point's place, counted from the nearest core in steps between neighbours."""
        centres = {core.place: np.array(core.box.centre) for core in self.cores}
        nearest = min(self.cores, key=lambda core: _distance(core.box, (x, y)))
        steps = [
            [centres[r + down, c + across] - at for (r, c), at in centres.items()
             if (r + down, c + across) in centres]
            for down, across in ((1, 0), (0, 1))
        ]  # fmt: skip
        down, across = (np.median(each, axis=0) if each else None for each in steps)
        # A single row or column says nothing of the other direction.
        if across is None:
            across = (
                np.array([1.25 * nearest.box.width, 0]) if down is None else down[::-1] * (1, -1)
            )
        if down is None:
            down = across[::-1] * (-1, 1)
        offset = np.linalg.pinv(np.column_stack([down, across])) @ ((x, y) - centres[nearest.place])
        row, column = np.rint(nearest.place + offset).astype(int).tolist()
        return row, column

    def _check_free(self, x: float, y: float, but: Core | None = None) -> None:
        if other := next((c for c in self.present if c != but and c.holds(x, y)), None):
            raise WhereSeeError(f"The core {other.name} lies there.")

    def _change_core(self, core: Core, **changes: object) -> Self:
        new = replace(core, **changes)  # type: ignore[arg-type]
        return self._rebuild(new if each.number == core.number else each for each in self.cores)

    def _move_places(self, to: Callable[[int, int], Place]) -> Self:
        return self._rebuild(replace(core, place=to(*core.place)) for core in self.cores)

    def _rebuild(self, cores: Iterable[Core]) -> Self:
        return replace(self, cores=tuple(sorted(cores, key=lambda core: core.place)))


def misfit_of_sizes(of_map: tuple[int, int], of_grid: tuple[int, int]) -> str:
    sizes = "the map has {} × {} places (rows × columns), and the slide's grid {} × {}."
    remedy = "Turn the grid" if of_map[::-1] == of_grid else "Correct the map, or the grid"
    return f"{sizes.format(*of_map, *of_grid)} {remedy} on the Array page."


def _distance(box: Box, point: tuple[float, float]) -> float:
    return float(np.hypot(*np.subtract(box.centre, point)))
