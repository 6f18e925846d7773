"""Gives runs/her2 the temperature that fits each fold's model to the cores that it never saw."""

from pathlib import Path

import numpy as np

from napari_wheresee import load_model
from napari_wheresee.files import write_text
from napari_wheresee.models.config import CONFIG_FILE, read_config
from napari_wheresee.training.config import TrainingConfig
from napari_wheresee.training.labels import read_labels
from napari_wheresee.training.specimens import Specimen
from napari_wheresee.training.splits import folds_by_case
from napari_wheresee.training.validation import HeldOutTiles, fit_temperature

RUNS, TILES_A_CORE = Path("runs"), 48
TRAINED_ON = (
    "8 gastro-oesophageal HER2 cores and 2 slides of other markers (no breast tissue), "
    "and synthetic tiles"
)

images, config, answers = read_labels(RUNS / "data/labels.csv").images, TrainingConfig(), []
for number, (_, unseen) in enumerate(folds_by_case(images, 4, config.seed), 1):
    agent = load_model(RUNS / f"folds/fold-{number}").agent
    # The three cores too hard to train on count too: users will have such cases.
    for image in unseen:
        tiles = HeldOutTiles([Specimen(image, config)], config, TILES_A_CORE)
        answers.append(tiles.logits(agent))
logits, grades = map(np.concatenate, zip(*answers, strict=True))
temperature = fit_temperature(logits, grades)
print(
    f"{(logits.argmax(axis=1) == grades).sum()} of {len(grades)} right; temperature {temperature}"
)
changes = {"temperature": temperature, "trained_on": TRAINED_ON}
described = read_config(RUNS / "her2").model_copy(update=changes)
write_text(RUNS / "her2" / CONFIG_FILE, described.model_dump_json(indent=2) + "\n")
