"""Random 256 px windows beside OpenSlide and tiffslide, and memory against the cache's size."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import openslide
import tifffile
from common import GIGAPIXEL, peak_megabytes, require_data, tissue_points

from napari_wheresee import open_slide

WINDOWS, ROUNDS = 300, 3


def milliseconds(opener: Callable, read: Callable, points: list[list[int]]) -> float:
    """Cold: the slide is opened anew for each window, so no reader's cache ever helps."""
    seconds = 0.0
    for x, y in points:
        with opener(GIGAPIXEL) as slide:
            read(slide, 0, 0)
            start = time.perf_counter()
            read(slide, x, y)
            seconds += time.perf_counter() - start
    return 1000 * seconds / len(points)


def windows() -> None:
    import tiffslide

    readers = {
        "wheresee": (open_slide, lambda s, x, y: s.read_region(x, y, 256, 256)),
        "OpenSlide": (openslide.OpenSlide, lambda s, x, y: s.read_region((x, y), 0, (256, 256))),
        "tiffslide": (
            tiffslide.TiffSlide,
            lambda s, x, y: s.read_region((x, y), 0, (256, 256), as_array=True),
        ),
    }
    points = tissue_points(WINDOWS)
    rounds = [
        {name: milliseconds(*reader, points) for name, reader in readers.items()}
        for _ in range(ROUNDS)
    ]
    times = {name: median(each[name] for each in rounds) for name in readers}
    for name, value in times.items():
        print(f"{name}: {value:.2f} ms a window, {value / times['wheresee']:.1f}× wheresee")


def sweep(path: Path) -> None:
    """In a process of its own: open, make the overview, then read every pixel."""
    before, start = peak_megabytes(), time.perf_counter()
    with open_slide(path) as slide:
        opened = time.perf_counter()
        slide.overview((512, 512))
        overview = time.perf_counter()
        for y in range(0, slide.height, 1024):
            for x in range(0, slide.width, 1024):
                slide.read_region(x, y, 1024, 1024)
    print(
        f"open {opened - start:.2f} s, overview {overview - opened:.2f} s, "
        f"memory grew by {peak_megabytes() - before:.0f} MB"
    )


def one_level_copy(path: Path) -> None:
    with tifffile.TiffFile(GIGAPIXEL) as tiff:
        page = tiff.pages.first
        segments = tiff.filehandle.read_segments(page.dataoffsets, page.databytecounts, sort=False)
        tifffile.imwrite(
            path,
            (data for data, _ in segments),
            shape=page.shape,
            dtype=page.dtype,
            tile=(page.tilelength, page.tilewidth),
            compression="jpeg",
            jpegtables=page.jpegtables,
        )


def memory() -> None:
    with tempfile.TemporaryDirectory() as folder:
        one_level_copy(flat := Path(folder, "flat.tiff"))
        runs = [
            ("64 MB cache", GIGAPIXEL, 64),
            ("256 MB cache", GIGAPIXEL, 256),
            ("one level, first time", flat, 256),
            ("one level, again", flat, 256),
        ]
        for name, path, megabytes in runs:
            print(name, end=": ", flush=True)
            settings = {"WHERESEE_CACHE_MB": str(megabytes), "WHERESEE_HOME": folder}
            subprocess.run([sys.executable, __file__, path], env=os.environ | settings, check=True)


if __name__ == "__main__":
    require_data()
    if len(sys.argv) > 1:
        sweep(Path(sys.argv[1]))
    else:
        memory()
        windows()
