"""Fits the readers' errors to the real scored images, and reports each laboratory left out.

Usage: python recipes/fit_reader_errors.py DATA_FOLDER [--write]
With --write, the errors of all the laboratories together replace the bundled ones.
"""

import argparse
import itertools
import json
import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from napari_wheresee import open_slide, score_slide
from napari_wheresee.assays import ASSAYS
from napari_wheresee.scoring.decision.deciding import decide
from napari_wheresee.scoring.decision.doubt import ERRORS_FILE, ReaderErrors, spread_of
from napari_wheresee.scoring.decision.evidence import share_margin
from napari_wheresee.scoring.results.decided import SlideResult, Verdict
from napari_wheresee.slides import Slide
from napari_wheresee.slides.arrays import array_source
from napari_wheresee.training.evaluation.metrics import ranges_of
from napari_wheresee.training.evaluation.page import ranges_text

from cell_data import rows_of

TRIED = [
    ReaderErrors(spread / 100, drift / 100)
    for spread, drift in itertools.product(range(10, 50, 2), range(0, 80, 5))
]
# No category may be firm and wrong, even with errors that are smaller by this factor.
SAFETY = 0.9
# A log likelihood that is lower by this lies one standard error from the best.
AS_LIKELY = 0.5
# Their licence lets them be evaluated, but nothing be fitted to them.
PATCHES, PATCH_MPP = "BCI patches", 0.92
# Each crop is also read with its densities multiplied, with and without a camera's sharpening.
RESTAININGS = [*itertools.product((0.6, 1.8), (False, True))]


class Image(NamedTuple):
    laboratory: str
    label: str
    result: SlideResult
    by_agent_alone: str | None = None
    is_restained: bool = False
    marked_share: float = 0

    def verdict(self, errors: ReaderErrors) -> Verdict:
        result = self.result
        if not result.plausible:
            return result
        return decide(result.evidence, result.cells, result.origin.basis, errors=errors)


def her2_images(data: Path) -> Iterator[Image]:
    folders = {"crops": None, "fields": "fields", "patches": PATCHES}
    for name, laboratory in folders.items():
        for row in rows_of(folder := data / f"her2-breast-{name}"):
            with open_slide(folder / row["path"], float(row.get("mpp", PATCH_MPP))) as slide:
                both, alone = score_slide(slide), score_slide(slide, cells=False)
                image = Image(
                    laboratory or row["path"].split("-")[0], row["score"], both, alone.score
                )
                yield image
                for each in RESTAININGS if name == "crops" else ():
                    yield Image(*image[:2], score_slide(restained(slide, *each)), is_restained=True)


def restained(slide: Slide, factor: float, is_sharpened: bool) -> Slide:
    pixels = 255 * (slide.read_region(*slide.bounds).clip(1) / 255) ** factor
    if is_sharpened:
        pixels = 2 * pixels - cv2.GaussianBlur(pixels, (0, 0), 1.5)
    copy = Slide(array_source([pixels.clip(0, 255).round().astype(np.uint8)]), slide.name)
    copy.pixel_size = slide.pixel_size
    return copy


def ki67_images(data: Path) -> Iterator[Image]:
    for row in rows_of(folder := data / "nuclei/ki67-breast"):
        share = int(row["positive"]) / (int(row["positive"]) + int(row["negative"]))
        yield ki67_image(folder / row["path"], row, row["path"].split("-")[0], share)
    for row in rows_of(folder := data / "nuclei/ki67"):
        share = np.loadtxt(folder / row["points"], delimiter=",", skiprows=1, usecols=2).mean()
        yield ki67_image(folder / row["file"], row, row["repo"], float(share))


def ki67_image(path: Path, row: dict[str, str], laboratory: str, share: float) -> Image:
    with open_slide(path, float(row["mpp"])) as slide:
        result = score_slide(slide, assay="ki67")
    return Image(laboratory, ASSAYS["ki67"].score_at(share), result, marked_share=share)


def fit_to_scores(images: Sequence[Image]) -> ReaderErrors:
    """Of the errors that give the fewest wrong firm categories, return the likeliest. Few images
    have flaws, so of those that are as likely, the one that most distrusts a flaw is taken."""

    def merit(errors: ReaderErrors) -> tuple[int, float]:
        answers = [(each.label, each.verdict(errors)) for each in images]
        smaller = ReaderErrors(*(SAFETY * each for each in errors))
        given = [(e.label, (v := e.verdict(smaller)).plausible, v.category) for e in images]
        chances = [v.score_probabilities[label] for label, v in answers if v.score_probabilities]
        return -ranges_of(given, ASSAYS["her2-breast"]).firm_and_wrong, sum(map(math.log, chances))

    merits = {each: merit(each) for each in TRIED}
    firm, likeliest = max(merits.values())
    tied = [each for each in TRIED if merits[each] >= (firm, likeliest - AS_LIKELY)]
    return max(tied, key=lambda each: (each.drift, merits[each]))


def fit_to_shares(images: Sequence[Image], drift: float) -> ReaderErrors:
    """The spread is the mean distance from the marked share, less what few cells explain. These
    images cannot tell a drift."""
    distances = [
        abs(share_margin(count.positive, each.marked_share))
        - spread_of(count.tumour, ASSAYS["ki67"])
        for each in images
        if each.result.category and (count := each.result.cells)
    ]
    return ReaderErrors(round(float(np.mean(distances)), 2), drift)


def report(title: str, answers: Sequence[tuple[Image, Verdict]], assay: str) -> None:
    right = Counter()
    for image, verdict in answers:
        given = {"both": verdict.score, "count": verdict.count_score, "agent": image.by_agent_alone}
        right.update(reader for reader, score in given.items() if score == image.label)
    commonest = max(Counter(image.label for image, _ in answers).values())
    ranges = ranges_of([(i.label, v.plausible, v.category) for i, v in answers], ASSAYS[assay])
    print(f"{title}: of {len(answers)}, right are {dict(right)}, the commonest label {commonest}.")
    print(f"  {ranges_text(ranges, len(answers))}")


def fit_and_report(
    images: Sequence[Image], assay: str, fit: Callable[[Sequence[Image]], ReaderErrors]
) -> ReaderErrors:
    usable, answers = [each for each in images if each.laboratory != PATCHES], []
    for laboratory in dict.fromkeys(each.laboratory for each in images):
        errors = fit([each for each in usable if each.laboratory != laboratory])
        own = [(each, each.verdict(errors)) for each in images if each.laboratory == laboratory]
        report(f"{laboratory}, by {errors}", [e for e in own if not e[0].is_restained], assay)
        answers += own
    real = [each for each in answers if not each[0].is_restained]
    groups = {
        "All but the patches": [each for each in real if each[0].laboratory != PATCHES],
        "All": real,
        "Restained crops": [each for each in answers if each[0].is_restained],
    }
    for title, group in groups.items():
        if group:
            report(title, group, assay)
    return fit(usable)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    membrane = fit_and_report([*her2_images(options.data)], "her2-breast", fit_to_scores)
    of_shares = partial(fit_to_shares, drift=membrane.drift)
    nucleus = fit_and_report([*ki67_images(options.data)], "ki67", of_shares)
    errors = {"membrane": membrane._asdict(), "nucleus": nucleus._asdict()}
    print(text := json.dumps(errors, indent=2))
    if options.write:
        ERRORS_FILE.write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
