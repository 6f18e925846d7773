"""A tile of a slide as the agent's environment, read by physical size."""

import math

import numpy as np

from napari_wheresee.agent.config import AgentConfig
from napari_wheresee.errors import DamagedTileError, WhereSeeError
from napari_wheresee.geometry import Box
from napari_wheresee.slides import Slide
from napari_wheresee.slides.source import RGB, PixelSize
from napari_wheresee.tissue.stains import Colour, Density, optical_density

UNKNOWN_PIXEL_SIZE = "The file does not state its pixel size; give it in µm per pixel (--mpp)."


def tile_around(x: float, y: float, pixel_size: PixelSize | None, config: AgentConfig) -> Box:
    if pixel_size is None:
        raise WhereSeeError(UNKNOWN_PIXEL_SIZE)
    if not (math.isfinite(x) and math.isfinite(y)):
        raise WhereSeeError("A tile's centre must be two numbers.")
    return Box.around(x, y, *(config.tile_size * config.mpp / side for side in pixel_size))


def read_crop(slide: Slide, box: Box, config: AgentConfig) -> RGB:
    """The pixels that the agent is given for one box of a glimpse."""
    return slide.read_region(*box, size=(config.glimpse_size, config.glimpse_size))


def read_density(
    slide: Slide, box: Box, size: tuple[int, int], glass: Colour, area: Box
) -> Density:
    """Whatever lies outside `area` is glass."""
    density = optical_density(slide.read_region(*box, size=size), glass)
    if area != Box(0, 0, slide.width, slide.height) and box.clipped(area) != box:
        x = box.x + (np.arange(size[0]) + 0.5) * box.width / size[0]
        y = box.y + (np.arange(size[1]) + 0.5) * box.height / size[1]
        density[(y < area.y) | (y > area.bottom)] = 0
        density[:, (x < area.x) | (x > area.right)] = 0
    return density


class SlideField:
    """A `Field` that remembers what it showed, and any damage that it met."""

    def __init__(
        self, slide: Slide, tile: Box, glass: Colour, config: AgentConfig, area: Box | None = None
    ) -> None:
        self._slide, self._glass, self._config = slide, glass, config
        self.tile = tile
        self._across, self._down = tile.width / config.tile_size, tile.height / config.tile_size
        whole = Box(0, 0, slide.width, slide.height)
        self._area = (area or whole).clipped(whole)
        on_image = tile.clipped(self._area)
        self.visible = Box(
            round((on_image.x - tile.x) / self._across),
            round((on_image.y - tile.y) / self._down),
            round(on_image.width / self._across),
            round(on_image.height / self._down),
        )
        self.looks: list[tuple[Box, ...]] = []
        self.wide_crops: list[Density] = []
        self.damage: str | None = None
        self.context = self._read(tile, config.context_size)

    def look(self, x: float, y: float) -> Density:
        size = self._config.glimpse_size
        boxes = tuple(self.box_at(x, y, size * r, size * r) for r in self._config.reductions)
        crops = np.stack([self._read(box, size) for box in boxes])
        self.looks.append(boxes)
        self.wide_crops.append(crops[-1])
        return crops

    def box_at(self, x: float, y: float, width: float, height: float) -> Box:
        """From a centre and a size in field pixels to level-0 pixels."""
        x, y = self.tile.x + x * self._across, self.tile.y + y * self._down
        return Box.around(x, y, width * self._across, height * self._down)

    def _read(self, box: Box, size: int) -> Density:
        try:
            return read_density(self._slide, box, (size, size), self._glass, self._area)
        except DamagedTileError as error:
            # The other tiles of the batch go on; this one will get no score.
            self.damage = str(error)
            return np.zeros((size, size, 3), np.float32)
