"""What calibrating gains on real and on simulated laboratories, always on cases left out.

Usage: python benchmarks/calibration.py [PLOT.png]
The plot shows accuracy against the number of cases. It takes about six minutes.
"""

import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from common import require_data
from laboratories import BREAST, SHIFTS, Image, real_images, slide_of
from matplotlib.figure import Figure

from napari_wheresee import score_slide
from napari_wheresee.assays import ASSAYS, DEFAULT
from napari_wheresee.calibration.calibrating import calibrate
from napari_wheresee.calibration.fitting import Fitting
from napari_wheresee.calibration.response import Response, profile_of
from napari_wheresee.calibration.scored_slide import KnownSlide, ScoredSlide
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.record import Review
from napari_wheresee.review.stamp import SlideStamp
from napari_wheresee.scoring.results.decided import SlideResult
from napari_wheresee.slides import Slide
from napari_wheresee.training.evaluation.baseline import dab_peak
from napari_wheresee.training.evaluation.metrics import ranges_of
from napari_wheresee.training.evaluation.page import ranges_text

DRAWS, CASES, SIZES, WRONG = 60, 12, (5, 8, 12, 16, 20), 0.1


class Known(NamedTuple):
    slide: KnownSlide
    scored: ScoredSlide
    response: Response | None
    default: SlideResult
    dab: float

    def labelled(self, score: str) -> "Known":
        return self._replace(slide=replace(self.slide, score=score))


def known(image: Image, shift: Callable[[Slide], np.ndarray] | None = None) -> Known:
    with slide_of(image, shift) as slide:
        score_map = score_slide(slide, assay=image.assay).origin.scored
        findings = Findings(Review(slide=SlideStamp.of(slide), score_map=score_map), "")
        scored, dab = ScoredSlide.of(findings), dab_peak(slide, slide.bounds)
    facts = image.path.name, image.path, image.case, image.score
    labelled = KnownSlide(*facts, lambda _: scored, image.percent)
    return Known(labelled, scored, Response.of(scored), scored.result(), dab)


def on_real(laboratories: dict[str, list[Known]]) -> None:
    print("Real laboratories: before and after, with each case left out")
    totals = defaultdict(lambda: np.zeros(4, int))
    for name, images in laboratories.items():
        assay = ASSAYS[images[0].default.assay or ""]
        found = calibrate(name, [each.slide for each in images], assay).validation
        stages = found.before, found.after
        right = [each.agreement.right for each in stages]
        print(f"  {name}: {found.images} images of {found.cases} cases; fits {found.fitted}")
        print(f"    right {right}, commonest {found.commonest}")
        for each in stages:
            error = f" {each.mean_error:.1f} points off." if each.mean_error else ""
            print(f"    {ranges_text(each.ranges, found.images)}{error}")
        for group in (assay.marker, "all"):
            totals[group] += found.images, *right, found.commonest
    for group, (images, before, after, commonest) in totals.items():
        gain = 100 * (after - before) / images
        print(f"  {group}: {before} to {after} of {images} ({gain:+.1f}); commonest {commonest}")


def by_a_stricter_reader(images: Sequence[Known]) -> list[Known]:
    """The paler half of each score's images, by their DAB alone, get the next lower score."""
    stricter = []
    for each in images:
        usual = np.median([e.dab for e in images if e.slide.score == each.slide.score])
        grade = DEFAULT.scores.index(each.slide.score) - (each.dab < usual)
        stricter.append(each.labelled(DEFAULT.scores[max(0, grade)]))
    return stricter


