"""Training tiles cut from scored images, for any marker: each class as often as any other."""

from dataclasses import replace

import numpy as np

from napari_wheresee.agent.field import open_cells
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.tissue.mask import tissue_mask
from napari_wheresee.training.config import TrainingConfig
from napari_wheresee.training.data.labels import OFF_TARGET
from napari_wheresee.training.data.real import tiling
from napari_wheresee.training.data.real.layer import RealLayer, random_turn
from napari_wheresee.training.data.real.specimens import Shelves, Specimen
from napari_wheresee.training.data.synthetic.composition import Composition
from napari_wheresee.training.data.synthetic.laboratory import Dyes, Scanner, log_uniform
from napari_wheresee.training.data.synthetic.scene import Scene, Truth
from napari_wheresee.training.data.synthetic.staining import UNKNOWN, Traits


class RealTiles:
    def __init__(self, specimens: list[Specimen], config: TrainingConfig) -> None:
        self._shelves, self._config = Shelves(specimens), config
        self.labels = [name for name in (*config.classes, OFF_TARGET) if self._shelves.has(name)]

    def make(self, rng: np.random.Generator) -> Scene:
        config, side = self._config, self._config.agent.tile_size
        label = self.labels[int(rng.integers(len(self.labels)))]
        specimen = self._shelves.pick(rng, label)
        turn = random_turn(rng) if config.flips else np.eye(2)
        zoom = log_uniform(rng, 0.85, 1.18) if config.vary_stains else 1
        # Off the grid of cells, so that an image of one tile does not offer the same few crops.
        middle = side / 2 + config.flips * rng.uniform(-0.5, 0.5, 2) * config.agent.cell_size
        layer = RealLayer.placed(specimen, rng.choice(specimen.tiles), middle, turn * zoom)
        scanner = None
        if config.vary_stains:
            layer = replace(layer.redyed(rng, Dyes.random(rng)), gain=rng.uniform(0.9, 1.1))
            scanner = Scanner.random(rng, coarsest=2.2)
        tile = Composition(config.agent, _visible_box(layer, side, config.agent.closest_field))
        tile.add(layer)
        score = 0 if label == OFF_TARGET else config.classes.index(label)
        unknown = np.full((config.agent.cells**2, len(Traits())), UNKNOWN)
        telling = _telling_cells(layer, tile)
        contents = np.full(tile.on_image.shape, UNKNOWN, np.int8)
        truth = Truth(score, label == OFF_TARGET, unknown, telling, telling, contents)
        return Scene(tile.stack, tile.visible, truth, config.agent, rng, scanner)


def _visible_box(layer: RealLayer, side: int, least: int) -> Box:
    corners = np.linalg.solve(layer.orientation, (layer.specimen.region.corners - layer.origin).T)
    start, end = corners.min(axis=1).clip(0, side), corners.max(axis=1).clip(0, side)
    return Box.around(*(start + end) / 2, *np.maximum(end - start, least))


def _telling_cells(layer: RealLayer, tile: Composition) -> np.ndarray:
    """Return the map cells where the label should be visible: on stain, or else on any tissue."""
    context = layer.original(tile.crop)
    telling = tissue_mask(context)
    if layer.specimen.by_stain:
        telling = tiling.dab_filter(telling, tiling.local_brown(context))
    share = tile.share_in_view(telling) * open_cells(tile.visible, tile.config).ravel()
    return share > 0.4 * share.max()
