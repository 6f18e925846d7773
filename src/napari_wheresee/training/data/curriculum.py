"""Which tile an episode gets. It follows from the seed and the episode's place in the run."""

from pathlib import Path

import numpy as np

from napari_wheresee.training.config import TrainingConfig
from napari_wheresee.training.data.real.specimens import Specimen
from napari_wheresee.training.data.real.tiles import RealTiles
from napari_wheresee.training.data.scene_maker import SceneMaker
from napari_wheresee.training.data.synthetic.scene import Scene


class Curriculum:
    def __init__(self, specimens: list[Specimen], config: TrainingConfig, swatches: Path) -> None:
        self.config = config
        self.real = RealTiles(specimens, config)
        self.synthetic = SceneMaker(specimens, config.agent, config.swatches, config.seed, swatches)

    def scene(self, step: int, place: int) -> Scene:
        config = self.config
        rng = np.random.default_rng([config.seed, step, place])
        if rng.random() >= config.synthetic_share:
            return self.real.make(rng)
        if rng.random() < config.focus_share:
            return self.synthetic.make_focus(rng)
        return self.synthetic.make(rng, config.real_share)
