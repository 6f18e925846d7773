"""The time and memory of `evaluate`, `calibrate` and `adapt` on a set as large as HER2-IHC-40x.

Usage: python benchmarks/large_set.py NEW_FOLDER [IMAGES]
The images are generated: cuts of the synthetic sample, 1024 pixels wide, in a folder for each
score. They show nothing about accuracy. Only the first thousand differ, and the rest are links to
those, which the cache need not score again. `evaluate` is killed once, and goes on from there.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image

from napari_wheresee import open_slide
from napari_wheresee.slides.samples import SYNTHETIC_AREAS, synthetic_slide

IMAGES, DISTINCT, SIDE, MPP, KILLED_AFTER = 10_997, 1000, 1024, 0.23, 240


def generate(folder: Path, count: int) -> None:
    rng, scores = np.random.default_rng(0), [*SYNTHETIC_AREAS.items()]
    with open_slide(synthetic_slide()) as slide:
        for number in range(count):
            score, (x, y, width, height) = scores[number % len(scores)]
            left, top = rng.integers((x, y), (x + width - SIDE, y + height - SIDE))
            path = folder / f"class_{score}" / f"{number}.jpg"
            path.parent.mkdir(parents=True, exist_ok=True)
            if number >= DISTINCT:
                path.hardlink_to(path.with_stem(str(number % DISTINCT)))
            else:
                pixels = np.rot90(slide.read_region(left, top, SIDE, SIDE), number // 4)
                Image.fromarray(pixels).save(path, quality=90)


def run(folder: Path, title: str, *arguments: object, seconds: float | None = None) -> None:
    command = [Path(sys.executable).with_name("wheresee"), *arguments, "--mpp", MPP]
    start, home = time.monotonic(), {"WHERESEE_HOME": str(folder / "home")}
    process = subprocess.Popen([*map(str, command)], env=os.environ | home)
    if seconds:
        time.sleep(seconds)
        process.kill()
    _, status, usage = os.wait4(process.pid, 0)
    took, ended = time.monotonic() - start, os.waitstatus_to_exitcode(status)
    print(
        f"{title}: {took:.0f} s, {usage.ru_maxrss / 1024:.0f} MB, exit status {ended}", flush=True
    )


def main() -> None:
    folder = Path(sys.argv[1])
    generate(images := folder / "images", int(sys.argv[2]) if sys.argv[2:] else IMAGES)
    evaluate = "evaluate", images, "--out", folder / "evaluation"
    run(folder, "evaluate, killed", *evaluate, seconds=KILLED_AFTER)
    run(folder, "evaluate, resumed", *evaluate)
    run(folder, "evaluate, once more", *evaluate)
    run(folder, "calibrate", "calibrate", images, "--out", folder / "profile.json")
    run(folder, "adapt", "adapt", images, "--out", folder / "adapted")


if __name__ == "__main__":
    main()
