"""`--quick` against the full run, on generated slides and on the real gigapixel slide.

Usage: python benchmarks/quick.py [SLIDES]
Both runs are real, and are timed from opening the slide to its summary. Tiles picked at random
stop by the same intervals; they reuse the full run's tiles, so they are compared in tiles read.
"""

import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import mosaics
import numpy as np
from common import GIGAPIXEL, require_data

from napari_wheresee import load_model, open_slide, score_slide
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.scoring.results.decided import SlideResult
from napari_wheresee.scoring.results.measured import MeasuredTile
from napari_wheresee.scoring.sampling.overview import TileOverview
from napari_wheresee.scoring.score import Request, score_map
from napari_wheresee.scoring.tile.task import Task

LEAST_MM2, MOST_MM2 = 50, 200
# Every tile is equally likely, and none is taken to hold a focus.
BLIND = TileOverview(300, 1, 0)


class Outcome(NamedTuple):
    same_category: bool
    same_score: bool
    foci: int
    foci_found: int
    # Of the four classes.
    intervals_holding: int
    # The full run's tiles over those that were read.
    fewer_tiles: float


def timed(path: Path, quick: bool) -> tuple[SlideResult, float]:
    start = time.perf_counter()
    with open_slide(path) as slide:
        return score_slide(slide, quick=quick, no_control=True), time.perf_counter() - start


def at_random(path: Path, full: SlideResult) -> SlideResult:
    whole = full.origin.scored
    known = {tile.id: tile for tile in whole.tiles}
    start = replace(whole, tiles=(), overviews=(BLIND,) * len(whole.grid))

    def run(_slide: object, tasks: Sequence[Task], _model: object) -> Iterator[list[MeasuredTile]]:
        yield from ([known[task.id]] for task in tasks)

    with open_slide(path) as slide:
        return score_map(start, slide, load_model(), Request(no_control=True, quick=True), run=run)[
            1
        ]


def compared(sample: SlideResult, full: SlideResult, foci: Sequence[Sequence[int]]) -> Outcome:
    """A focus is found if the result lists a 3+ focus there, or if the whole slide is 3+."""
    listed = [each.box for each in sample.foci if each.score == "3+"]
    reach = (mosaics.FOCUS_MM2 / np.pi) ** 0.5 * 1000 / mosaics.MPP
    places = [Box.around(x, y, 2 * reach, 2 * reach) for x, y in foci]
    found = [any(0 not in at.clipped(box)[2:] for box in listed) for at in places]
    ends = zip(sample.cells.intervals.values(), full.cells.shares.values(), strict=True)
    return Outcome(
        (sample.category, sample.reason_code) == (full.category, full.reason_code),
        sample.score == full.score,
        len(foci),
        len(foci) if sample.score == "3+" else sum(found),
        sum(low - 1e-9 <= share <= high + 1e-9 for (low, high), share in ends),
        len(full.origin.scored.tiles) / len(sample.origin.scored.tiles),
    )


def trial(path: Path, foci: Sequence[Sequence[int]]) -> tuple[SlideResult, float, Outcome, Outcome]:
    (full, slow), (quick, fast) = timed(path, False), timed(path, True)
    outcomes = [compared(each, full, foci) for each in (quick, at_random(path, full))]
    print(
        f"{full.area_mm2:4.0f} mm², {full.score or full.reason_code}: {slow:.1f} s,",
        f"quick {slow / fast:.1f} times,",
        f"foci in the full run {compared(full, full, foci).foci_found}",
        *(np.round(each, 1).tolist() for each in outcomes),
        flush=True,
    )
    return full, slow / fast, *outcomes


def main(count: int = 40) -> None:
    fields, trials = mosaics.by_kind([*mosaics.real_fields()]), []
    print(
        "Fields:", {kind: len(each) for kind, each in fields.items()}, "Columns:", Outcome._fields
    )
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(count):
            rng, path = np.random.default_rng(seed), Path(folder, f"{seed}.tif")
            plan = mosaics.planned(rng, LEAST_MM2, MOST_MM2)
            mosaics.write_mosaic(path, plan, fields, rng)
            trials.append(trial(path, plan.foci.tolist()))
            path.unlink()
    fulls, speeds, *ways = zip(*trials, strict=True)
    for name, outcomes in zip(("--quick", "at random"), ways, strict=True):
        sums = Outcome(*np.sum(outcomes, axis=0))
        print(
            f"{name}: the category of {sums.same_category:.0f} of {count}, the score of "
            f"{sums.same_score:.0f}, {sums.foci_found:.0f} of {sums.foci:.0f} foci, "
            f"{sums.intervals_holding:.0f} of {4 * count} intervals hold, "
            f"{np.median([each.fewer_tiles for each in outcomes]):.1f} times fewer tiles"
        )
    print(f"Median speed-up {np.median(speeds):.1f}")
    for score in mosaics.CLASSES:
        own = [speed for speed, full in zip(speeds, fulls, strict=True) if full.score == score]
        print(f"  {len(own)} slides of {score}: {np.median(own or [0]):.1f}")
    print("The real slide:")
    trial(GIGAPIXEL, [])


if __name__ == "__main__":
    require_data()
    main(*map(int, sys.argv[1:]))
