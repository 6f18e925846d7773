"""How many of the finder's errors five simulated strokes remove elsewhere on a held-out image.

Usage: python benchmarks/strokes.py RUNS_FOLDER
The folder is that of `recipes/train-cells fold-1`, and further folds if there are any.
"""

import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from common import DATA, require_data
from counted import as_slide, cell_data, finders_by_case, pixels_of

from napari_wheresee import load_model
from napari_wheresee.cells.finding import MPP
from napari_wheresee.cells.table import Cells, no_cells, places_of
from napari_wheresee.models.method import Choice
from napari_wheresee.review.counted_cells import patients_cells, teach_classifier
from napari_wheresee.review.editor import Editor
from napari_wheresee.scoring.decision.corrections import Stroke
from napari_wheresee.scoring.decision.tallying import in_area
from napari_wheresee.scoring.slide.filling import fill, start_map

from bundled_training.sections.section import Label, Section

STROKES, FEWEST_ERRORS = 5, 50
# µm. The brush is this wide when a tile fills the canvas.
LENGTH, WIDTH = 150, 30
DIRECTIONS, MOST_TRIED = 6, 300


class Outcome(NamedTuple):
    # Of the labelled cells that no stroke touched.
    cells: int
    before: int
    after: int
    # What is left if every such cell gets the kind that was brushed most.
    trivial: int
    seconds: float


def cells_in(editor: Editor) -> Cells:
    return np.concatenate([no_cells(), *(cells for _, cells in patients_cells(editor.findings))])


def best_stroke(cells: Cells, truth: np.ndarray, wrong: np.ndarray) -> Stroke:
    """Through the densest errors of one kind, and across few cells of the other."""
    places, radius = places_of(cells), WIDTH / MPP / 2
    half, tried = LENGTH / MPP / 2 - radius, np.flatnonzero(wrong)
    found = []
    for middle in tried[:: 1 + len(tried) // MOST_TRIED]:
        offsets, kind = places - places[middle], truth[middle]
        for turn in np.arange(DIRECTIONS) * np.pi / DIRECTIONS:
            way = np.array([np.cos(turn), np.sin(turn)])
            under = np.hypot(*(offsets - np.outer((offsets @ way).clip(-half, half), way)).T)
            under = under < radius
            gain = (under & wrong & (truth == kind)).sum() - 2 * (under & (truth != kind)).sum()
            ends = tuple(tuple(places[middle] + sign * half * way) for sign in (-1, 1))
            found.append((gain, Stroke(ends, radius, bool(kind))))
    return max(found, key=lambda each: each[0])[1]


def corrected(section: Section, finder: Path) -> Outcome | None:
    """None if the finder is not wrong enough. The classifier learns anew after each stroke."""
    slide, model = as_slide(pixels_of(section), MPP), load_model().choosing(Choice(finder=finder))
    editor = Editor(slide)
    editor.keep_map(fill(start_map(slide, model), slide, model, ()))
    found = cells_in(editor)
    labels = section.labels[found["y"].astype(int), found["x"].astype(int)]
    known = labels != Label.UNKNOWN
    first, truth = found[known], labels[known] == Label.TUMOUR
    if (first["tumour"] != truth).sum() < FEWEST_ERRORS:
        return None
    now, brushed, seconds = first, np.zeros(len(first), bool), 0.0
    for _ in range(STROKES):
        if not (wrong := (now["tumour"] != truth) & ~brushed).any():
            break
        stroke, start = best_stroke(now, truth, wrong), time.perf_counter()
        editor.brush(stroke)
        learnt = replace(editor.review.corrections, classifier=teach_classifier(editor.findings))
        editor.correct("Learn", learnt)
        now = cells_in(editor)[known]
        seconds += time.perf_counter() - start
        brushed |= in_area(first, stroke.shape)
    answers = first["tumour"], now["tumour"], truth[brushed].mean() > 0.5
    errors = (int((each != truth)[~brushed].sum()) for each in answers)
    return Outcome(int((~brushed).sum()), *errors, seconds)


def held_out(runs: Path) -> Iterator[tuple[Section, Outcome]]:
    finders = finders_by_case(runs)
    for read in (cell_data.bcss, cell_data.brecahad, cell_data.outlined_fields):
        for section in read(DATA):
            if section.case in finders and (found := corrected(section, finders[section.case])):
                yield section, found


def line(title: str, outcomes: list[Outcome]) -> str:
    cells, before, after, trivial = np.sum([each[:4] for each in outcomes], axis=0)
    return (
        f"{title}: {before} errors in {cells} cells fall to {after}, so {1 - after / before:.0%} "
        f"are removed (one kind for all leaves {trivial})"
    )


def main(runs: Path) -> None:
    by_case = defaultdict(list)
    for section, outcome in held_out(runs):
        by_case[section.case].append(outcome)
        print(line(f"  {section.name}", [outcome]), flush=True)
    every = [outcome for outcomes in by_case.values() for outcome in outcomes]
    print(line(f"{len(every)} images of {len(by_case)} cases", every))
    removed = np.array([1 - each.after / max(each.before, 1) for each in every])
    print(
        f"The median image loses {np.median(removed):.0%} of its errors; {(removed >= 0.5).sum()} "
        f"lose half or more, and {(removed < 0).sum()} gain errors."
    )
    print(
        f"Five strokes, each with its learning, take up to {max(e.seconds for e in every):.2f} s."
    )


if __name__ == "__main__":
    require_data()
    main(Path(sys.argv[1]))
