"""The one convention: level-0 pixels, (x, y), origin at the image's top-left corner."""

from collections.abc import Iterable
from typing import Annotated, NamedTuple, Self

from pydantic import Field

# A stored box is refused beyond this, where no slide reaches and NumPy's integers would overflow.
Pixels = Annotated[int, Field(gt=-(2**30), lt=2**30)]


class Box(NamedTuple):
    """A rectangle of whole pixels."""

    x: Pixels
    y: Pixels
    width: Pixels
    height: Pixels

    @classmethod
    def around(cls, x: float, y: float, width: float, height: float) -> Self:
        """Return the box of that size, to the nearest pixel, centred on (x, y)."""
        width, height = max(1, round(width)), max(1, round(height))
        return cls(round(x - width / 2), round(y - height / 2), width, height)

    @classmethod
    def holding(cls, boxes: Iterable["Box"]) -> Self:
        lefts, tops, rights, bottoms = zip(
            *((box.x, box.y, box.right, box.bottom) for box in boxes), strict=True
        )
        return cls(min(lefts), min(tops), max(rights) - min(lefts), max(bottoms) - min(tops))

    @property
    def right(self) -> int:
        return self.x + self.width

    @property
    def bottom(self) -> int:
        return self.y + self.height

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    @property
    def corners(self) -> list[tuple[int, int]]:
        """Its corners, clockwise from the top left."""
        left, top, right, bottom = self.x, self.y, self.right, self.bottom
        return [(left, top), (right, top), (right, bottom), (left, bottom)]

    def holds(self, x: float, y: float) -> bool:
        return self.x <= x < self.right and self.y <= y < self.bottom

    def clipped(self, other: "Box") -> "Box":
        """Return the part inside `other`. It has no width or height where they do not meet."""
        (left, top, width, height), (x, y, across, down) = self, other
        right, bottom = min(left + width, x + across), min(top + height, y + down)
        x, y = max(left, x), max(top, y)
        return Box(x, y, max(0, right - x), max(0, bottom - y))

    def slices_in(self, outer: "Box") -> tuple[slice, slice]:
        """Return this box's rows and columns in an array that holds `outer`."""
        top, left = self.y - outer.y, self.x - outer.x
        return slice(top, top + self.height), slice(left, left + self.width)


class TileId(NamedTuple):
    """A tile's identity. One that spans pieces of tissue is scored once for each, in `order`."""

    x: Pixels
    y: Pixels
    width: Pixels
    height: Pixels
    order: Pixels = 0

    @property
    def box(self) -> Box:
        return Box(self.x, self.y, self.width, self.height)
