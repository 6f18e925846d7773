"""The paper's caption system: on real H&E, as a check of its decoder, and on a large bag.

Usage: python benchmarks/captions_bags.py [colorectal] [decoder] [memory]
"""

import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from colorectal import DIAGNOSES, captioned_bags, named_right
from common import DATA, GIGAPIXEL, peak_megabytes, require_data

from napari_wheresee import open_slide
from napari_wheresee.captions.bags import patches, timm_models
from napari_wheresee.captions.bags.config import DecoderSizes, Patching
from napari_wheresee.captions.bags.decoder import BagDecoder
from napari_wheresee.captions.bags.encoder import PatchEncoder
from napari_wheresee.captions.bags.words import Words
from napari_wheresee.captions.phrases import text_of
from napari_wheresee.common.progress import unreported
from napari_wheresee.training.captions import evaluation, run
from napari_wheresee.training.captions.loop import Schedule, train_decoder
from napari_wheresee.training.captions.record import Baselines
from napari_wheresee.training.captions.reports import Bag, read_bags, read_reports
from napari_wheresee.training.captions.split import split_cases

ENCODER = "resnet18.a1_in1k"
GASTRIC = DATA / "captions" / "patchgastric"


def show(scores: dict) -> None:
    print(f"  {scores['bags']} test bags of {scores['cases']} cases")
    for name in ("model", "constant_caption", "true_subtype_caption"):
        print(f"  {name}: " + ", ".join(f"{k} {v['mean']:.3f}" for k, v in scores[name].items()))


def colorectal() -> None:
    print("Colorectal biopsies: real H&E, with text made from the diagnoses")
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch:
        bags = captioned_bags()
        split = split_cases(bags, 0)
        test = [bag for bag in bags if split[bag.case] == "test"]
        rest = [bag for bag in bags if split[bag.case] != "test"]
        commonest = Counter(bag.text for bag in rest).most_common(1)[0][0]
        shuffled = [
            replace(bag, text=rest[other].text)
            for bag, other in zip(rest, rng.permutation(len(rest)), strict=True)
        ]

        def captions_after(training: list[Bag], name: str) -> list[str]:
            recipe = run.Recipe(ENCODER, Patching(), Schedule(batch_size=8, epochs=20))
            run.train([*training, *test], Path(scratch, name), recipe, unreported)
            result = evaluation.evaluate(test, Path(scratch, name), unreported, beam=3)
            if training is rest:
                show(result["overall"])
            return [each["caption"] for each in result["captions"]]

        captions = captions_after(rest, "model")
        swapped = [named_right(test, rng.permutation(captions)) for _ in range(1000)]
        for name, right in {
            "model": named_right(test, captions),
            "commonest answer": named_right(test, [commonest] * len(test)),
            "test bags shuffled, mean of 1,000": np.mean(swapped),
            "trained on shuffled bags": named_right(test, captions_after(shuffled, "control")),
        }.items():
            print(f"  right diagnosis, {name}: {right:.0f} ({right / len(test):.1%})")
        for words in DIAGNOSES.values():
            pairs = [pair for pair in zip(test, captions, strict=True) if pair[0].subtype == words]
            print(f"    {words}: {named_right(*zip(*pairs, strict=True))} of {len(pairs)}")


def decoder() -> None:
    print("A check of the decoder: real captions, with stand-in features that give the subtype")
    bags = read_reports(GASTRIC / "captions.csv")
    split = split_cases(bags, 0)
    training, validation, test = (
        [bag for bag in bags if split[bag.case] == part] for part in ("train", "validation", "test")
    )
    subtypes = sorted({bag.subtype for bag in bags})

    def stand_in(bag: Bag, _view: int = 0) -> torch.Tensor:
        return torch.eye(len(subtypes))[subtypes.index(bag.subtype)].repeat(1, 1, 8)

    schedule = Schedule(batch_size=16, epochs=8)
    model, _ = train_decoder(training, validation, stand_in, schedule, unreported)
    captions = [text_of(model.describe([stand_in(bag)])) for bag in test]
    show(evaluation.summarise(test, captions, Baselines.learnt_from(training))["overall"])
    files = read_bags(GASTRIC, None)[0].files
    encoder = PatchEncoder(timm_models.folder_of(ENCODER))
    features = torch.cat(list(encoder.encode(patches.read_files(files, Patching(), None), 3)))
    print(f"  the real patches through {ENCODER}: {tuple(features.shape)}")


def memory() -> None:
    print("A bag cut from the gigapixel slide, each in a new process, with an untrained decoder")
    for count in (100, 1000):
        subprocess.run([sys.executable, __file__, f"--bag={count}"], check=True)


def one_bag(count: int) -> None:
    patching, encoder = Patching(), PatchEncoder(timm_models.folder_of(ENCODER))
    words = Words.learnt_from(bag.text for bag in read_reports(GASTRIC / "captions.csv"))
    model = BagDecoder(words, encoder.feature_size, DecoderSizes()).eval()
    # It never ends a caption early, which is the worst case.
    model.word.bias.data[0] = -1000
    with open_slide(GIGAPIXEL) as slide:
        boxes = (patches.tissue_patches(slide, patching) * 2)[:count]
        before = peak_megabytes()
        model.describe(encoder.encode(patches.read_boxes(slide, boxes, patching), patching.cells))
    print(
        f"  {len(boxes)} patches: peak {peak_megabytes():.0f} "
        f"MB, {peak_megabytes() / before:.2f} times the {before:.0f} MB before the first patch"
    )


if __name__ == "__main__":
    require_data()
    for part in sys.argv[1:] or ["colorectal", "decoder", "memory"]:
        if part.startswith("--bag="):
            one_bag(int(part.removeprefix("--bag=")))
        else:
            {"colorectal": colorectal, "decoder": decoder, "memory": memory}[part]()
