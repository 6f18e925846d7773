"""Scoring the tissue tiles of the gigapixel slide, against the usual way and against the floor.

Every way gets two threads, and a newly opened slide whose file is in the page cache. `--quick`
leaves out the slow ways, which take a minute.
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Any

import cv2
import numpy as np
import openslide
import tifffile
import torch
from common import DATA, GIGAPIXEL, require_data
from scipy import ndimage
from skimage import color, feature, filters, segmentation
from threadpoolctl import threadpool_limits

from napari_wheresee import load_model, open_slide, score_slide
from napari_wheresee.captions.bags.timm_models import import_timm
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.models.method import AGENT_ALONE, Choice
from napari_wheresee.scoring.slide.threads import BATCH, batches_of, on_threads
from napari_wheresee.scoring.tile.task import Task
from napari_wheresee.slides.source import Level
from napari_wheresee.tissue.survey import survey

THREADS, ROUNDS, PATCH = 2, 5, 256


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def on_two(work: Callable[[Any], object], items: Sequence[Any]) -> float:
    with (
        threadpool_limits(1, "blas"),
        ThreadPoolExecutor(THREADS, "", torch.set_num_threads, (1,)) as pool,
    ):
        return timed(lambda: list(pool.map(work, items)))


def ours(tasks: list[Task], cells: bool, path: os.PathLike[str] = GIGAPIXEL) -> float:
    model = load_model().choosing(Choice(cells=cells))
    with open_slide(path) as slide:
        survey(slide)
        return timed(lambda: list(on_threads(slide, tasks, model, THREADS)))


def whole_slide(path: os.PathLike[str], cells: bool) -> float:
    """Opening, the glass colour, the search for tissue and the summary are included."""

    def work() -> None:
        with open_slide(path) as slide:
            score_slide(slide, cells=cells)

    return timed(work)


def decoded_by_scoring(tasks: list[Task]) -> tuple[list[tuple[int, int, int]], float]:
    """The stored tiles as (level, column, row), and their share of the full-size ones."""
    found: set[tuple[int, int, int]] = set()

    def counting(index: int, level: Level) -> Level:
        return replace(level, decode=lambda *at: found.add((index, *at)) or level.decode(*at))

    with open_slide(GIGAPIXEL) as slide:
        survey(slide)
        levels = slide.reader.levels
        levels[:2] = [counting(index, level) for index, level in enumerate(levels[:2])]
        list(on_threads(slide, tasks, load_model().choosing(AGENT_ALONE), 1))
        under = {tile for task in tasks for tile in levels[0].tiles_under(task.tile)}
    return sorted(found), len(found) / len(under)


class Prepared:
    """A field whose pixels are ready, so that only the network takes time."""

    def __init__(self) -> None:
        config, rng = load_model().config.agent, np.random.default_rng(0)
        self.visible = Box(0, 0, config.tile_size, config.tile_size)
        self.open = np.ones((config.cells, config.cells), bool)
        self.context = rng.random((config.context_size, config.context_size, 3), "f")
        self._crops = rng.random((2, config.glimpse_size, config.glimpse_size, 3), "f")

    def look(self, _x: float, _y: float) -> np.ndarray:
        return self._crops


def floor(stored: list[tuple[int, int, int]], tiles: int) -> float:
    """Reading and decoding those stored tiles, and the agent's network. No captions or checks."""
    prepared = Prepared()
    batches = [stored[start :: tiles // BATCH] for start in range(tiles // BATCH)]
    with open_slide(GIGAPIXEL) as slide:

        def work(batch: list[tuple[int, int, int]]) -> None:
            for level, *place in batch:
                slide.source.levels[level].decode(*place)
            load_model().scorer.read([prepared] * BATCH, np.stack([prepared.open] * BATCH))

        return on_two(work, batches) * tiles / (len(batches) * BATCH)


def openslide_reading(tasks: list[Task]) -> float:
    with openslide.OpenSlide(GIGAPIXEL) as slide:
        return on_two(lambda t: slide.read_region(t.tile[:2], 0, t.tile[2:]).size, tasks)


def resnet(tasks: list[Task], across: int) -> float:
    """`across` patches along a tile's side: 8 at 40×, 4 at 20×. Weights do not change the time."""
    network = import_timm().create_model("resnet18", num_classes=4).eval()
    network.to(memory_format=torch.channels_last)
    with openslide.OpenSlide(GIGAPIXEL) as slide:

        @torch.inference_mode()
        def work(task: Task) -> None:
            x, y, side = task.tile.x, task.tile.y, task.tile.width // across
            corners = [(x + i * side, y + j * side) for j in range(across) for i in range(across)]
            patches = [
                slide.read_region(corner, 0, (side, side)).convert("RGB").resize((PATCH, PATCH))
                for corner in corners
            ]
            for batch in torch.from_numpy(np.stack(patches)).split(8):
                network(batch.permute(0, 3, 1, 2) / 255)

        return on_two(work, tasks)


def classical(tasks: list[Task]) -> float:
    """At 0.5 µm per pixel, as the count works: unmixing, a threshold, a watershed, and the DAB in a
    ring around each nucleus."""
    with openslide.OpenSlide(GIGAPIXEL) as slide:

        def work(task: Task) -> None:
            pixels = slide.read_region(task.tile[:2], 0, task.tile[2:]).convert("RGB").reduce(2)
            blue, _, dab = np.moveaxis(color.rgb2hed(np.asarray(pixels)), 2, 0)
            smooth = filters.gaussian(blue, 2)
            depth = ndimage.distance_transform_edt(
                stained := smooth > filters.threshold_otsu(smooth)
            )
            seeds = np.zeros(depth.shape, bool)
            seeds[tuple(feature.peak_local_max(depth, min_distance=5).T)] = True
            nuclei = segmentation.watershed(-depth, ndimage.label(seeds)[0], mask=stained)
            rings = segmentation.expand_labels(nuclei, 8) - nuclei
            ndimage.mean(dab, rings, np.arange(nuclei.max()) + 1)

        return on_two(work, tasks)


def all_tumour(folder: str) -> Path:
    """The worst case: 49 tiles full of strongly stained cells, from the middle of the 3+ core."""
    with open_slide(DATA / "her2-cores/core-a1f1510c.jpg") as core:
        pixels = np.tile(core.read_region(1792, 1792, 1884, 1884), (7, 7, 1))
    with tifffile.TiffWriter(path := Path(folder, "all-tumour.tif")) as tiff:
        for factor in (1, 4, 16):
            tiff.write(
                cv2.resize(pixels, None, None, 1 / factor, 1 / factor, cv2.INTER_AREA),
                tile=(PATCH, PATCH),
                compression="jpeg",
                subfiletype=int(factor > 1),
                resolution=(4e4 / factor,) * 2,
                resolutionunit="centimeter",
                metadata=None,
            )
    return path


def whole_runs(path: Path) -> None:
    with open_slide(path) as slide:
        tiles = score_slide(slide).tiles
    rounds = [[whole_slide(path, cells) for cells in (True, False)] for _ in range(ROUNDS)]
    both, alone = 1000 * np.median(rounds, axis=0) / len(tiles)
    cells = sum(tile.cells.total for tile in tiles if tile.cells)
    print(
        f"{path.name}, {len(tiles)} tiles, {cells} cells: {both:.1f} ms a tile with cells, "
        f"{alone:.1f} without, ratio {both / alone:.2f}"
    )


def main() -> None:
    require_data()
    os.environ |= {"WHERESEE_THREADS": str(THREADS), "WHERESEE_DEVICE": "cpu"}
    with open_slide(GIGAPIXEL) as slide:
        result = score_slide(slide, cells=False)
    tasks = [Task(tile.box) for tile in result.tiles if tile.glimpses and not tile.piece.outline]
    count, config = len(tasks), load_model().config.agent
    square_mm = count * (config.tile_size * config.mpp / 1000) ** 2
    stored, share = decoded_by_scoring(tasks)
    ways = {
        "the agent alone": lambda: ours(tasks, False),
        "with cells": lambda: ours(tasks, True),
        "floor": lambda: floor(stored, count),
        "OpenSlide, reading only": lambda: openslide_reading(tasks),
    }
    # In turns, so that the machine's drift falls on all alike.
    rounds = [{name: way() for name, way in ways.items()} for _ in range(ROUNDS)]
    times = {name: median(each[name] for each in rounds) for name in ways}
    if "--quick" not in sys.argv:
        # Their time hardly depends on the tile, so they get some of the tiles.
        some = tasks[::5][: count // 10 * 2]
        slow = {"ResNet-18 at 40×": resnet(some, 8), "ResNet-18 at 20×": resnet(some, 4)}
        slow["a classical cell count"] = classical(some)
        times |= {name: seconds * count / len(some) for name, seconds in slow.items()}
    own = times["the agent alone"]
    print(f"{count} tiles in {len(batches_of(tasks))} batches")
    for name, seconds in times.items():
        print(
            f"{name:27} {1000 * seconds / count:7.1f} ms a tile  {seconds / own:6.2f} × the agent"
            f"  {seconds / times['with cells']:6.2f} × both readers"
        )
    print(
        f"{own / square_mm:.3f} s per mm² of tiles; ratio to the floor {own / times['floor']:.2f}"
    )
    print(f"{len(stored)} stored tiles decoded: {share:.0%} as many as lie under them at full size")

    with tempfile.TemporaryDirectory() as folder:
        for path in (GIGAPIXEL, DATA / "other-ihc/stomach-negative-20x.tiff", all_tumour(folder)):
            whole_runs(path)


if __name__ == "__main__":
    main()
