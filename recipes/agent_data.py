"""The tiles that the bundled agent is trained, calibrated and tested on."""

from collections.abc import Iterator
from pathlib import Path

import gather
import numpy as np

from napari_wheresee import load_model
from napari_wheresee.training.config import TrainingConfig, gather_settings, merge_settings
from napari_wheresee.training.data.labels import read_labels
from napari_wheresee.training.data.real.specimens import Specimen
from napari_wheresee.training.data.real.tiles import RealTiles
from napari_wheresee.training.data.scene_maker import SceneMaker
from napari_wheresee.training.data.synthetic.stock import Stock

from bundled_training.painted.painting import Tissues
from bundled_training.painted.scenes import PaintedScenes
from bundled_training.sections.canvas import Canvas
from bundled_training.sections.outlines import Outlines
from bundled_training.sections.section import Section
from bundled_training.sections.storing import read_canvases, write_canvases
from bundled_training.stored import StoredTile
from cell_data import bcss, brecahad, density_of, of_ihc, outlined_fields, tnbc


def _stage(name: str, before: TrainingConfig | None = None) -> TrainingConfig:
    own = gather_settings("default", Path(__file__).with_name(name), {})
    return TrainingConfig.of(merge_settings(before.model_dump() if before else {}, own))


CONFIG = _stage("her2.toml")
DEEPER = _stage("her2-deeper.toml", CONFIG)
# By case. All other cases are trained on.
HELD_OUT = {
    "calibration": (
        *("groupC", "TCGA-AO-A12F", "TCGA-GM-A2DB"),
        *("core_aeb277c9", "core_f8a2cea0", "core_726fa489"),
    ),
    "test": (
        *("TCGA-A2-A3XX", "groupD", "TCGA-LL-A73Y", "TCGA-OL-A66I"),
        *("core_ccb66c10", "core_ac717549", "helicobacterpylori"),
    ),
}
# Their own membranes are rescaled. They would show through any that were painted over them.
STAINED, STAINED_IN_PART = ("core_a1f1510c", "CD20"), "CLDN0042"
# Of the training tiles. The others are real membranes, as scored or re-stained, and drawn cells.
PAINTED_SHARE = 0.75
# From this tile on, this share is of cores as they were scored. Gastric 2+ and 3+ are paler than
# painted ones, and would otherwise come out a grade too low.
FIRST_AS_SCORED, AS_SCORED_SHARE = 4_400, 0.1


def part_of(case: str) -> str:
    return next((part for part, cases in HELD_OUT.items() if case in cases), "training")


def cd20(data: Path) -> Iterator[Section]:
    for name in ("membrane-ihc/cd20-1.jpg", "membrane-ihc/cd20-2.jpg"):
        yield of_ihc(name, "CD20", density_of(data / name, 0.263), Outlines(stained=0.3))


READERS = (tnbc, bcss, brecahad, outlined_fields, cd20)


def prepare(data: Path, runs: Path) -> None:
    """Finds the nuclei of every section, which takes three minutes, unless that has been done."""
    if (runs / "data/labels.csv").exists():
        return
    if not (runs / "canvases").exists():
        sections = (each for read in READERS for each in read(data))
        write_canvases(sections, load_model().finder, runs / "canvases")
    gather.main(data, runs / "data")


def canvases(runs: Path, part: str) -> list[Canvas]:
    return [each for each in read_canvases(runs / "canvases") if part_of(each.case) == part]


def painted(runs: Path, part: str, config: TrainingConfig) -> PaintedScenes:
    seed = config.seed + ("training", *HELD_OUT).index(part)
    stock = Stock(config.swatches, seed, runs / "swatches")
    own = canvases(runs, part)
    plain = [each for each in own if each.case not in STAINED]
    stained = [
        c for c in own if c.case in STAINED or (c.case == STAINED_IN_PART and c.is_indelible)
    ]
    return PaintedScenes(Tissues(plain, stained), config.agent, stock)


class TrainingTiles:
    """Each follows from its number."""

    def __init__(self, runs: Path, config: TrainingConfig) -> None:
        images = read_labels(runs / "data/labels.csv").images
        own = [i for i in images if i.use != "test" and part_of(i.case) == "training"]
        specimens = [Specimen(image, config) for image in own]
        self._config, self._painted = config, painted(runs, "training", config)
        self._cores = RealTiles([s for s in specimens if s.image.case.startswith("core")], config)
        self._others = SceneMaker(
            specimens, config.agent, config.swatches, config.seed, runs / "swatches"
        )

    def __call__(self, number: int) -> StoredTile:
        config = self._config
        rng = np.random.default_rng([config.seed, number, 0])
        if number >= FIRST_AS_SCORED and rng.random() < AS_SCORED_SHARE:
            scene = self._cores.make(rng)
            # A stored tile must be centred.
            while min(scene.visible[2:]) < config.agent.tile_size:
                scene = self._cores.make(rng)
        elif rng.random() >= PAINTED_SHARE:
            scene = self._others.make(rng, config.real_share)
        elif rng.random() < config.focus_share:
            scene = self._painted.make_focus(rng)
        else:
            scene = self._painted.make(rng)
        return StoredTile.of(scene, config.agent)
