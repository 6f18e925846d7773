"""Where two outlines of different tissue overlap, the smaller one says what is there."""

from collections.abc import Iterator, Sequence

import shapely

from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.geometry.regions import Area, polygons_of
from napari_wheresee.importing.annotations import MAX_VERTICES

# Outlines that are compared and vertices that are cut out both count as steps.
_MOST_STEPS = 4 * MAX_VERTICES
# Neighbours that only share an edge do not overlap.
_MARGIN = 0.01


def find_insets(shapes: Sequence[Area], scored: Sequence[Area]) -> Iterator[Area]:
    """Yield each shape's polygons that overlap a larger scored one, less any smaller ones."""
    if not shapes:
        return
    # These are copies, since slides on other threads must not share a prepared shape.
    polygons = shapely.from_wkb([each.wkb for shape in scored for each in polygons_of(shape)])
    tree, areas, steps = shapely.STRtree(polygons), shapely.area(polygons), 0
    shapely.prepare(polygons)
    for shape in shapes:
        parts: list[shapely.Polygon] = []
        for part in polygons_of(shape):
            near = tree.query(part)
            is_larger = areas[near] > part.area
            larger, smaller = polygons[near[is_larger]], polygons[near[~is_larger]]
            steps += len(near)
            if len(larger) and shapely.intersects(larger, part.buffer(-_MARGIN, quad_segs=1)).any():
                steps += shapely.get_num_coordinates(smaller).sum()
                parts += polygons_of(part - shapely.union_all(smaller))
            if steps > _MOST_STEPS:
                raise WhereSeeError("The regions lie too densely over one another; simplify them.")
        yield shapely.MultiPolygon(parts)
