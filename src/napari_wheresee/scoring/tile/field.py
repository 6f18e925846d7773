"""A tile of a slide as the agent's environment, read by physical size."""

import math
from contextlib import suppress
from functools import cached_property

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray

from napari_wheresee.agent.config import AgentConfig
from napari_wheresee.agent.field import open_cells, point_of
from napari_wheresee.common.errors import DamagedTileError, WhereSeeError
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.geometry.regions import (
    Area,
    area_under,
    box_around,
    mask_of_area,
    rectangle,
    surface,
)
from napari_wheresee.scoring.results.reasons import Code, Reason
from napari_wheresee.slides import Slide
from napari_wheresee.slides.source import GLASS, RGB, PixelSize
from napari_wheresee.tissue import marks
from napari_wheresee.tissue.mask import tissue_mask
from napari_wheresee.tissue.pigment import without_pigment
from napari_wheresee.tissue.stains import Colour, Density, optical_density
from napari_wheresee.tissue.survey import evenly_lit


def tile_around(x: float, y: float, pixel_size: PixelSize | None, config: AgentConfig) -> Box:
    if pixel_size is None:
        raise WhereSeeError(Code.UNKNOWN_PIXEL_SIZE())
    if not (math.isfinite(x) and math.isfinite(y)):
        raise WhereSeeError("A tile's centre must be two numbers.")
    return Box.around(x, y, *(config.tile_size * config.mpp / side for side in pixel_size))


def read_crops(slide: Slide, boxes: tuple[Box, ...], config: AgentConfig) -> list[RGB]:
    """Return the pixels of one glimpse."""
    return slide.read_nested(boxes, (config.glimpse_size, config.glimpse_size))


def read_density(
    slide: Slide, box: Box, size: tuple[int, int], glass: Colour, area: Box
) -> Density:
    """Return the box's optical density, with whatever lies outside `area` as glass."""
    density = optical_density(evenly_lit(slide).read_region(*box, size=size), glass)
    if area != slide.bounds and box.clipped(area) != box:
        x = box.x + (np.arange(size[0]) + 0.5) * box.width / size[0]
        y = box.y + (np.arange(size[1]) + 0.5) * box.height / size[1]
        density[(y < area.y) | (y > area.bottom)] = 0
        density[:, (x < area.x) | (x > area.right)] = 0
    return density


