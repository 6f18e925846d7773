"""A generated slide of 100,000 × 100,000 pixels: time against tissue, memory, and the viewer.

Its tissue is the synthetic sample over and over, so every tile gets a caption. `--viewer` needs a
display, and scores 10,000 tiles in the dock. Each figure comes from a fresh process.
"""

import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import cv2
import imagecodecs
import numpy as np
import tifffile
from common import peak_megabytes

from napari_wheresee import load_model, open_slide, score_slide
from napari_wheresee.slides.samples import synthetic_slide

SIDE, BLOCK, STORED, GLASS = 100_000, 4096, 256, (240, 239, 243)


def write_slide(path: Path, tissue_share: float, mpp: float) -> None:
    """Stored tiles that are alike share their bytes, which keeps the file small."""
    with open_slide(synthetic_slide()) as sample:
        side = round(BLOCK * sample.mpp / mpp)
        block = np.tile(sample.read_region(0, 0, BLOCK, BLOCK, (side, side)), (3, 3, 1))
    blocks = round(SIDE / BLOCK * tissue_share**0.5 + 0.4)
    layouts = []
    with tifffile.TiffWriter(path) as tiff:
        for factor in (1, 4, 16):
            across, count = BLOCK // factor // STORED, -(-SIDE // factor // STORED)
            small = cv2.resize(
                block[:BLOCK, :BLOCK], None, None, 1 / factor, 1 / factor, cv2.INTER_AREA
            )
            kinds = small.reshape(across, STORED, across, STORED, 3).swapaxes(1, 2)
            pictures = [np.full((STORED, STORED, 3), GLASS, np.uint8), *itertools.chain(*kinds)]
            encoded = [imagecodecs.jpeg8_encode(np.ascontiguousarray(p), 85) for p in pictures]
            tiff.write(
                itertools.chain(encoded, [b""] * (count**2 - len(encoded))),
                shape=(SIDE // factor, SIDE // factor, 3),
                dtype=np.uint8,
                tile=(STORED, STORED),
                compression="jpeg",
                photometric="ycbcr",
                subfiletype=int(factor > 1),
                resolution=(1e4 / mpp / factor,) * 2,
                resolutionunit="centimeter",
                metadata=None,
            )
            rows, columns = np.indices((count, count))
            on_tissue = np.maximum(rows, columns) < blocks * across
            layouts.append(on_tissue * (1 + rows % across * across + columns % across))
    with tifffile.TiffFile(path, mode="r+") as tiff:
        for page, layout in zip(list(tiff.pages), layouts, strict=True):
            for name in ("TileOffsets", "TileByteCounts"):
                tag = page.tags[name]
                tag.overwrite(np.array(tag.value)[layout.ravel()].tolist())


def without_viewer(path: str) -> dict[str, float]:
    with open_slide(synthetic_slide()) as sample:
        score_slide(sample)
    start = time.perf_counter()
    with open_slide(path) as slide:
        result = score_slide(slide, load_model())
    seconds = time.perf_counter() - start
    figures = {"tiles": len(result.tiles), "mm² of tissue": result.area_mm2, "seconds": seconds}
    figures["thousand cells"] = result.cells.total / 1000
    return figures | {"ms a tile": 1000 * seconds / len(result.tiles), "peak MB": peak_megabytes()}


def in_viewer(path: str) -> dict[str, float]:
    import napari
    from qtpy.QtWidgets import QApplication

    from napari_wheresee.plugin.launch import open_dock

    viewer = napari.Viewer()
    viewer.window.resize(1366, 740)
    dock = open_dock(viewer)
    state, camera = dock.state, viewer.scene.camera
    viewer.open(path, plugin="napari-wheresee")
    pauses: list[float] = []

    def drawn(action: Callable[[], object]) -> float:
        start = time.perf_counter()
        action()
        QApplication.processEvents()
        viewer.window._qt_viewer.canvas.native.repaint()
        return 1000 * (time.perf_counter() - start)

    def idle(seconds: float) -> None:
        end = time.perf_counter() + seconds
        while (start := time.perf_counter()) < end:
            QApplication.processEvents()
            time.sleep(0.01)
            pauses.append(1000 * (time.perf_counter() - start))

    def pan() -> None:
        camera.center = np.array(camera.center[-2:]) + next(nudges)

    def typical(action: Callable[[], object], rest: float = 0.4) -> float:
        return median([(drawn(action), idle(rest))[0] for _ in range(11)])

    nudges = itertools.cycle((200, -200))
    idle(15)
    figures = {"pan before scoring, ms": typical(pan)}
    dock.score.slide.click()
    start, pans = time.perf_counter(), []
    pauses.clear()
    while state.is_busy:
        idle(5)
        pans.append(drawn(pan))
    figures |= {"seconds": time.perf_counter() - start, "pan while scoring, ms": median(pans)}
    figures["pause while scoring, 99th percentile, ms"] = float(np.percentile(pauses, 99))
    figures["longest pause, ms"] = max(pauses)
    figures["tiles"] = len(state.session.findings.entries)
    figures["pan with all shown, ms"] = typical(pan)
    figures["next tile, ms"] = typical(state.show_next_doubtful, 1)
    figures["open the table, ms"] = drawn(dock.pages["Table"].come_forward)
    figures["peak MB"] = peak_megabytes()
    viewer.close()
    return figures


def main() -> None:
    if sys.argv[1:2] == ["--child"]:
        print(json.dumps(globals()[sys.argv[2]](sys.argv[3])))
        return
    cases = [("without_viewer", share, 0.25) for share in (0.04, 0.2, 0.8)]
    for way, share, mpp in [("in_viewer", 1, 0.472)] if "--viewer" in sys.argv else cases:
        with tempfile.TemporaryDirectory() as folder:
            write_slide(path := Path(folder, "large.tif"), share, mpp)
            command = [sys.executable, __file__, "--child", way, str(path)]
            done = subprocess.check_output(command, env=os.environ | {"WHERESEE_HOME": folder})
        print(", ".join(f"{name} {value:.1f}" for name, value in json.loads(done).items()))


if __name__ == "__main__":
    main()
