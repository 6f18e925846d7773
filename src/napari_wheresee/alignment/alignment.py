"""An alignment of two sections: what it maps, and where it can be trusted. In level-0 (x, y)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np
import shapely
from numpy.typing import ArrayLike
from pydantic import PlainSerializer, PlainValidator
from scipy.ndimage import map_coordinates

from napari_wheresee.alignment.low_power import Points
from napari_wheresee.geometry.regions import Area, surface

Point = tuple[float, float]
Pair = tuple[Point, Point]

# With less of either slide's tissue matched, an alignment is poor.
_GOOD_SHARE = 0.6
_INVERTING_STEPS = 30


def _numbers(stored: Any) -> Points:
    try:
        return np.asarray_chkfinite(stored, float)
    except TypeError as error:
        raise ValueError("it holds something other than numbers") from error


def _shape(stored: Any) -> Area:
    if not isinstance(shape := shapely.from_wkt(str(stored), on_invalid="ignore"), Area):
        raise ValueError("an outline is damaged")
    return shape


Numbers = Annotated[Points, PlainValidator(_numbers), PlainSerializer(np.ndarray.tolist)]
Shape = Annotated[Area, PlainValidator(_shape), PlainSerializer(lambda shape: shape.wkt)]


@dataclass(frozen=True, eq=False)
class Part:
    """Tissue that has moved as one. A point goes by `linear`, and by the shift at its place."""

    linear: Numbers
    # Rows × columns × (x, y), from `corner` in steps of `step`.
    shifts: Numbers
    corner: Numbers
    step: Numbers
    # Where it holds on each section.
    first: Shape
    second: Shape

    def __post_init__(self) -> None:
        shapes = self.linear.shape, self.shifts.shape[2:], self.corner.shape, self.step.shape
        if (
            shapes != ((2, 2), (2,), (2,), (2,))
            or not np.linalg.det(self.linear) * self.step.prod()
        ):
            raise ValueError("a part is damaged")

    def forward(self, points: Points) -> Points:
        places = ((points - self.corner) / self.step).T[::-1]
        shifts = (map_coordinates(e, places, order=1, mode="nearest") for e in self.shifts.T.mT)
        return points @ self.linear.T + np.column_stack([*shifts])

    def backward(self, points: Points) -> Points:
        back = np.linalg.inv(self.linear).T
        found = (points - self.shifts.mean(axis=(0, 1))) @ back
        for _ in range(_INVERTING_STEPS):
            found = found + 0.8 * (error := (points - self.forward(found)) @ back)
            if np.abs(error).max(initial=0) < 1e-3:
                break
        return found


@dataclass(frozen=True, eq=False)
class Side:
    tissue: Shape
    # The tissue whose counterpart was found.
    matched: Shape

    @cached_property
    def share(self) -> float:
        return float(self.matched.area / self.tissue.area) if self.tissue.area else 0.0


@dataclass(frozen=True, eq=False)
class Alignment:
    """The map between two sections, as `align` returns it."""

    # Where several hold, the earliest is used.
    parts: tuple[Part, ...]
    first: Side
    second: Side
    # The typical error in the second slide's pixels, from how well neighbouring matches agree.
    error: float
    clicked: tuple[Pair, ...] = ()

    def to_second(self, points: ArrayLike) -> Points:
        """Return where points of the first slide lie on the second, in an array of their shape.

        A point on a piece that has no counterpart moves with the nearest piece that has one.
        `is_matched` tells which those are.
        """
        return self._map_points(points, "first")

    def to_first(self, points: ArrayLike) -> Points:
        """Return where points of the second slide lie on the first, in an array of their shape."""
        return self._map_points(points, "second")

    def is_matched(self, points: ArrayLike) -> np.ndarray:
        """Return which points of the first slide lie on matched tissue, or on glass near it."""
        return np.asarray(
            shapely.intersects_xy(self._trusted, *np.moveaxis(np.asarray(points, float), -1, 0))
        )

    def covers_second(self, point: ArrayLike) -> bool:
        """Return false for a point on a piece that only the second slide has, such as a control."""
        return any(shapely.intersects_xy(each.second, *np.ravel(point)) for each in self.parts)

    def turn_at(self, point: ArrayLike) -> Points:
        """Return the matrix that turns, mirrors and scales the piece at a point of the first slide
        to match, without bending it."""
        (owner,) = self._owners(np.reshape(point, (1, 2)), "first")
        left, scales, right = np.linalg.svd(self.parts[owner].linear)
        return np.asarray(left @ right * np.sqrt(scales.prod()))

    @property
    def matched_share(self) -> float:
        """The share of the tissue that was matched, on the slide where it is higher. The other may
        carry a control or further levels."""
        return max(self.first.share, self.second.share)

    @property
    def is_poor(self) -> bool:
        return self.matched_share < _GOOD_SHARE

    @cached_property
    def covered(self) -> Area:
        """The first slide, less the pieces that have no counterpart."""
        return surface(shapely.union_all([part.first for part in self.parts]))

    @cached_property
    def _trusted(self) -> Area:
        shapely.prepare(trusted := self.covered - (self.first.tissue - self.first.matched))
        return trusted

    def carry(self, shape: Area) -> Area:
        """Return a shape of the first slide on the second. Each piece takes its own part along."""
        carried = []
        for part in self.parts:
            dense = shapely.segmentize(surface(shape & part.first), part.step.min())
            carried.append(surface(shapely.transform(dense, part.forward)) & part.second)
            shape = shape - part.first
        return surface(shapely.union_all(carried))

    def _map_points(self, points: ArrayLike, side: Literal["first", "second"]) -> Points:
        given = np.asarray(points, float)
        flat = given.reshape(-1, 2)
        owners = self._owners(flat, side)
        found = np.empty_like(flat)
        for number in np.unique(owners):
            part, own = self.parts[number], owners == number
            found[own] = (part.forward if side == "first" else part.backward)(flat[own])
        return found.reshape(given.shape)

    def _owners(self, points: Points, side: Literal["first", "second"]) -> np.ndarray:
        if len(self.parts) == 1:
            return np.zeros(len(points), int)
        places = shapely.points(np.nan_to_num(points))
        return np.argmin([shapely.distance(getattr(e, side), places) for e in self.parts], axis=0)