class SlideField:
    """A `Field` that remembers what it showed, and any damage that it met.

    `part` is what regions leave of the tile, less any pen marks and black areas. The rest is shown
    as glass.
    """

    def __init__(
        self, slide: Slide, tile: Box, glass: Colour, config: AgentConfig, part: Area | None = None
    ) -> None:
        self.slide, self._glass, self.config = evenly_lit(slide), glass, config
        self.tile, self.microns = tile, config.tile_size * config.mpp
        self._across, self._down = tile.width / config.tile_size, tile.height / config.tile_size
        self.looks: list[tuple[Box, ...]] = []
        self.wide_crops: list[Density] = []
        self.damage: Reason | None = None
        self._keep_to(part)
        self.marks = self._find_marks()
        if self.marks is not None:
            whole = rectangle(tile.clipped(slide.bounds)) if part is None else part
            self._keep_to(surface(whole - area_under(self.marks, tile)))

    @cached_property
    def tissue(self) -> NDArray[np.bool_]:
        """A mask of the tissue in the context."""
        return tissue_mask(self.context)

    def look(self, x: float, y: float) -> Density:
        return self.look_through(self.boxes_at(x, y))

    def look_through(self, boxes: tuple[Box, ...]) -> Density:
        crops = self._read(boxes, self.config.glimpse_size)
        self.looks.append(boxes)
        self.wide_crops.append(crops[-1])
        return crops

    def boxes_at(self, x: float, y: float) -> tuple[Box, ...]:
        size = self.config.glimpse_size
        return tuple(self.box_at(x, y, size * r, size * r) for r in self.config.reductions)

    def box_at(self, x: float, y: float, width: float, height: float) -> Box:
        """Return the level-0 box for a centre and a size in field pixels."""
        x, y = self.tile.x + x * self._across, self.tile.y + y * self._down
        return Box.around(x, y, width * self._across, height * self._down)

    def around(self, mask: NDArray[np.bool_], microns: float) -> Box:
        """Return the level-0 box that reaches `microns` beyond a mask of the context."""
        x, y, width, height = np.multiply(
            cv2.boundingRect(mask.view(np.uint8)), self.config.context_reduction
        ).tolist()
        more = 2 * microns / self.config.mpp
        return self.box_at(x + width / 2, y + height / 2, width + more, height + more)

    def point_at(self, x: float, y: float) -> tuple[float, float]:
        """Convert a point from level-0 pixels to field pixels."""
        return (x - self.tile.x) / self._across, (y - self.tile.y) / self._down

    def holds(self, x: float, y: float) -> bool:
        if self.part is not None:
            return bool(shapely.intersects_xy(self.part, x, y))
        return self.tile.clipped(self.slide.bounds).holds(x, y)

    def _keep_to(self, part: Area | None) -> None:
        tile = self.tile
        # A copy, since a prepared shape must not be shared between threads.
        self.part = None if part is None else shapely.from_wkb(part.wkb)
        shapely.prepare(self.part)
        on_image = tile.clipped(box_around(part) if part else self.slide.bounds)
        self.visible = Box(
            round((on_image.x - tile.x) / self._across),
            round((on_image.y - tile.y) / self._down),
            round(on_image.width / self._across),
            round(on_image.height / self._down),
        )
        inside = on_image.width * on_image.height if part is None else part.area
        self.share_inside = inside / (tile.width * tile.height)
        self.open = self._open_cells()
        self.context = self._read((tile,), self.config.context_size)[0]

    def _find_marks(self) -> NDArray[np.bool_] | None:
        """Find pen marks and black areas, in a wider box so that the border cuts none too thin."""
        if not marks.may_hold_marks(self.context):
            return None
        side = round(self.config.tile_size * self.config.mpp / marks.MPP)
        wider = side + 2 * marks.REACH
        size = (length * wider / side for length in (self.tile.width, self.tile.height))
        around = Box.around(*self.tile.centre, *size)
        pixels = self.slide.read_despite_damage(around, (wider, wider), GLASS)
        inner = slice(marks.REACH, -marks.REACH)
        found = marks.marks_in(optical_density(pixels, self._glass))[inner, inner]
        return found if found.any() else None

    def _open_cells(self) -> NDArray[np.bool_]:
        """Return the cells open to a glimpse. In a part, its closer field must stay inside it."""
        config = self.config
        cells = open_cells(self.visible, config)
        if self.part is not None:
            diagonal = range(0, config.cells**2, config.cells + 1)
            x, y = np.transpose([point_of(cell, self.visible, config) for cell in diagonal])
            x, y = self.tile.x + x * self._across, self.tile.y + y[:, None] * self._down
            # A pixel is allowed for rounding, or no field would fit against a straight edge.
            half_x, half_y = (config.closest_field * s / 2 - 1 for s in (self._across, self._down))
            fields = shapely.box(x - half_x, y - half_y, x + half_x, y + half_y)
            cells &= shapely.covers(self.part, fields)
        return cells

    def _read(self, boxes: tuple[Box, ...], size: int) -> Density:
        densities = np.empty((len(boxes), size, size, 3), np.float32)
        try:
            pictures = self.slide.read_nested(boxes, (size, size))
        except DamagedTileError as error:
            # The other tiles of the batch go on; this one will get no score.
            self.damage = Code.DAMAGED(*error.args)
            return np.zeros_like(densities)
        for box, pixels, density in zip(boxes, pictures, densities, strict=True):
            # In the context, black areas are found as marks.
            if box != self.tile:
                mpp = self.microns * box.width / self.tile.width / size
                pixels = without_pigment(pixels, self._glass, mpp)
            optical_density(pixels, self._glass, density)
            if self.part is not None and not self.part.covers(rectangle(box)):
                density[~mask_of_area(self.part, box, (size, size))] = 0
        return densities


def as_seen(
    slide: Slide, boxes: tuple[Box, ...], part: Area | None, config: AgentConfig
) -> list[RGB]:
    """Return a glimpse's crops for people to see. What lies outside the `part` is blank."""
    size = (config.glimpse_size, config.glimpse_size)
    crops: list[RGB] = [np.zeros((*size, 3), np.uint8) for _ in boxes]
    # The tile's own reason names the damage.
    with suppress(WhereSeeError):
        crops = [crop.copy() for crop in read_crops(slide, boxes, config)]
    for box, crop in zip(boxes, crops, strict=True) if part else ():
        crop[~mask_of_area(part, box, size)] = GLASS
    return crops
