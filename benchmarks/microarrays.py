"""Arrays made of the real cores: how many get the right name, and the score that they get alone.

With `--names` nothing is scored, which takes half a minute.
"""

import sys
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
from common import DATA, require_data
from PIL import Image

from napari_wheresee import open_slide, score_slide
from napari_wheresee.microarray.finding import find_cores
from napari_wheresee.tissue.glass import glass_colour

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from arrays import GLASS, array_of, rightly_named

ARRAYS, SEED, ASSAY = 20, 8000, "her2-gastric-resection"
# In sides of a core's picture. At the least of them, neighbours touch or overlap.
PITCHES = (0.88, 1.0, 1.15, 1.4)


def real_cores(mpp: float) -> list[np.ndarray]:
    """All on glass of one colour, as on one slide."""
    cores = []
    for path in sorted(DATA.glob("her2-cores/*.jpg")):
        whole = np.asarray(Image.open(path))
        pixels = cv2.resize(whole, None, None, 0.25 / mpp, 0.25 / mpp, cv2.INTER_AREA)
        glass = glass_colour(cv2.resize(whole, (684, 684), interpolation=cv2.INTER_AREA))
        cores.append(cv2.transform(pixels, np.diag(np.divide(GLASS, glass))))
    return cores


def main(scored: bool) -> None:
    mpp, rng, tally = 0.5 if scored else 2, np.random.default_rng(SEED), Counter[str]()
    cores, changes, shifts = real_cores(mpp), Counter[str](), []
    alone = [score_slide(open_slide(each, mpp), assay=ASSAY) for each in cores if scored]
    sizes = np.linspace((3, 3), (10, 12), ARRAYS).round().astype(int).tolist()
    for number, (rows, columns) in enumerate(sizes):
        pitch, degrees = PITCHES[number % len(PITCHES)], rng.uniform(-5, 5)
        breaks = 0 if scored else 0.1
        laid = array_of(cores, rows, columns, degrees, 0.1, pitch, 0.04, breaks, SEED + number)
        with open_slide(laid.pixels, mpp) as slide:
            array = find_cores(slide)
            results = score_slide(slide, assay=ASSAY, tma=True).cores if scored else ()
        right = rightly_named(array, laid)
        tally.update(cores=len(laid.centres), named=len(right), doubtful=bool(array.doubts))
        tally["found where none is"] += sum(c.name not in laid.centres for c in array.present)
        for core in (each for each in results if each.name in right):
            own, kind = alone[laid.sources[core.name]], "touching" if pitch < 1 else "apart"
            tally.update({kind: 1, f"{kind}, scored as alone": core.score == own.score})
            if core.score != own.score:
                changes[f"{kind}, core {laid.sources[core.name]}: {own.score} to {core.score}"] += 1
            if core.cells and own.cells and own.cells.tumour >= 100:
                shifts.append(abs(100 * (core.cells.positive - own.cells.positive)))
        print(
            f"{rows} × {columns}, {degrees:+.1f}°: {len(right)} of {len(laid.centres)}", flush=True
        )
    print(*(f"{name}: {count}" for name, count in (tally + changes).items()), sep="\n")
    if shifts:
        median, most = np.percentile(shifts, (50, 95))
        print(
            f"Stained cells differ by {median:.1f} points at the median; 95% by under {most:.1f}."
        )


if __name__ == "__main__":
    require_data()
    main("--names" not in sys.argv)
