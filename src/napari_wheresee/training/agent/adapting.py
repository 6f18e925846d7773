"""Fine-tuning a model on a few scored images of another laboratory."""

import copy
import logging
import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from napari_wheresee.agent.episode import rollout
from napari_wheresee.agent.network import Agent, Stem
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.progress import Progress, prefix_progress
from napari_wheresee.models.folder import Model, save_model
from napari_wheresee.models.method import AGENT_ALONE
from napari_wheresee.networks.devices import choose_device
from napari_wheresee.training.agent import card, losses, run
from napari_wheresee.training.agent.replay import Seen
from napari_wheresee.training.agent.validation import HeldOutTiles, fit_temperature
from napari_wheresee.training.config import TrainingConfig
from napari_wheresee.training.data import splits
from napari_wheresee.training.data.batches import Batches
from napari_wheresee.training.data.labels import LabelledImage
from napari_wheresee.training.data.real.specimens import Specimen
from napari_wheresee.training.data.real.tiles import RealTiles
from napari_wheresee.training.evaluation.figures import Evaluation
from napari_wheresee.training.evaluation.metrics import evaluation_of
from napari_wheresee.training.evaluation.page import line, write_evaluation
from napari_wheresee.training.evaluation.predictions import Prediction, predict
from napari_wheresee.training.output_folder import claim

_log = logging.getLogger(__name__)

_FOLDS, _BATCH, CALIBRATION_TILES, FEW_IMAGES = 2, 8, 64, 200
# A laboratory differs most in its colours. Learning those first, and leaving the filters alone,
# keeps the features that the refusal of off-target brown depends on.
_STAIN_RATE, _SCORE_RATE, _CORE_RATE = 0.03, 2e-3, 1e-4


class Adapted(NamedTuple):
    before: Evaluation
    # Each image scored by a model adapted without its case.
    after: Evaluation

    @property
    def summary(self) -> str:
        return f"{line('Before', self.before.agent)}.\n{line('After', self.after.agent)}."


def adapt(
    model: Model,
    images: Sequence[LabelledImage],
    folder: Path,
    progress: Progress,
    episodes: int,
    seed: int = 0,
    description: str | None = None,
    device: torch.device | None = None,
) -> Adapted:
    """Measure the agent's gain in two folds by case, then adapt on all images and save that."""
    about, device = model.config, device or choose_device()
    settings = {"marker": about.marker, "classes": about.classes, "agent": about.agent}
    config = TrainingConfig.of(
        settings | {"episodes": episodes, "seed": seed, "vary_stains": False}
    )
    learnt = splits.trainable(images)
    if missing := [name for name in about.classes if name not in {i.label for i in learnt}]:
        raise WhereSeeError(
            f"Cannot adapt: no image has the score {missing[0]}, and the model would forget it."
        )
    folds = splits.folds_by_case(images, _FOLDS, seed)
    claim(folder)
    splits.warn_of_untrained(images)
    splits.warn_of_untested(images)
    _log.info("Adapting %s on %d images, checked in %d folds.", about.name, len(learnt), len(folds))
    specimens = _prepare_specimens(learnt, config, progress)

    def tune(on: Sequence[LabelledImage], progress: Progress) -> Agent:
        chosen = [specimens[image] for image in on if image in specimens]
        return _fine_tune(model.agent, chosen, config, progress, device)

    before: list[Prediction] = []
    after: list[Prediction] = []
    held_out = []
    for number, (train, test) in enumerate(folds, 1):
        in_fold = prefix_progress(progress, f"check {number} of {len(folds)}")
        agent = tune(train, in_fold)
        before += predict(test, model.choosing(AGENT_ALONE), in_fold, number, "scoring before")
        after += predict(
            test, Model.of(about, agent).choosing(AGENT_ALONE), in_fold, number, "scoring after"
        )
        if unseen := [specimens[image] for image in test if image in specimens]:
            held_out.append(HeldOutTiles(unseen, config, CALIBRATION_TILES).logits(agent))
    result = Adapted(*(evaluation_of(each, about, about.name) for each in (before, after)))

    fitted = fit_temperature(*map(np.concatenate, zip(*held_out, strict=True))) if held_out else 1
    source = description or f"{len(specimens)} scored images"
    described = about.model_validate(
        about.model_dump(exclude={"format_version"})
        | {
            "name": folder.resolve().name,
            "trained_on": f"{about.trained_on}, then adapted on {source}",
            # A few images are no ground for more confidence than the model had.
            "temperature": max(fitted, about.temperature or 1),
        }
    )
    adapted = Model.of(described, tune(learnt, progress))
    write_evaluation(result.after, folder)
    checks = f"In two folds by case, on held-out images:\n\n{result.summary}"
    card.write(folder, described, [*specimens], checks)
    save_model(adapted, folder)
    _log.info("Wrote the adapted model to %s.", folder)
    return result


