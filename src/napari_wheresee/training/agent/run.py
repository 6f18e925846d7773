"""A whole run: labelled images in, a model folder out."""

import hashlib
import logging
import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.files import write_text
from napari_wheresee.common.progress import Progress
from napari_wheresee.models.config import ModelConfig
from napari_wheresee.models.folder import Model, save_model
from napari_wheresee.networks.devices import choose_device
from napari_wheresee.slides.identity import content_of
from napari_wheresee.training.agent import card
from napari_wheresee.training.agent.loop import train_agent
from napari_wheresee.training.agent.validation import HeldOutTiles, fit_temperature
from napari_wheresee.training.checkpoint import Checkpoint
from napari_wheresee.training.config import TrainingConfig
from napari_wheresee.training.data import splits
from napari_wheresee.training.data.batches import Batches, batches_for
from napari_wheresee.training.data.curriculum import Curriculum
from napari_wheresee.training.data.labels import OFF_TARGET, LabelledImage
from napari_wheresee.training.data.real.specimens import Specimen, warn_of_unused_parts
from napari_wheresee.training.output_folder import claim

_log = logging.getLogger(__name__)

SETTINGS_FILE = "settings.json"
# Holds the checkpoint and the drawn swatches until the run ends.
_UNFINISHED = "unfinished"


@dataclass(frozen=True)
class Hardware:
    """The device and the number of worker processes. None has one chosen automatically."""

    device: str | None = None
    workers: int | None = None


def train(
    images: Sequence[LabelledImage],
    folder: Path,
    config: TrainingConfig,
    progress: Progress,
    description: str | None = None,
    hardware: Hardware | None = None,
) -> Model:
    """Train a model and save it. `description` names the images, for the dock and model card."""
    hardware = hardware or Hardware()
    device = choose_device(hardware.device)
    learnt, held_out = splits.held_out(images, config.validation_share, config.seed)
    _check_classes(learnt, config)
    claim(folder)
    checkpoint = Checkpoint(folder / "checkpoint.safetensors", fingerprint(images, config))
    if steps := checkpoint.check():
        _log.info("Resuming after step %d.", steps)
    _log.info("Training on %s with %d images; %d are held out.", device, len(learnt), len(held_out))
    # On a processor alone, the network needs the cores as much as the tiles do.
    spare = (os.cpu_count() or 1) // 2 - 1 if device.type == "cpu" else (os.cpu_count() or 1) - 1
    with batches_for(config, spare if hardware.workers is None else hardware.workers) as batches:
        specimens = prepare([*learnt, *held_out], config, batches, progress)
        curriculum = Curriculum(specimens[: len(learnt)], config, folder / _UNFINISHED)
        if config.synthetic_share:
            stock = curriculum.synthetic.stock
            for done, _ in enumerate(batches.map(stock.store, stock.names), 1):
                progress("drawing cells", done, len(stock.names))
        batches.use(curriculum)
        tiles = HeldOutTiles(specimens[len(learnt) :], config) if held_out else None
        validate = tiles.figures if tiles else None
        agent = train_agent(batches, config, checkpoint, progress, device, validate)
    agent.cpu()
    temperature, checks = None, "No cases were held out, so it is neither checked nor calibrated."
    if tiles:
        logits, grades = tiles.logits(agent)
        temperature = fit_temperature(logits, grades)
        checks = card.validation(held_out, logits, grades)
    synthetic = ", and synthetic tiles" if config.synthetic_share else ""
    start = f", starting from {Path(config.start_from).name}" if config.start_from else ""
    described = ModelConfig(
        name=folder.resolve().name,
        marker=config.marker,
        classes=config.classes,
        trained_on=f"{description or f'{len(learnt)} scored images'}{synthetic}{start}",
        agent=config.agent,
        knows_off_target=bool(synthetic) or any(i.label == OFF_TARGET for i in learnt),
        temperature=temperature,
    )
    model = Model.of(described, agent)
    write_text(folder / SETTINGS_FILE, config.model_dump_json(indent=2) + "\n")
    card.write(folder, described, learnt, checks)
    save_model(model, folder)
    checkpoint.path.unlink()
    shutil.rmtree(folder / _UNFINISHED, ignore_errors=True)
    _log.info("Wrote the model to %s.", folder)
    return model


def fingerprint(images: Sequence[LabelledImage], config: TrainingConfig) -> str:
    listed = [
        (i.path.name, content_of(i.path), i.label, i.mpp, i.region, i.case, i.use) for i in images
    ]
    return hashlib.sha256(f"{config.model_dump_json()} {listed}".encode()).hexdigest()


def prepare(
    images: Sequence[LabelledImage], config: TrainingConfig, batches: Batches, progress: Progress
) -> list[Specimen]:
    specimens = []
    for specimen in batches.map(partial(Specimen, config=config), images):
        specimens.append(specimen)
        progress("finding tissue", len(specimens), len(images))
    warn_of_unused_parts(specimens)
    return specimens


def _check_classes(images: Sequence[LabelledImage], config: TrainingConfig) -> None:
    labels = {image.label for image in images}
    missing = [name for name in config.classes if name not in labels]
    # Synthetic tiles can stand in for some scores, or for all.
    if missing and (not config.synthetic_share or (not labels and config.synthetic_share < 1)):
        raise WhereSeeError(f"Cannot train: no image to train on has the score {missing[0]}.")
