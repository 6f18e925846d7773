"""How well the cell finder finds nuclei, and tells tumour from other cells in cases held out.

Usage: python benchmarks/cell_finder.py [RUNS_FOLDER]
The folder is that of `recipes/train-cells fold-1 fold-2 fold-3`. Without it, only the bundled
finder's nuclei are measured.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from common import DATA, require_data
from counted import cell_data, cells_of, finders_by_case, pixels_of
from PIL import Image
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from napari_wheresee.cells.finding import MPP

from bundled_training.sections.section import Label, Section

WITHIN_MICRONS = 5
MUSCLE = "core_ac717549"
# Of the trivial rule, which calls a cell tumour if it is brown.
BROWN = 0.1
FEWEST_FOR_A_CASE = 50


class Called(NamedTuple):
    truth: np.ndarray
    finder: np.ndarray
    brown: np.ndarray


def matched(found: np.ndarray, marked: np.ndarray) -> int:
    """Each nucleus is in one pair at most."""
    far = cdist(found, marked) > WITHIN_MICRONS
    return int((~far[linear_sum_assignment(far)]).sum())


def nuclei(finder: Path | None) -> None:
    folder = DATA / "nuclei/ki67"
    print(f"Nuclei of Ki-67 images, F1 within {WITHIN_MICRONS} µm")
    for title, coarseness, stated in (
        ("as they are", None, 1),
        ("enlarged to 0.1 µm per pixel", 0.1, 1),
        ("reduced to 1.2 µm per pixel", 1.2, 1),
        ("stated 40% too fine", None, 0.6),
        ("stated 40% too coarse", None, 1.4),
    ):
        counts = []
        for row in cell_data.rows_of(folder):
            pixels, own = (
                np.asarray(Image.open(folder / row["file"]).convert("RGB")),
                float(row["mpp"]),
            )
            marked = np.loadtxt(folder / row["points"], delimiter=",", skiprows=1, usecols=(0, 1))
            mpp = coarseness or own
            pixels = cv2.resize(pixels, None, None, own / mpp, own / mpp, cv2.INTER_AREA)
            cells = cells_of(pixels, mpp * stated, finder)
            found = np.column_stack([cells["x"], cells["y"]]) * mpp
            counts.append((matched(found, marked * own), len(found), len(marked)))
        each = ", ".join(f"{2 * pairs / (a + b):.2f}" for pairs, a, b in counts)
        pairs, found, marked = np.sum(counts, axis=0)
        print(f"  {title}: {2 * pairs / (found + marked):.3f} ({each}); {found} for {marked}")


def called(section: Section, finder: Path) -> Called:
    cells = cells_of(pixels_of(section), MPP, finder)
    labels = section.labels[cells["y"].astype(int), cells["x"].astype(int)]
    cells, labels = cells[labels != Label.UNKNOWN], labels[labels != Label.UNKNOWN]
    brown = np.maximum(cells["darkness"], cells["cytoplasm"]) > BROWN
    return Called(labels == Label.TUMOUR, cells["tumour"], brown)


def held_out(runs: Path) -> Iterator[tuple[str, str, Called]]:
    finders = finders_by_case(runs)
    for kind, read in (
        ("H&E breast, public masks", cell_data.bcss),
        ("H&E breast, public tumour nuclei and model-labelled", cell_data.brecahad),
        ("H&E colorectal, public tile classes", cell_data.colorectal),
        ("fields and cores, model-labelled", cell_data.outlined_fields),
    ):
        for section in read(DATA):
            if section.case in finders:
                yield kind, section.case, called(section, finders[section.case])


def rates_of(parts: list[Called], fewest: int = 1) -> dict[bool, float]:
    """The shares of tumour cells and of other cells that are right."""
    truth, finder, _ = map(np.concatenate, zip(*parts, strict=True))
    kinds = [each for each in (True, False) if (truth == each).sum() >= fewest]
    return {each: np.mean(finder[truth == each] == each) for each in kinds}


def line(title: str, parts: list[Called]) -> str:
    truth, _, brown = map(np.concatenate, zip(*parts, strict=True))
    rates = rates_of(parts)
    words = [
        f"{rate:.1%} of {(truth == each).sum():,} {'tumour' if each else 'other'} cells right"
        for each, rate in rates.items()
    ]
    if len(rates) == 2:
        trivial = np.mean([np.mean(brown[truth == each] == each) for each in rates])
        words.append(f"balanced {np.mean([*rates.values()]):.1%} (brown alone {trivial:.1%})")
    return f"  {title}: {', '.join(words)}"


def tumour(runs: Path) -> None:
    by_kind, by_case = defaultdict(list), defaultdict(list)
    for kind, case, calls in held_out(runs):
        by_kind[kind].append(calls)
        by_case[case].append(calls)
    print("Tumour, each case by a finder that never saw it")
    for title, parts in (by_case | by_kind).items():
        print(line(title, parts))
    print(line(f"all {len(by_case)} cases", [each for kind in by_kind.values() for each in kind]))
    rates = [rates_of(parts, FEWEST_FOR_A_CASE) for parts in by_case.values()]
    means = [np.mean([each[kind] for each in rates if kind in each]) for kind in (True, False)]
    print(f"  mean of cases: {means[0]:.1%} of tumour, {means[1]:.1%} of other cells right")
    if finder := finders_by_case(runs).get(MUSCLE):
        pixels = np.asarray(Image.open(DATA / f"her2-cores/{MUSCLE.replace('_', '-')}.jpg"))
        taken = cells_of(pixels, 0.25, finder)["tumour"]
        print(f"The muscle core, its few glands included: {taken.mean():.1%} of {len(taken)} cells")


if __name__ == "__main__":
    require_data()
    nuclei(None)
    if sys.argv[1:]:
        tumour(Path(sys.argv[1]))