def _prepare_specimens(
    images: Sequence[LabelledImage], config: TrainingConfig, progress: Progress
) -> dict[LabelledImage, Specimen]:
    """Prepare the images. Of a large set, skip unfit ones and take only what episodes can use."""
    if len(images) <= (most := max(FEW_IMAGES, config.episodes)):
        return dict(zip(images, run.prepare(images, config, Batches(), progress), strict=True))
    found, unfit, share = dict[LabelledImage, Specimen](), [], most // len(config.classes)
    taken = Counter[str]()
    for image in (images[at] for at in np.random.default_rng(config.seed).permutation(len(images))):
        if taken[image.label] < share:
            try:
                found[image] = Specimen(image, config)
            except WhereSeeError as error:
                unfit.append(error)
                continue
            taken[image.label] += 1
            progress("finding tissue", len(found), max(most, len(found)))
    if not taken.keys() >= {*config.classes}:
        raise unfit[-1]
    if unfit:
        _log.warning("Left out %d images that cannot be trained on. %s", len(unfit), unfit[0])
    return found


def _fine_tune(
    start: Agent,
    specimens: list[Specimen],
    config: TrainingConfig,
    progress: Progress,
    device: torch.device,
) -> Agent:
    agent = copy.deepcopy(start).to(device).eval().requires_grad_(False)
    stems = [module for module in agent.modules() if isinstance(module, Stem)]
    original = stems[0].unmix.clone()
    # The change of stains, as a matrix exponent: it starts at none, and gains multiply.
    change = torch.zeros_like(original, requires_grad=True)
    groups: list[tuple[list[torch.Tensor], float]] = [
        ([change], _STAIN_RATE),
        (list(agent.score.requires_grad_().parameters()), _SCORE_RATE),
        (list(agent.core.requires_grad_().parameters()), _CORE_RATE),
    ]
    optimiser = torch.optim.Adam([{"params": weights, "lr": rate} for weights, rate in groups])
    steps = math.ceil(config.episodes / _BATCH)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    tiles, rng = RealTiles(specimens, config), np.random.default_rng(config.seed)

    def restain() -> None:
        for stem in stems:
            stem.unmix = original @ torch.matrix_exp(change.cpu()).to(original.device)

    for step in range(steps):
        restain()
        scenes = [tiles.make(rng) for _ in range(_BATCH)]
        targets = losses.Targets.of([scene.truth for scene in scenes], agent.device)
        episode = rollout(agent, scenes)
        seen = Seen(episode.crops, targets.traits_at(episode.cells), *targets[:2])
        loss = losses.classification(
            episode.logits, episode.off_target, seen, config.label_smoothing
        )
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_([w for weights, _ in groups for w in weights], 3)
        optimiser.step()
        schedule.step()
        progress("adapting", step + 1, steps, {"loss": loss.item()})
    with torch.no_grad():
        restain()
    return agent.cpu().requires_grad_(False)
