"""The caption paper's Table 2, on the colorectal set: encoders, poolings, augmentation and seeds.

Usage: python benchmarks/captions_grid.py [ENCODER...]
Each seed splits the cases anew. An encoder takes about a quarter of an hour on one core.
"""

import sys
from collections import Counter
from functools import cache
from itertools import product
from statistics import fmean, stdev

import numpy as np
import torch
import torch.nn.functional as F
from colorectal import captioned_bags, named_right
from common import require_data

from napari_wheresee.captions.bags import patches, timm_models
from napari_wheresee.captions.bags.config import Patching
from napari_wheresee.captions.bags.encoder import PatchEncoder
from napari_wheresee.captions.phrases import text_of
from napari_wheresee.common.progress import unreported
from napari_wheresee.training.captions.features import view_of
from napari_wheresee.training.captions.loop import Features, Schedule, train_decoder
from napari_wheresee.training.captions.metrics import bleu4
from napari_wheresee.training.captions.reports import Bag
from napari_wheresee.training.captions.split import split_cases

SEEDS = (0, 1, 2)
POOLINGS = {"3×3": 3, "global": 1}
# The side of either encoder's map of a 224 px image. It is kept whole, to serve both poolings.
MAP_SIDE = 7


def features_by_pooling(name: str) -> dict[str, Features]:
    encoder = PatchEncoder(timm_models.folder_of(name))

    @cache
    def pooled(bag: Bag, view: int) -> dict[int, torch.Tensor]:
        images = view_of(patches.read_files(bag.files, Patching(), None), bag, view)
        maps = torch.cat(list(encoder.encode(images, MAP_SIDE))).float()
        maps = maps.transpose(1, 2).unflatten(2, (MAP_SIDE, MAP_SIDE))
        return {
            side: F.adaptive_avg_pool2d(maps, side).flatten(2).transpose(1, 2).contiguous()
            for side in POOLINGS.values()
        }

    return {
        pooling: lambda bag, view, side=side: pooled(bag, view)[side]
        for pooling, side in POOLINGS.items()
    }


def parts(bags: list[Bag], seed: int) -> list[list[Bag]]:
    split = split_cases(bags, seed)
    return [[b for b in bags if split[b.case] == part] for part in ("train", "validation", "test")]


def scores(test: list[Bag], captions: list[str]) -> tuple[float, float]:
    pairs = zip(test, captions, strict=True)
    return fmean(bleu4(b.text, c) for b, c in pairs), named_right(test, captions) / len(test)


def show(title: str, by_seed: list[tuple[float, float]]) -> None:
    bleu, right = np.array(by_seed).T
    print(
        f"| {title} | {bleu.mean():.3f} ± {stdev(bleu):.3f} "
        f"| {100 * right.mean():.0f} ± {100 * stdev(right):.0f} |",
        flush=True,
    )


def main(encoders: list[str]) -> None:
    bags = captioned_bags()
    splits = [parts(bags, seed) for seed in SEEDS]
    print(f"Test bags: {[len(test) for *_, test in splits]}. BLEU-4, and per cent named right.")
    commonest = Counter(bag.text for bag in bags).most_common(1)[0][0]
    show("the commonest caption", [scores(test, [commonest] * len(test)) for *_, test in splits])
    for name in encoders:
        for (pooling, features), copies in product(features_by_pooling(name).items(), (0, 2)):
            by_seed = []
            for seed, (training, validation, test) in zip(SEEDS, splits, strict=True):
                schedule = Schedule(seed=seed, batch_size=8, epochs=20, augmentations=copies)
                model, _ = train_decoder(training, validation, features, schedule, unreported)
                captions = [text_of(model.describe([features(bag, 0)], 3)) for bag in test]
                by_seed.append(scores(test, captions))
            show(f"{name} | {pooling} | {'yes' if copies else 'no'}", by_seed)


if __name__ == "__main__":
    require_data()
    main(sys.argv[1:] or list(timm_models.PRESETS))
