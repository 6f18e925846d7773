"""The parts of a slide that are to be scored, and those that are to stay out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from operator import not_
from typing import Annotated, Self

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray
from pydantic import Field
from shapely import Polygon
from shapely.geometry.base import BaseGeometry as Area

from napari_wheresee.geometry.boxes import Box

# The name of a region that stands for all of the slide, and that nobody drew.
WHOLE_SLIDE = "The whole slide"
# The name of a region that was an exported tile. Nobody has said that it is the patient's tumour.
SCORED_TILE = "Scored tile"

# Far beyond any slide, and far below what would overflow in an area.
_Coordinate = Annotated[float, Field(gt=-1e100, lt=1e100)]
Ring = Annotated[tuple[tuple[_Coordinate, _Coordinate], ...], Field(min_length=4)]


class RegionClass(StrEnum):
    """What a region outlines. Files hold the values."""

    INVASIVE = "invasive tumour"
    IN_SITU = "in situ"
    NORMAL = "normal"
    CONTROL = "control"
    # A part of the invasive tumour that is scored by itself as well.
    CLONE = "clone"
    ARTEFACT = "artefact"

    @property
    def counts(self) -> bool:
        """Whether it counts for the patient."""
        return self in (RegionClass.INVASIVE, RegionClass.CLONE)


@dataclass(frozen=True)
class Region:
    """One polygon: its outline, and then its holes."""

    rings: Annotated[tuple[Ring, ...], Field(min_length=1)]
    include: bool = True
    name: str = ""
    # Whether every cell in it counts as tumour, whatever the finder says.
    every_cell: bool = False
    # None if it is only known to be included or left out.
    kind: Annotated[RegionClass | None, Field(exclude_if=not_)] = None
    for_ish: Annotated[bool, Field(exclude_if=not_)] = False
    # The slide that it was carried from. It is left out of a review's fingerprint.
    origin: Annotated[str, Field(exclude_if=not_)] = field(default="", repr=False)

    def __post_init__(self) -> None:
        if self.kind and self.kind.counts != self.include:
            raise ValueError("a region's class does not fit its use")

    @cached_property
    def shape(self) -> Area:
        return surface(Polygon(self.rings[0], self.rings[1:]))

    @property
    def limits_score(self) -> bool:
        """Whether tissue counts only inside it and others like it."""
        return self.include and self.kind is not RegionClass.CLONE

    @property
    def is_drawn(self) -> bool:
        """Whether a person has outlined it. Its name tells, and so must outlast any export."""
        return self.name not in (WHOLE_SLIDE, SCORED_TILE)

    @property
    def class_name(self) -> str:
        return (self.kind or (RegionClass.INVASIVE if self.include else "left out")).capitalize()

    def classed(self, kind: RegionClass) -> Self:
        every_cell, for_ish = self.every_cell and kind.counts, self.for_ish and kind.counts
        return replace(self, include=kind.counts, kind=kind, every_cell=every_cell, for_ish=for_ish)

    def with_shape(self, shape: Area) -> list[Self]:
        return [replace(self, rings=each.rings) for each in regions_from(shape)]


def regions_from(
    shape: Area, include: bool = True, name: str = "", every_cell: bool = False
) -> list[Region]:
    """Return a region for each polygon of a shape. Points and lines give none."""
    return [
        Region(
            tuple(tuple(ring.coords) for ring in (polygon.exterior, *polygon.interiors)),
            include,
            name,
            every_cell,
        )
        for polygon in polygons_of(shapely.make_valid(shapely.force_2d(shape)))
    ]


def polygons_of(shape: Area) -> Iterator[Polygon]:
    if isinstance(shape, Polygon):
        if shape.area:
            yield shape
    else:
        for part in getattr(shape, "geoms", ()):
            yield from polygons_of(part)


def surface(shape: Area) -> Area:
    """Return the shape made valid, without stray points and lines."""
    return _without_lines(shapely.make_valid(shape))


def _without_lines(shape: Area) -> Area:
    """Return only the polygons of a valid shape. It is not checked, since that can be slow."""
    parts = list(polygons_of(shape))
    return parts[0] if len(parts) == 1 else shapely.MultiPolygon(parts)


def rectangle(box: Box) -> Polygon:
    return Polygon(box.corners)


def box_around(shape: Area) -> Box:
    left, top = np.floor(shape.bounds[:2]).astype(int).tolist()
    right, bottom = np.ceil(shape.bounds[2:]).astype(int).tolist()
    return Box(left, top, right - left, bottom - top)


def area_of(regions: Sequence[Region], bounds: Box) -> Area:
    """Return what is included, or else the whole slide, less all that is excluded."""
    included = [region.shape for region in regions if region.include]
    excluded = [region.shape for region in regions if not region.include]
    area = rectangle(bounds)
    if any(region.limits_score for region in regions):
        area = _without_lines(area & shapely.union_all(included))
    return _without_lines(area - shapely.union_all(excluded)) if excluded else area


def all_tumour_in(regions: Sequence[Region]) -> Area | None:
    """Return the area in which a person has said that every cell is tumour."""
    shapes = [region.shape for region in regions if region.include and region.every_cell]
    return surface(shapely.union_all(shapes)) if shapes else None


def portable_regions(regions: Iterable[Region]) -> list[Region]:
    """Return the drawn regions that hold for the block's other sections: all but controls."""
    return [each for each in regions if each.is_drawn and each.kind is not RegionClass.CONTROL]


