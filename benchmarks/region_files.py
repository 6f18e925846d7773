"""The time and memory to read or refuse region files at the limits, and at a tenth of them.

Each is read in a fresh process, placed on a slide and joined into the area that would be scored.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from common import peak_megabytes

from napari_wheresee import WhereSeeError, open_slide, read_regions
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.geometry.regions import area_of
from napari_wheresee.importing.annotations import (
    MAX_BRACKETS,
    MAX_ELEMENTS,
    MAX_REGIONS,
    MAX_VERTICES,
)
from napari_wheresee.importing.crossings import MAX_CROSSINGS, MAX_HOLES_BY_VERTICES


def circle(
    count: float, radius: float = 40_000, at: tuple[float, float] = (50_000, 50_000)
) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, int(count), endpoint=False)
    return radius * np.column_stack([np.cos(angles), np.sin(angles)]) + at


def scattered(share: float) -> list[np.ndarray]:
    return [
        circle(11, 100, (300 * (n % 150), 300 * (n // 150)))
        for n in range(int(MAX_REGIONS * share))
    ]


def loops(count: int) -> np.ndarray:
    """A pen that makes a small loop at every step."""
    return circle(12 * count) + np.tile(circle(12, 80_000 / count, (0, 0)), (count, 1))


def geojson(*polygons: list[np.ndarray]) -> str:
    rings = (
        [[*ring.round(2).tolist(), ring[0].round(2).tolist()] for ring in each] for each in polygons
    )
    return json.dumps([{"type": "Polygon", "coordinates": each} for each in rings])


def imagescope(*outlines: np.ndarray) -> str:
    vertices = ("".join(f'<Vertex X="{x:.2f}" Y="{y:.2f}"/>' for x, y in each) for each in outlines)
    regions = "".join(f"<Region><Vertices>{each}</Vertices></Region>" for each in vertices)
    return f"<Annotations><Annotation><Regions>{regions}</Regions></Annotation></Annotations>"


MOST, LONG = MAX_VERTICES - 1, 230_000
MOST_LOOPS, HOLES = 0.99 * (MAX_HOLES_BY_VERTICES / 12) ** 0.5, MAX_HOLES_BY_VERTICES // LONG - 1
FILES: dict[str, Callable[[float], str]] = {
    "one outline": lambda share: geojson([circle(MOST * share)]),
    "one outline, XML": lambda share: imagescope(circle(MOST * share)),
    "many outlines": lambda share: geojson(*([each] for each in scattered(share))),
    "many outlines, XML": lambda share: imagescope(*scattered(share)),
    "many holes": lambda share: geojson([circle(9, 90_000, (22_000, 22_000)), *scattered(share)]),
    "many strokes": lambda share: imagescope(
        *np.split(circle(240_000 * share), round(MAX_REGIONS * share))
    ),
    "a looping outline": lambda share: geojson([loops(int(MOST_LOOPS * share))]),
    "too many loops": lambda share: geojson([loops(int(0.95 * MAX_CROSSINGS * share))]),
    "holes in a long outline": lambda share: geojson(
        [circle(LONG * share, 90_000, (22_000, 22_000)), *scattered(HOLES * share / MAX_REGIONS)]
    ),
    "a scribble": lambda share: geojson(
        [np.random.default_rng(0).random((int(MOST * share), 2)) * 1e5]
    ),
    "one outline on another": lambda share: geojson(*[[circle(11)]] * int(MAX_REGIONS * share)),
    "empty brackets": lambda share: json.dumps([{}] * int(MAX_BRACKETS * share - 1)),
    "empty elements": lambda share: (
        f"<Annotations>{'<a/>' * int(MAX_ELEMENTS * share - 1)}</Annotations>"
    ),
}


def measure(path: str) -> str:
    slide, start = open_slide(np.zeros((9, 9, 3), np.uint8)), time.perf_counter()
    try:
        outcome = (
            f"read, {area_of(read_regions(path, slide), Box(0, 0, 10**5, 10**5)).area:.3g} px²"
        )
    except WhereSeeError as error:
        outcome = f"refused: {str(error).partition(': ')[2]}"
    return json.dumps([time.perf_counter() - start, peak_megabytes(), outcome])


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name, content in FILES.items():
            runs = []
            for share in (0.1, 1):
                (path := Path(folder, "regions")).write_text(content(share))
                runs.append(json.loads(subprocess.check_output([sys.executable, __file__, path])))
            (tenth, *_), (seconds, megabytes, outcome) = runs
            print(
                f"{name}: {seconds:.1f} s, {seconds / tenth:.1f} times a tenth's,",
                f"{megabytes:.0f} MB, {outcome}",
                flush=True,
            )


if __name__ == "__main__":
    print(measure(sys.argv[1])) if sys.argv[1:] else main()
