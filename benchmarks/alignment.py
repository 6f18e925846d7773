"""Aligning sections: landmark errors, unrelated pairs, carried regions, and time and memory."""

import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import shapely
from common import DATA, GIGAPIXEL, peak_megabytes, require_data

from napari_wheresee import WhereSeeError, align, open_slide, score_slide
from napari_wheresee.alignment.carrying import carry_regions
from napari_wheresee.geometry.regions import regions_from
from napari_wheresee.slides import Slide

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from images import write_pyramid
from sections import SERIAL, Bent, landmarks, overlap, pixels_of, restained, turned, two_cores

SECTIONS = DATA / "serial-sections"
POSES = ((0, False), (63, False), (180, True), (251, True))
SECONDS, MEGABYTES = 5, 1000


def landmark_errors() -> None:
    he, own = open_slide(SECTIONS / "he.jpg"), landmarks(SECTIONS, "he")
    diagonal = np.hypot(he.width, he.height)

    def error(points: np.ndarray) -> float:
        return 100 * np.median(np.linalg.norm(points - own, axis=1)) / diagonal

    marks = [landmarks(SECTIONS, name) for name in SERIAL]
    print(f"Not aligned: {np.mean([*map(error, marks)]):.2f}% of the diagonal on average")
    for degrees, mirrored in POSES:
        errors = []
        for name, points in zip(SERIAL, marks, strict=True):
            pixels, move = turned(
                pixels_of(open_slide(SECTIONS / f"{name}.jpg")), degrees, mirrored
            )
            errors.append(error(align(he, open_slide(pixels)).to_first(move(points))))
        pose = f"Turned by {degrees}{', mirrored' * mirrored}"
        print(f"{pose}: mean {np.mean(errors):.2f}%, worst {max(errors):.2f}%", np.round(errors, 2))


def unrelated_pairs() -> None:
    """Of one kind, which are the most alike, and without pixel sizes, which gives most tries."""
    arrays = sorted((DATA / "microarrays").glob("ABC*.png"))
    kinds = (
        sorted((DATA / "her2-cores").glob("*.jpg")),
        arrays,
        sorted((DATA / "her2-breast-patches").glob("*.png"))[::3],
        sorted((DATA / "tumour" / "brecahad-breast").glob("*.jpg"))[::6],
        [SECTIONS / "he.jpg", *sorted((DATA / "other-ihc").glob("*.tiff")), SECTIONS / "ki67.jpg"],
    )
    pairs = [pair for kind in kinds for pair in itertools.pairwise(kind)]
    refused = 0
    for pair in pairs:
        with open_slide(pair[0]) as first, open_slide(pair[1]) as second:
            try:
                print("Accepted:", first.name, second.name, align(first, second).matched_share)
            except WhereSeeError:
                refused += 1
    print(f"Unrelated pairs: {refused} of {len(pairs)} refused")


def carried_regions() -> None:
    """They are drawn on a bent copy that looks like H&E, and scored on the real stain."""
    cores = ("0123a214", "a1f1510c"), ("f8a2cea0", "726fa489"), ("9b0f64d1", "da5928b4")
    for names in cores:
        pixels, bent = two_cores(DATA, names, 0.46)
        real, copy = open_slide(pixels, 0.46), open_slide(bent.pixels, 0.46)
        alignment = align(copy, real)
        for name, x in zip(names, (0.25, 0.75), strict=True):
            true = shapely.Point(x * real.width, 0.25 * real.height).buffer(0.08 * real.width)
            carried, _ = carry_regions(regions_from(bent.carry(true)), alignment, "the copy")
            scores = [score_slide(real, regions=e).score for e in (regions_from(true), carried)]
            share = overlap(shapely.union_all([each.shape for each in carried]), true)
            print(f"Core {name}: overlap {share:.1%}, score {scores[1]} against {scores[0]}")


def whole_slides(folder: Path) -> None:
    with open_slide(GIGAPIXEL) as slide:
        pixels = restained(pixels_of(slide, 2), 0.6, 0.2)
    bent = Bent(pixels, piece=(1800, 3700, 2600, 4240), to=(700, 3000))
    copy = write_pyramid(folder / "copy.tif", turned(bent.pixels, 100, True, 2)[0], 1, (1, 4, 16))
    figures = json.loads(subprocess.check_output([sys.executable, __file__, copy]))
    seconds, megabytes = figures["seconds"], figures["megabytes"]
    print(f"Two whole slides: {seconds:.1f} s, {seconds / SECONDS:.2f}× the target;", end=" ")
    print(f"{megabytes:.0f} MB, {megabytes / MEGABYTES:.2f}×; {figures['matched']:.0%} matched")


def timed(first: Slide, second: Slide) -> dict[str, float]:
    start = time.perf_counter()
    matched, seconds = align(first, second).matched_share, time.perf_counter() - start
    return {"seconds": seconds, "megabytes": peak_megabytes(), "matched": matched}


if __name__ == "__main__":
    require_data()
    if sys.argv[1:]:
        print(json.dumps(timed(open_slide(GIGAPIXEL), open_slide(sys.argv[1]))))
    else:
        with tempfile.TemporaryDirectory() as home:
            # Or stored alignments would be timed.
            os.environ["WHERESEE_HOME"] = home
            landmark_errors()
            whole_slides(Path(home))
            carried_regions()
            unrelated_pairs()
