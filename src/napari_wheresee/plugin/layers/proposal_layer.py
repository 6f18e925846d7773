"""Regions that were carried from another section, dashed for as long as they do not count."""

from collections.abc import Sequence

import numpy as np
import shapely
from napari.layers import Image

from napari_wheresee.drawing.palette import region_colour
from napari_wheresee.geometry.regions import Region
from napari_wheresee.plugin.layers.lines import Lines
from napari_wheresee.plugin.layers.overlays import Overlays

NAME = "Proposed regions"

# A dash's length in widths of the line, and the most dashes in all.
_DASH, _MOST_DASHES = 5, 3000


class ProposalLayer:
    def __init__(self, overlays: Overlays, image: Image) -> None:
        self._overlays, self._lines = overlays, Lines(overlays, image, NAME)

    def show(self, regions: Sequence[Region]) -> None:
        width, dashes, colours = 1.5 * self._overlays.edge_width, [], []
        length = max(_DASH * width, sum(each.shape.length for each in regions) / _MOST_DASHES)
        for region in regions:
            for ring in map(shapely.LineString, region.rings):
                along = np.linspace(0, ring.length, 2 * max(4, round(ring.length / length / 2)))
                ends = shapely.get_coordinates(ring.interpolate(along)).reshape(-1, 2, 2)
                dashes += [*ends]
                colours += [region_colour(region)] * len(ends)
        self._lines.show(dashes, colours, width)
