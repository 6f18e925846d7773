"""Tiles that are rendered whole, once, and then serve many episodes each.

Rendering a glimpse costs more than learning from it, and cutting one from a stored tile far less.
"""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from napari_wheresee.agent.config import AgentConfig
from napari_wheresee.agent.field import FieldList
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.slides.source import RGB
from napari_wheresee.tissue.glass import glass_colour
from napari_wheresee.tissue.stains import Colour, Density, grey_densities
from napari_wheresee.training.config import TrainingConfig
from napari_wheresee.training.data.batches import Batches
from napari_wheresee.training.data.synthetic.layers import Crop
from napari_wheresee.training.data.synthetic.scene import Scene, Truth

# Field pixels by which a look may miss its cell, so that a tile seldom gives the same crop twice.
_JITTER = 20
# Of the episodes: those whose glass is judged from the tile alone, as a small image's must be.
_GUESSED_GLASS_SHARE = 0.4
_AHEAD = 8


@dataclass(frozen=True)
class StoredTile:
    """Only the visible part is kept, at the scale of the wider crop. It is centred in the tile."""

    pixels: RGB
    overview: RGB
    # As it is taken to be on a slide, and as it would be judged from these pixels.
    glasses: tuple[Colour, Colour]
    truth: Truth

    @classmethod
    def of(cls, scene: Scene, config: AgentConfig) -> Self:
        step, pitch, middle = config.context_reduction, config.reductions[-1], config.tile_size / 2
        width, height = (2 * int(np.ceil(side / step / 2)) for side in scene.visible[2:])
        scale, side = step // pitch, max(width, height)
        pixels, glass = scene.pixels(Crop(middle, middle, side * scale, pitch))
        left, top = (side - width) * scale // 2, (side - height) * scale // 2
        pixels = pixels[top : top + height * scale, left : left + width * scale].copy()
        overview: RGB = cv2.resize(pixels, (width, height), None, 0, 0, cv2.INTER_AREA).astype(
            np.uint8
        )
        return cls(pixels, overview, (glass, glass_colour(pixels[::4, ::4].copy())), scene.truth)


class StoredField:
    """A `Field` whose crops come already binned. With `rng` it is turned and tinted."""

    def __init__(
        self, tile: StoredTile, config: AgentConfig, rng: np.random.Generator | None = None
    ) -> None:
        self._tile, self._config, self._rng = tile, config, rng
        glass, gain, turn = np.array(tile.glasses[0]), np.ones(3), 0
        if rng:
            glass = np.array(tile.glasses[int(rng.random() < _GUESSED_GLASS_SHARE)])
            glass *= rng.lognormal(0, 0.008, 3)
            gain, turn = rng.lognormal(rng.normal(0, 0.04), 0.035, 3), int(rng.integers(8))
        self._densities = grey_densities(*glass.tolist()) * gain.astype(np.float32)
        self._transposed, self._flips = turn >= 4, np.array([turn & 1, turn & 2], bool)
        overview = self._turned(tile.overview)
        margins = [((config.context_size - side) // 2,) * 2 for side in overview.shape[:2]]
        self.context = np.pad(self._density(overview), [*margins, (0, 0)])
        height, width = (side * config.context_reduction for side in overview.shape[:2])
        self.visible = Box.around(config.tile_size / 2, config.tile_size / 2, width, height)
        score, off_target, *maps, contents = vars(tile.truth).values()
        traits, deciding, relevant = map(self._by_cell, maps)
        self.truth = Truth(score, off_target, traits, deciding, relevant, self._turned(contents))

    def look(self, x: float, y: float) -> Density:
        config, pixels = self._config, self._tile.pixels
        size, pitch = config.glimpse_size, config.reductions[-1]
        offset = np.array([x, y]) - config.tile_size / 2
        if self._rng:
            offset += self._rng.uniform(-_JITTER, _JITTER, 2)
        offset = np.where(self._flips, -offset, offset)[:: -1 if self._transposed else 1]
        x, y = (np.array(pixels.shape[1::-1]) / 2 + offset / pitch).tolist()
        box = Box.around(x, y, size, size)
        inside = box.clipped(whole := Box(0, 0, *pixels.shape[1::-1]))
        window = np.full((size, size, 3), 255, np.uint8)
        window[inside.slices_in(box)] = pixels[inside.slices_in(whole)]
        wide = self._density(self._turned(window))
        margin = (size - size * config.reductions[0] // pitch) // 2
        crops = (wide[margin : size - margin, margin : size - margin], wide)
        binned = (size // config.binning,) * 2
        return np.stack([cv2.resize(crop, binned) for crop in crops])

    def _density(self, pixels: RGB) -> Density:
        return np.asarray(cv2.LUT(pixels, self._densities), np.float32)

    def _turned(self, pixels: np.ndarray) -> np.ndarray:
        if self._transposed:
            pixels = np.asarray(cv2.transpose(pixels))
        across, down = self._flips
        if across or down:
            pixels = np.asarray(cv2.flip(pixels, -1 if across and down else int(across)))
        return pixels

    def _by_cell(self, values: np.ndarray) -> np.ndarray:
        grid = values.reshape(self._config.cells, self._config.cells, -1)
        grid = grid.swapaxes(0, 1) if self._transposed else grid
        across, down = np.where(self._flips, -1, 1)
        return grid[::down, ::across].reshape(values.shape)


class StoredBatches(Batches):
    """Draws from `kept` tiles, of which the oldest makes way every `reuses` episodes, if any.

    `tile` makes a tile from its number, so a resumed run meets the same ones. It is called on
    another thread, a little ahead of need, until the `with` block ends.
    """

    def __init__(
        self, tile: Callable[[int], StoredTile], config: TrainingConfig, kept: int, reuses: int = 0
    ) -> None:
        self._tile, self._config, self._kept, self._reuses = tile, config, kept, reuses
        self._renderer = ThreadPoolExecutor(1)
        self._tiles: dict[int, Future[StoredTile]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._renderer.shutdown(cancel_futures=True)

    def batch(self, step: int) -> tuple[FieldList, list[Truth]]:
        config = self._config
        first = step * config.batch_size // self._reuses if self._reuses else 0
        self._tiles = {
            number: self._tiles.get(number) or self._renderer.submit(self._tile, number)
            for number in range(first, first + self._kept + _AHEAD * bool(self._reuses))
        }
        rng = np.random.default_rng([config.seed, step])
        numbers = first + rng.integers(self._kept, size=config.batch_size)
        fields = [StoredField(self._tiles[n].result(), config.agent, rng) for n in numbers]
        return FieldList(fields), [field.truth for field in fields]
