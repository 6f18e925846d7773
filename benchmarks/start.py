"""From typing `wheresee score --tile` to its printed result, against an earlier release.

Usage: python benchmarks/start.py [COMMIT]
"""

import subprocess
import sys
import tempfile
import time

import numpy as np
from common import GIGAPIXEL, require_data, tissue_points
from earlier import RELEASE, environments

ROUNDS = 7
COMMAND = (sys.executable, "-u", "-c", "from napari_wheresee.cli import main; main()")


def seconds(settings: dict[str, str], point: list[int], *flags: str) -> float:
    command = [*COMMAND, "score", GIGAPIXEL, "--tile", "{},{}".format(*point), "--json", *flags]
    start = time.perf_counter()
    with subprocess.Popen(command, env=settings, stdout=subprocess.PIPE) as process:
        line, end = process.stdout.readline(), time.perf_counter()
    assert b'"glimpses": [{' in line, "a tile that ran no agent would flatter the time"
    return end - start


def main(commit: str = RELEASE) -> None:
    with tempfile.TemporaryDirectory() as folder:
        then, now = environments(commit, folder).values()
        rounds = [
            [seconds(then, point), seconds(now, point), seconds(now, point, "--no-cells")]
            for point in tissue_points(ROUNDS + 1)
        ]
    # The first round compiles the earlier release's modules.
    earlier, *present = np.median(rounds[1:], axis=0)
    for name, value in zip(("both readers", "the agent alone"), present, strict=True):
        print(f"{name}: {value:.2f} s, {value / earlier:.2f} of {commit}'s {earlier:.2f} s")


if __name__ == "__main__":
    require_data()
    main(*sys.argv[1:])
