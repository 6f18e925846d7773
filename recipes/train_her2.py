"""Trains the bundled agent and its temperature. See recipes/train-her2."""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from napari_wheresee.agent.episode import rollout
from napari_wheresee.agent.network import Agent
from napari_wheresee.cli.progress import progress_display
from napari_wheresee.common.progress import Progress
from napari_wheresee.models.config import ModelConfig
from napari_wheresee.models.folder import Model, save_model
from napari_wheresee.networks.devices import choose_device
from napari_wheresee.training.agent.loop import train_agent
from napari_wheresee.training.agent.validation import HeldOutTiles, fit_temperature
from napari_wheresee.training.checkpoint import Checkpoint
from napari_wheresee.training.config import TrainingConfig
from napari_wheresee.training.data.labels import read_labels
from napari_wheresee.training.data.real.specimens import Specimen

import agent_data
from agent_data import CONFIG, DEEPER
from bundled_training.stored import StoredBatches, StoredField, StoredTile


class Stage(NamedTuple):
    name: str
    config: TrainingConfig
    first_tile: int
    # The tiles that are held at once, and the episodes that each serves.
    kept: int
    reuses: int


FIRST, SECOND = Stage("agent", CONFIG, 0, 600, 44), Stage("deeper", DEEPER, 60_000, 1600, 40)
# Tiles to calibrate on: painted ones, and those of each held-out core that shows any stain.
PAINTED_TILES, TILES_A_CORE, STAINED_CORES = 400, 48, ("core_aeb277c9", "core_f8a2cea0")
TRAINED_ON = (
    "real tissue with synthetic membranes, 6 gastro-oesophageal HER2 cores, other markers and "
    "drawn cells (no real breast HER2 staining)"
)


def model_config(config: TrainingConfig, temperature: float | None = None) -> ModelConfig:
    return ModelConfig(
        name="her2",
        marker=config.marker,
        classes=config.classes,
        trained_on=TRAINED_ON,
        agent=config.agent,
        temperature=temperature,
    )


def trained(stage: Stage, runs: Path, progress: Progress, start: Agent | None = None) -> Agent:
    config, folder = stage.config, runs / stage.name
    if start:
        save_model(Model.of(model_config(config), start), folder / "start")
        config = config.model_copy(update={"start_from": str(folder / "start")})
    checkpoint = Checkpoint(folder / "checkpoint.safetensors", config.model_dump_json())
    tiles = agent_data.TrainingTiles(runs, config)
    with StoredBatches(
        lambda n: tiles(stage.first_tile + n), config, stage.kept, stage.reuses
    ) as batches:
        return train_agent(batches, config, checkpoint, progress, choose_device()).cpu()


def grown(first: Agent) -> Agent:
    """The second stage's network, which reads glimpses just as `first` does."""
    torch.manual_seed(DEEPER.seed)
    agent = Agent(DEEPER.agent, len(DEEPER.classes)).eval().requires_grad_(False)
    agent.reading.load_state_dict(first.reading.state_dict())
    return agent


def temperature_of(agent: Agent, runs: Path) -> float:
    maker, answers = agent_data.painted(runs, "calibration", CONFIG), []
    for number in range(PAINTED_TILES):
        tile = StoredTile.of(maker.make(np.random.default_rng([CONFIG.seed, number])), CONFIG.agent)
        if not tile.truth.off_target:
            logits = rollout(agent, [StoredField(tile, CONFIG.agent)]).logits[:, -1]
            answers.append((logits.numpy(), [tile.truth.score]))
    for image in read_labels(runs / "data/labels.csv").images:
        if image.case in STAINED_CORES and image.use != "train":
            tiles = HeldOutTiles([Specimen(image, CONFIG)], CONFIG, TILES_A_CORE)
            answers.append(tiles.logits(agent))
    return fit_temperature(*map(np.concatenate, zip(*answers, strict=True)))


def main(data: Path, runs: Path, progress: Progress) -> None:
    agent_data.prepare(data, runs)
    first = trained(FIRST, runs, progress)
    agent = trained(SECOND, runs, progress, grown(first))
    config = model_config(DEEPER, temperature_of(agent, runs))
    save_model(Model.of(config, agent), runs / "her2")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("runs", type=Path)
    with progress_display() as display:
        main(**vars(parser.parse_args()), progress=display)
