"""Focus tiles rendered whole, once, so that many runs can share them."""

from pathlib import Path

import cv2
import numpy as np

from napari_wheresee.agent.config import AgentConfig
from napari_wheresee.agent.field import FieldList
from napari_wheresee.files import replacing
from napari_wheresee.geometry import Box
from napari_wheresee.tissue.stains import Density, optical_density, to_pixels
from napari_wheresee.training.batches import Batches
from napari_wheresee.training.config import TrainingConfig
from napari_wheresee.training.scenes import SceneMaker
from napari_wheresee.training.synthetic.layers import Crop
from napari_wheresee.training.synthetic.scene import Truth

SIDE, BLOCK = AgentConfig().tile_size, 256
GLASS = (255, 255, 255)


def render(number: int, maker: SceneMaker, seed: int, folder: Path) -> None:
    if (folder / f"{number}.npz").exists():
        return
    scene = maker.make_focus(np.random.default_rng([seed, number]))
    middles = range(BLOCK // 2, SIDE, BLOCK)
    blocks = [
        [to_pixels(scene.crop(Crop(x, y, BLOCK, 1)), GLASS) for x in middles] for y in middles
    ]
    with replacing(folder / f"{number}.npy") as scratch:
        np.save(scratch, np.vstack([np.hstack(row) for row in blocks]))
    with replacing(folder / f"{number}.npz") as scratch:
        np.savez(scratch, context=scene.context, **vars(scene.truth))


class StoredTile:
    """A `Field`, in one of its eight orientations."""

    visible = Box(0, 0, SIDE, SIDE)

    def __init__(self, folder: Path, number: int, config: AgentConfig, turn: int = 0) -> None:
        def turned(image: np.ndarray) -> np.ndarray:
            return np.rot90(image[::-1] if turn >= 4 else image, turn)

        def by_cell(values: np.ndarray) -> np.ndarray:
            return turned(values.reshape(config.cells, config.cells, -1)).reshape(values.shape)

        self._config = config
        self._pixels = turned(np.load(folder / f"{number}.npy", mmap_mode="r"))
        with np.load(folder / f"{number}.npz") as kept:
            self.context = np.ascontiguousarray(turned(kept["context"]))
            maps = (by_cell(kept["traits"]), by_cell(kept["deciding"]))
            self.truth = Truth(int(kept["score"]), False, *maps)

    def look(self, x: float, y: float) -> Density:
        size, crops = self._config.glimpse_size, []
        for reduction in self._config.reductions:
            box = Box.around(x, y, size * reduction, size * reduction)
            inside = box.clipped(self.visible)
            pixels = np.full((box.height, box.width, 3), 255, np.uint8)
            pixels[inside.slices_in(box)] = self._pixels[inside.slices_in(self.visible)]
            pixels = cv2.resize(pixels, (size, size), interpolation=cv2.INTER_AREA)
            crops.append(optical_density(pixels, GLASS))
        return np.stack(crops)


class StoredBatches(Batches):
    def __init__(self, folder: Path, count: int, config: TrainingConfig) -> None:
        self._folder, self._count, self._config = folder, count, config

    def batch(self, step: int) -> tuple[FieldList, list[Truth]]:
        config = self._config
        rng = np.random.default_rng([config.seed, step])
        draws = rng.integers((self._count, 8), size=(config.batch_size, 2))
        tiles = [StoredTile(self._folder, number, config.agent, turn) for number, turn in draws]
        return FieldList(tiles), [tile.truth for tile in tiles]
