"""A whole run: captioned bags in, a caption model folder out."""

import hashlib
import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from napari_wheresee.captions.bags import patches, timm_models
from napari_wheresee.captions.bags.config import BagConfig, Patching, Stain
from napari_wheresee.captions.bags.encoder import PatchEncoder
from napari_wheresee.captions.bags.model import BagModel, save_bag_model
from napari_wheresee.common.files import write_text
from napari_wheresee.common.progress import Progress
from napari_wheresee.slides.identity import content_of
from napari_wheresee.training.captions.features import FeatureCache
from napari_wheresee.training.captions.loop import Schedule, train_decoder
from napari_wheresee.training.captions.record import RECORD_FILE, Baselines, Record
from napari_wheresee.training.captions.reports import Bag
from napari_wheresee.training.captions.split import Part, split_cases
from napari_wheresee.training.checkpoint import Checkpoint
from napari_wheresee.training.output_folder import check_vacant, claim

_log = logging.getLogger(__name__)

_CARD_FILE = "MODEL_CARD.md"
_SAMPLED_BAGS, _USUAL = 30, 0.9


@dataclass(frozen=True)
class Recipe:
    encoder: str
    patching: Patching
    schedule: Schedule
    # The images' pixel size, where they state none or a wrong one.
    mpp: float | None = None
    # None to tell it from the training images.
    stain: Stain | None = None
    description: str | None = None


def train(
    bags: Sequence[Bag], folder: Path, recipe: Recipe, progress: Progress, cache: Path | None = None
) -> tuple[BagModel, Record]:
    """Train a caption model and save it in `folder`. The test cases are not opened."""
    check_vacant(folder)
    split = split_cases(bags, recipe.schedule.seed)
    training = [bag for bag in bags if split[bag.case] == "train"]
    validation = [bag for bag in bags if split[bag.case] == "validation"]
    stain, patching = _infer_stain_and_patching(training, recipe)
    encoder = PatchEncoder(timm_models.folder_of(recipe.encoder))
    claim(folder)

    listed = [(bag.id, bag.case, bag.text, len(bag.files)) for bag in bags]
    run = f"{encoder.digest} {patching} {recipe.mpp} {recipe.schedule} {listed}"
    fingerprint = hashlib.sha256(run.encode()).hexdigest()
    checkpoint = Checkpoint(folder / "checkpoint.safetensors", fingerprint)
    if epochs := checkpoint.check():
        _log.info("Resuming after epoch %d.", epochs)
    _log.info(
        "Of %d bags, %d train the model and %d choose its epoch; the rest are kept for testing.",
        len(bags),
        len(training),
        len(validation),
    )

    features = FeatureCache(encoder, patching, recipe.mpp, cache)
    views = [(bag, 0) for bag in training + validation]
    views += [(bag, 1 + n) for n in range(recipe.schedule.augmentations) for bag in training]
    for done, (bag, view) in enumerate(views, 1):
        features(bag, view)
        progress("encoding", done, len(views))
    decoder, history = train_decoder(
        training, validation, features, recipe.schedule, progress, checkpoint
    )

    cases = Counter(split.values())
    config = BagConfig(
        name=folder.resolve().name,
        trained_on=recipe.description or f"{len(training)} reports of {cases['train']} cases",
        stain=stain,
        encoder=Path(recipe.encoder).name,
        feature_size=encoder.feature_size,
        patching=patching,
        sizes=recipe.schedule.sizes,
        words=decoder.words,
    )
    baselines = Baselines.learnt_from(training)
    seen = [content_of(bag.files[0]) for bag in training + validation]
    record = Record(split=split, seen_images=seen, baselines=baselines, validation_bleu4=history)
    model = BagModel(config, encoder, decoder)
    write_text(folder / RECORD_FILE, record.model_dump_json(indent=2) + "\n")
    write_text(folder / _CARD_FILE, _card(config, cases, recipe.schedule))
    save_bag_model(model, folder)
    checkpoint.path.unlink()
    _log.info("Wrote the caption model to %s.", folder)
    return model, record


def _infer_stain_and_patching(training: Sequence[Bag], recipe: Recipe) -> tuple[Stain, Patching]:
    """Return the training images' stain, and the size at which slides must be cut to match."""
    stains: Counter[Stain] = Counter()
    sides: Counter[int] = Counter()
    for bag in patches.pick_evenly(training, _SAMPLED_BAGS):
        sample = list(patches.read_files(bag.files, recipe.patching, recipe.mpp, most=4))
        if seen := patches.stain_of(sample):
            stains[seen] += 1
        sides.update(min(1024, *patch.shape[:2]) for patch in sample)
    usual = (stain for stain, count in stains.items() if count >= _USUAL * stains.total())
    stain = recipe.stain or next(usual, Stain.ANY)
    return stain, recipe.patching.model_copy(update={"size": sides.most_common(1)[0][0]})


def _card(config: BagConfig, cases: Counter[Part], schedule: Schedule) -> str:
    return (
        f"# Caption model card: {config.name}\n\n"
        "**For research use only. Not for diagnosis.** It answers any tissue in the words of its "
        "training reports, and nothing checks what it says.\n\n"
        f"Trained on {config.trained_on}, with the frozen encoder {config.encoder}. Stain: "
        f"{config.stain}. Magnification: {config.patching.magnification:g}×. {cases['train']} "
        f"cases trained it and {cases['validation']} chose its epoch; {cases['test']} are kept for "
        "`wheresee captions evaluate`.\n\n"
        f"{RECORD_FILE} names the cases and quotes some reports, and the weights can recite "
        "others: share this folder only as you would share the table.\n\n"
        f"## Settings\n\n```json\n{schedule.model_dump_json(indent=2)}\n```\n"
    )
