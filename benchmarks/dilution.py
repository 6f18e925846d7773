"""Whether real tumour keeps its score among other tissue, and a core beside another core.

Usage: python benchmarks/dilution.py [RUNS_FOLDER]
With the folder of `recipes/train-cells fold-1`, it uses the finder that never saw the muscle.
"""

import itertools
import sys
from pathlib import Path

import cv2
import numpy as np
from common import DATA, require_data
from counted import as_slide, finders_by_case, scored
from PIL import Image

from napari_wheresee import open_slide
from napari_wheresee.models.method import Choice

MPP, TILE = 0.5, 942
# The core, and the corner of a square of it at this pixel size.
FIELDS = {
    "A field of a 2+ core": ("0123a214", 300, 1400),
    "The centre of the 3+ core": ("a1f1510c", 1132, 1132),
    "A paler field of the 3+ core": ("a1f1510c", 896, 896),
}
BACKGROUNDS = {"muscle": ("ac717549", 1000, 1200, 900), "stroma": ("0123a214", 2050, 1090, 450)}
ASSAYS = ("her2-gastric-resection", "her2-breast")


def core(name: str) -> np.ndarray:
    return np.asarray(Image.open(DATA / f"her2-cores/core-{name}.jpg").reduce(2))


def square(name: str, x: int, y: int, side: int) -> np.ndarray:
    return core(name)[y : y + side, x : x + side]


def report(title: str, pixels: np.ndarray, finder: Path | None) -> None:
    words = []
    for assay in ASSAYS:
        slide = as_slide(pixels, MPP)
        result, alone = (scored(slide, Choice(assay, cells, finder)) for cells in (True, False))
        share = (result.cells.shares or {}).get(result.score, 0)
        answer = f"{result.score or result.reason_code} in {share:.0%}"
        words.append(f"{assay} {answer} (agent alone {alone.score})")
    print(f"  {title}: {', '.join(words)}; {result.cells.tumour} of {result.cells.total} cells")


def diluted(finder: Path | None) -> None:
    for title, place in FIELDS.items():
        field, side = square(*place, TILE // 2), TILE // 2
        print(f"{title}, {side * MPP:.0f} µm wide")
        report("by itself", field, finder)
        for kind, times, on_grid in itertools.product(BACKGROUNDS, (15, 50), (True, False)):
            more = round(side * (times + 1) ** 0.5) - (patch := square(*BACKGROUNDS[kind])).shape[0]
            whole = np.pad(patch, ((0, more), (0, more), (0, 0)), "symmetric")
            # The grid is centred. Off it, the field lies across the corners of four tiles.
            border = TILE - -len(whole) % TILE // 2
            start = border if on_grid else border - side // 2
            whole[start : start + side, start : start + side] = field
            report(f"in {times} times {kind}, {'on' if on_grid else 'off'} the grid", whole, finder)


def neighbours(finder: Path | None) -> None:
    print("A 0 core 50 µm from a 3+ core, with the grid in three places")
    halves = [core("ccb66c10")[:, :1900], core("a1f1510c")[:, 800:]]
    glass = np.broadcast_to(halves[0][:1, :1], (len(halves[0]), round(50 / MPP), 3))
    for shift in (0, 314, 628):
        pixels = np.hstack([halves[0], glass, halves[1]])
        pixels = cv2.copyMakeBorder(
            pixels, 0, 0, shift, 0, cv2.BORDER_CONSTANT, value=glass[0, 0].tolist()
        )
        pieces = scored(as_slide(pixels, MPP), Choice(ASSAYS[0], finder=finder)).pieces
        print(
            "  the two largest pieces:", *(p.score for p in sorted(pieces[:2], key=lambda p: p.x))
        )


def main() -> None:
    require_data()
    finder = finders_by_case(Path(sys.argv[1]))["core_ac717549"] if sys.argv[1:] else None
    diluted(finder)
    neighbours(finder)
    with open_slide(DATA / "faults/focus-200um.jpg", MPP) as slide:
        result = scored(slide, Choice(finder=finder))
    print(f"focus-200um.jpg: {result.score}, with {result.cells.shares['3+']:.1%} of cells 3+")


if __name__ == "__main__":
    main()
