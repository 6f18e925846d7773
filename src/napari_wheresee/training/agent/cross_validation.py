"""Cross-validation by case: a model for each fold, trained without that fold's cases."""

import logging
from collections.abc import Sequence
from pathlib import Path

from napari_wheresee.assays import assay_for
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.files import write_text
from napari_wheresee.common.progress import Progress, prefix_progress
from napari_wheresee.models.config import CONFIG_FILE
from napari_wheresee.models.folder import Model, load_model
from napari_wheresee.models.method import AGENT_ALONE, Choice
from napari_wheresee.training.agent import run
from napari_wheresee.training.config import TrainingConfig
from napari_wheresee.training.data.labels import LabelledImage
from napari_wheresee.training.data.splits import folds_by_case, warn_of_untrained
from napari_wheresee.training.evaluation.figures import Evaluation
from napari_wheresee.training.evaluation.metrics import evaluation_of
from napari_wheresee.training.evaluation.predictions import predict

_log = logging.getLogger(__name__)

_ORIGIN_FILE = "origin.txt"


def fold_model(
    images: Sequence[LabelledImage],
    folder: Path,
    config: TrainingConfig,
    progress: Progress,
    hardware: run.Hardware,
) -> Model:
    """Train a fold's model, or load the one that an earlier, interrupted evaluation finished."""
    origin, noted = run.fingerprint(images, config), folder / _ORIGIN_FILE
    if not (folder / CONFIG_FILE).exists():
        write_text(noted, origin)
        return run.train(images, folder, config, progress, hardware=hardware)
    if not noted.exists() or noted.read_text(encoding="utf-8") != origin:
        raise WhereSeeError(
            f"Cannot use {folder}: it holds a model of other labels or settings; "
            "choose another --out."
        )
    return load_model(folder)


def cross_validate(
    images: Sequence[LabelledImage],
    count: int,
    out: Path,
    config: TrainingConfig,
    progress: Progress,
    hardware: run.Hardware,
    choice: Choice = AGENT_ALONE,
) -> Evaluation:
    assay_for(config.marker, config.classes, choice.assay)
    warn_of_untrained(images)
    predictions = []
    for number, (learnt, tested) in enumerate(folds_by_case(images, count, config.seed), 1):
        _log.info("Fold %d: %d images to train on, %d to test.", number, len(learnt), len(tested))
        in_fold = prefix_progress(progress, f"fold {number}")
        model = fold_model(learnt, out / f"fold-{number}", config, in_fold, hardware)
        predictions += predict(tested, model.choosing(choice), in_fold, number)
    return evaluation_of(predictions, model.config, "one for each fold", choice.assay)
