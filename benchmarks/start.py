"""From typing `wheresee score --tile` to its printed result, against importing its libraries."""

import os
import subprocess
import sys
import tempfile
import time

import numpy as np
from common import COMMAND, GIGAPIXEL, require_data, tissue_points

ROUNDS = 7
IMPORTS = (
    "import cv2, numpy, onnxruntime, pydantic, scipy.spatial, shapely, tifffile, typer; print()"
)


def seconds(*command: object, expected: bytes = b"") -> float:
    start = time.perf_counter()
    with subprocess.Popen([*map(str, command)], stdout=subprocess.PIPE) as process:
        line, end = process.stdout.readline(), time.perf_counter()
    assert expected in line, "a tile that ran no agent would flatter the time"
    return end - start


def scored(point: list[int], *flags: str) -> float:
    tile = "{},{}".format(*point)
    command = *COMMAND, "score", GIGAPIXEL, "--tile", tile, "--json", *flags
    return seconds(*command, expected=b'"glimpses": [{')


def main() -> None:
    rounds = [
        [seconds(sys.executable, "-u", "-c", IMPORTS), scored(point), scored(point, "--no-cells")]
        for point in tissue_points(ROUNDS + 1)
    ]
    # The first round compiles modules.
    floor, *times = np.median(rounds[1:], axis=0)
    for name, value in zip(("both readers", "the agent alone"), times, strict=True):
        print(f"{name}: {value:.2f} s, {value / floor:.2f} times its libraries' {floor:.2f} s")


if __name__ == "__main__":
    require_data()
    with tempfile.TemporaryDirectory() as home:
        os.environ["WHERESEE_HOME"] = home
        main()
