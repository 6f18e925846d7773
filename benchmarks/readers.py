"""The two readers on real HER2 images: each alone, and together.

Usage: python benchmarks/readers.py [RUNS_FOLDER] [--pictures FOLDER]
With the folder of `recipes/train-cells fold-1 fold-2 fold-3`, each core is counted by a finder that
never saw it. The pictures show every cell: grey if not tumour, else in its class's colour.
"""

import argparse
import io
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from common import DATA, require_data
from counted import as_slide, cell_data, finders_by_case, scored
from PIL import Image

from napari_wheresee import open_slide
from napari_wheresee.assays.her2 import CLASSES
from napari_wheresee.models.method import Choice
from napari_wheresee.scoring.results.decided import SlideResult
from napari_wheresee.slides import Slide

MUSCLE, COARSEST = "core_ac717549", 1.2
# The folder, its assay, and its pixel size where the labels give none.
SETS = (
    ("her2-breast-crops", "her2-breast", None),
    ("her2-cores", "her2-gastric-resection", None),
    ("her2-breast-patches", "her2-breast", 0.92),
)
# Of other cells, and then of each class. None of them looks like DAB.
COLOURS = ((120, 120, 120), (0, 90, 255), (0, 190, 0), (255, 220, 0), (255, 0, 160))

Grade = int | None


class Read(NamedTuple):
    truth: int
    # As `--no-cells` gives it, and as it is weighed beside the count.
    agent_alone: Grade
    agent: Grade
    count: Grade
    both: Grade


WAYS: dict[str, Callable[[Read], Grade]] = {
    "agent alone": lambda read: read.agent_alone,
    "count alone": lambda read: read.count,
    "both": lambda read: read.both,
}


def draw(slide: Slide, result: SlideResult, path: Path) -> None:
    zoom = min(2 * slide.mpp / 0.7, 2200 / max(slide.width, slide.height))
    size = (round(slide.width * zoom), round(slide.height * zoom))
    picture = slide.read_region(*slide.bounds, size=size).copy()
    for tile in (each for each in result.tiles if each.cell_table is not None):
        for cell in tile.cell_table:
            colour = COLOURS[(1 + cell["grade"]) * cell["tumour"]]
            cv2.circle(picture, (int(cell["x"] * zoom), int(cell["y"] * zoom)), 4, colour, -1)
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(picture).save(path)


def reads(name: str, assay: str, mpp: float | None, options: argparse.Namespace) -> Iterator[Read]:
    finders = finders_by_case(options.runs) if options.runs else {}
    for row in cell_data.rows_of(DATA / name):
        path = DATA / name / row["path"]
        with open_slide(path, mpp or float(row["mpp"])) as slide:
            alone = scored(slide, Choice(assay, cells=False))
            both = scored(slide, Choice(assay, finder=finders.get(row.get("case"))))
            if options.pictures:
                draw(slide, both, options.pictures / f"{path.stem}.png")
        scores = (row["score"], alone.score, both.agent_score, both.count_score, both.score)
        figures = both.cells and f"{both.cells.by_class} of {both.cells.total}"
        print(f"  {path.stem}:", *(each or "-" for each in scores), figures, both.reason_code or "")
        if row.get("case") != MUSCLE:
            yield Read(*(each and CLASSES.index(each) for each in scores))


def line(title: str, truth: list[int], given: list[Grade]) -> None:
    off = [answer - grade for grade, answer in zip(truth, given, strict=True) if answer is not None]
    missed = sum(a is not None and a < 2 <= t for t, a in zip(truth, given, strict=True))
    print(
        f"  {title}: {off.count(0)} of {len(truth)} right, {(np.abs(off) > 1).sum()} two or more "
        f"off, {len(truth) - len(off)} unscored, {missed} false negatives"
    )


def with_wrong_sizes(name: str, assay: str) -> None:
    print(f"{name}, by both readers, with each pixel size multiplied, up to {COARSEST} µm")
    rows = cell_data.rows_of(DATA / name)
    for factor in (0.6, 1.4):
        given = []
        for row in rows:
            mpp = min(float(row["mpp"]) * factor, COARSEST)
            with open_slide(DATA / name / row["path"], mpp) as slide:
                score = scored(slide, Choice(assay)).score
            given.append(score and CLASSES.index(score))
        line(f"by {factor}", [CLASSES.index(row["score"]) for row in rows], given)


def when_turned(name: str, assay: str) -> None:
    print(f"{name} whose score changes, by both readers")
    changes = {"flipped": np.fliplr, "turned": np.rot90, "as JPEG 70": as_jpeg}
    changed: dict[str, list[str]] = {title: [] for title in changes}
    for row in cell_data.rows_of(DATA / name):
        pixels, mpp = np.asarray(Image.open(DATA / name / row["path"]).convert("RGB")), row["mpp"]
        before, *after = (
            scored(as_slide(np.ascontiguousarray(change(pixels)), float(mpp)), Choice(assay)).score
            for change in (np.asarray, *changes.values())
        )
        for title, score in zip(changes, after, strict=True):
            changed[title] += [row["path"]] * (score != before)
    for title, names in changed.items():
        print(f"  {title}: {len(names)}", *names)


def as_jpeg(pixels: np.ndarray) -> np.ndarray:
    Image.fromarray(pixels).save(stream := io.BytesIO(), "JPEG", quality=70)
    return np.asarray(Image.open(stream))


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("runs", type=Path, nargs="?")
    parser.add_argument("--pictures", type=Path)
    options = parser.parse_args()
    require_data()
    for name, assay, mpp in SETS:
        print(f"{name}: the label, the agent alone, the agent beside the count, the count, both")
        found = list(reads(name, assay, mpp, options))
        truth = [read.truth for read in found]
        for title, way in WAYS.items():
            line(title, truth, [way(read) for read in found])
        line("always the commonest", truth, [Counter(truth).most_common(1)[0][0]] * len(truth))
    with_wrong_sizes(*SETS[0][:2])
    when_turned(*SETS[0][:2])


if __name__ == "__main__":
    main()