def all_of(bounds: Box) -> list[Region]:
    return regions_from(rectangle(bounds), name=WHOLE_SLIDE)


def counting_every_cell(regions: Sequence[Region], bounds: Box) -> list[Region]:
    """Return regions in which every included cell is tumour, over the whole image if need be."""
    whole = [] if any(region.limits_score for region in regions) else all_of(bounds)
    return [replace(region, every_cell=region.include) for region in (*regions, *whole)]


def outside_warning(regions: Iterable[Region], bounds: Box) -> str | None:
    # Drawing tools overshoot an edge by a pixel or so.
    slide = rectangle(bounds).buffer(2, join_style="mitre")
    beyond = [region.shape for region in regions if not slide.covers(region.shape)]
    if not beyond:
        return None
    how = "partly " if any(map(slide.intersects, beyond)) else ""
    which = "1 region lies" if len(beyond) == 1 else f"{len(beyond)} regions lie"
    return f"{which} {how}outside the slide; check that the regions belong to it."


def as_one_path(polygon: Polygon) -> NDArray[np.float64]:
    """Return a path that goes to each hole and back the same way, for programs without holes."""
    outline = np.array(polygon.exterior.coords)
    if not polygon.interiors:
        return outline[:-1]
    detours = [np.vstack([ring.coords, outline[:1]]) for ring in polygon.interiors]
    return np.vstack([outline, *detours])[:-1]


def enclosed_by(path: ArrayLike) -> Area:
    """Return the area inside a path by the even-odd rule, which undoes `as_one_path`."""
    return even_odd(polygon_of(path))


def polygon_of(path: ArrayLike) -> Polygon:
    """Return a path as a polygon, which may cross itself. Too few points give an empty one."""
    points = np.asarray(path, float)
    is_closed = len(points) and (points[0] == points[-1]).all()
    return Polygon(points) if len(points) - bool(is_closed) > 2 else Polygon()


def even_odd(polygon: Polygon) -> Area:
    """Return what is enclosed an odd number of times. `make_valid` takes minutes on scribbles."""
    if polygon.is_valid:
        return polygon
    noded = shapely.union_all(shapely.line_merge(shapely.multilinestrings(edges_of([polygon]))))
    faces = shapely.get_parts(shapely.polygonize(shapely.get_parts(noded)))
    # A copy, since searching it prepares it.
    shapely.prepare(searched := shapely.from_wkb(polygon.wkb))
    inside = shapely.contains_xy(searched, shapely.get_coordinates(shapely.point_on_surface(faces)))
    whole = shapely.MultiPolygon(list(faces[inside]))
    return _without_lines(whole if whole.is_valid else shapely.union_all(faces[inside]))


def edges_of(polygons: Sequence[Polygon]) -> NDArray[np.float64]:
    """Return edges × two ends × (x, y). One that a polygon runs along twice is left out."""
    rings, owners = shapely.get_rings(polygons, return_index=True)
    points, ring = shapely.get_coordinates(rings, return_index=True)
    places = points @ (1, 1j)
    is_edge = (ring[:-1] == ring[1:]) & (places[:-1] != places[1:])
    ends = np.sort(np.column_stack([places[:-1], places[1:]])[is_edge]).view(float)
    edges, runs = np.unique(
        np.column_stack([owners[ring[1:][is_edge]], ends]), axis=0, return_counts=True
    )
    return np.asarray(edges[runs % 2 == 1, 1:].reshape(-1, 2, 2))


def area_under(mask: NDArray[np.bool_], box: Box) -> Area:
    """Return the area of the pixels that are set in a picture of `box`."""
    height, width = mask.shape
    rows, columns = np.nonzero(np.diff(mask, axis=1, prepend=False, append=False))
    x = box.x + np.rint(columns * box.width / width)
    top, bottom = (box.y + np.rint((rows[::2] + each) * box.height / height) for each in (0, 1))
    return shapely.union_all(shapely.box(x[::2], top, x[1::2], bottom)).simplify(0)


def mask_of_area(area: Area, box: Box, size: tuple[int, int]) -> NDArray[np.bool_]:
    """Return which pixels of a picture of `box`, `size` wide and high, are centred in the area."""
    x = box.x + (np.arange(size[0]) + 0.5) * box.width / size[0]
    y = box.y + (np.arange(size[1]) + 0.5) * box.height / size[1]
    return np.asarray(shapely.intersects_xy(area, x, y[:, None]))
