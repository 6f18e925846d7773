"""A model's captions scored beside the two baselines, overall and by subtype."""

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, pstdev
from typing import Any

from napari_wheresee.captions.bags.model import load_bag_model
from napari_wheresee.captions.phrases import text_of
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.files import read_versioned
from napari_wheresee.common.progress import Progress
from napari_wheresee.training.captions.features import FeatureCache
from napari_wheresee.training.captions.metrics import bleu4, rouge_l, subtype_score
from napari_wheresee.training.captions.record import RECORD_FILE, Baselines, Record
from napari_wheresee.training.captions.reports import Bag

_log = logging.getLogger(__name__)


def evaluate(
    bags: Sequence[Bag],
    folder: Path,
    progress: Progress,
    beam: int,
    every_case: bool = False,
    mpp: float | None = None,
    cache: Path | None = None,
) -> dict[str, Any]:
    """Caption and score the bags, and return what `wheresee captions evaluate --json` prints."""
    model = load_bag_model(folder)
    record = read_versioned(folder / RECORD_FILE, Record)
    unseen = record.unseen(bags)
    chosen = bags if every_case else unseen
    if not chosen:
        raise WhereSeeError("The model was trained on all these cases; --all scores them anyway.")
    if seen := len(bags) - len(chosen):
        _log.warning(
            "Left out %d of %d bags: training used their cases; see --all.", seen, len(bags)
        )
    # The table is judged as a whole, so that one pale bag does not cost the result.
    model.check_files([bag.files[0] for bag in chosen], mpp)
    features = FeatureCache(model.encoder, model.config.patching, mpp, cache)
    captions = []
    for bag in chosen:
        captions.append(text_of(model.decoder.describe([features(bag)], beam)))
        progress("captioning", len(captions), len(chosen))
    return {
        "seen_in_training": len(chosen) - len(unseen),
        **summarise(chosen, captions, record.baselines),
        "captions": [
            {"id": bag.id, "text": bag.text, "caption": caption}
            for bag, caption in zip(chosen, captions, strict=True)
        ],
    }


def summarise(bags: Sequence[Bag], captions: Sequence[str], baselines: Baselines) -> dict[str, Any]:
    answers = {
        "model": dict(zip(bags, captions, strict=True)),
        "constant_caption": dict.fromkeys(bags, baselines.constant),
    }
    subtypes = Counter(bag.subtype for bag in bags if bag.subtype)
    if subtypes:
        known = {name.casefold(): text for name, text in baselines.by_subtype.items()}
        answers["true_subtype_caption"] = {
            bag: known.get(bag.subtype.casefold(), baselines.constant) for bag in bags
        }

    def group(members: Sequence[Bag]) -> dict[str, Any]:
        scores = {name: _scores(members, given) for name, given in answers.items()}
        return {"bags": len(members), "cases": len({bag.case for bag in members}), **scores}

    return {
        "overall": group(bags),
        "subtypes": {
            name: group([bag for bag in bags if bag.subtype == name])
            for name, _ in subtypes.most_common()
        },
    }


def _scores(bags: Sequence[Bag], given: dict[Bag, str]) -> dict[str, dict[str, float] | None]:
    values = {
        "bleu4": [bleu4(bag.text, given[bag]) for bag in bags],
        "subtype_score": [subtype_score(bag.subtype, given[bag]) for bag in bags if bag.subtype],
        "rouge_l": [rouge_l(bag.text, given[bag]) for bag in bags],
    }
    return {
        name: {"mean": fmean(each), "sd": pstdev(each)} if each else None
        for name, each in values.items()
    }