def trial(
    images: Sequence[Known], plain: Sequence[Known], cases: int, wrong: float = 0
) -> np.ndarray:
    """Return the shares right without the shift, with it and calibrated, the shares of ranges that
    hold the label, their width, and the shares that are firm, and firm and wrong."""
    names, rows, answers = sorted({each.slide.case for each in images}), [], []
    for draw in range(DRAWS):
        rng = np.random.default_rng(draw)
        drawn = set(rng.permutation(names)[:cases])
        learnt = [each for each in images if each.slide.case in drawn and each.response]
        for at in np.flatnonzero(rng.random(len(learnt)) < wrong):
            others = sorted({*DEFAULT.scores} - {learnt[at].slide.score})
            learnt[at] = learnt[at].labelled(str(rng.choice(others)))
        readers = images[0].scored.scope.basis.readers
        fitting = Fitting([(e.slide, e.response) for e in learnt], DEFAULT, readers)
        profile = profile_of("", DEFAULT, fitting.whole[1])
        for each, original in zip(images, plain, strict=True):
            if each.slide.case not in drawn:
                result, label = each.scored.result(profile), each.slide.score
                before = (e.default.score == e.slide.score for e in (original, each))
                rows.append((*before, result.score == label))
                answers.append((label, result.plausible, result.category))
    ranges = ranges_of(answers, DEFAULT)
    shares = np.divide([ranges.hold_label, ranges.firm, ranges.firm_and_wrong], len(answers))
    return np.array([*np.mean(rows, axis=0), shares[0], ranges.mean_width, *shares[1:]])


def line(name: str, figures: np.ndarray) -> str:
    plain, shifted, after, held, width, firm, wrong = figures
    won = (
        f", which wins back {(after - shifted) / (plain - shifted):.0%}" if plain > shifted else ""
    )
    return (
        f"  {name}: {plain:.0%} right, {shifted:.0%} shifted, {after:.0%} calibrated{won}; ranges "
        f"hold {held:.0%}, width {width:.2f}; firm {firm:.0%}, and wrong {wrong:.1%}"
    )


def on_simulated(
    laboratories: dict[str, list[Known]], plain: list[Known], plot: Path | None
) -> None:
    figures = {n: {k: trial(e, plain, k) for k in SIZES} for n, e in laboratories.items()}
    print(f"Simulated laboratories, with {CASES} cases, in {DRAWS} draws")
    print(*(line(name, each[CASES]) for name, each in figures.items()), sep="\n")
    for name, images in laboratories.items():
        answers = [(e.slide.score, e.default.plausible, e.default.category) for e in images]
        print(f"  {name}, by the defaults: {ranges_text(ranges_of(answers, DEFAULT), len(images))}")
    print(line("no shift", trial(plain, plain, CASES)))
    for size in SIZES:
        print(line(f"all five, {size} cases", np.mean([e[size] for e in figures.values()], axis=0)))
    noisy = [trial(each, plain, CASES, WRONG) for each in laboratories.values()]
    print(line(f"all five, with {WRONG:.0%} of the labels wrong", np.mean(noisy, axis=0)))
    if plot:
        draw(figures, plot)


def draw(figures: dict[str, dict[int, np.ndarray]], path: Path) -> None:
    figure = Figure((6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    for name, by_size in figures.items():
        shares = [by_size[CASES][1], *(each[2] for each in by_size.values())]
        axes.plot((0, *SIZES), np.multiply(shares, 100), "o-", label=name)
    plain = next(iter(figures.values()))[CASES][0]
    axes.axhline(100 * plain, color="grey", linestyle="--", label="without the shift")
    axes.set(xlabel="cases calibrated on", ylabel="other cases right, %", xticks=(0, *SIZES))
    axes.legend(frameon=False, ncols=2)
    figure.savefig(path, dpi=110)


def main() -> None:
    require_data()
    images, real = [*real_images()], defaultdict(list)
    for image in images:
        real[image.laboratory].append(known(image))
    on_real(real)
    breast = [image for name in BREAST for image in images if image.laboratory == name]
    plain = [each for name in BREAST for each in real[name]]
    shifted = {name: [known(image, shift) for image in breast] for name, shift in SHIFTS.items()}
    shifted["a stricter reader"] = by_a_stricter_reader(plain)
    on_simulated(shifted, plain, Path(sys.argv[1]) if sys.argv[1:] else None)


if __name__ == "__main__":
    main()
