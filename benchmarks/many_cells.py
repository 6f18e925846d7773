"""Panning, a slider, a stroke and memory in the dock, on a slide of two million cells.

It needs a display. A few tiles of a generated slide are scored, and their results are repeated over
all of it. The same window first pans over a copy of the slide that has no results.
"""

import itertools
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np
from common import peak_megabytes
from large_slide import write_slide

from napari_wheresee import load_model, open_slide
from napari_wheresee.review.editor import Editor
from napari_wheresee.scoring.decision.corrections import Stroke
from napari_wheresee.scoring.results.measured import MeasuredTile
from napari_wheresee.scoring.slide.filling import start_map
from napari_wheresee.scoring.tile.reading import read_tiles
from napari_wheresee.scoring.tile.task import Task

CELLS, MPP, TISSUE_SHARE, REALLY_SCORED = 2_000_000, 0.472, 0.42, 24
# µm in a pixel of the screen. The third is the widest view that shows cells.
VIEWS = {"the whole tissue": 40, "2×": 5, "9×": 1.1, "20×": 0.5}
# A pan is a drag of so many frames, each of so many pixels of the screen.
PANS, FRAMES, STEP = 8, 10, 30


def moved(tile: MeasuredTile, to: Task) -> MeasuredTile:
    cells = tile.cell_table.copy()
    cells["x"] += to.tile.x - tile.x
    cells["y"] += to.tile.y - tile.y
    return replace(tile, x=to.tile.x, y=to.tile.y, piece=to.piece, cell_table=cells)


def store_results(path: Path) -> None:
    with open_slide(path) as slide:
        empty = start_map(slide, load_model())
        tasks = empty.coverage(()).pending
        scored = [t for t in read_tiles(slide, tasks[:REALLY_SCORED], load_model()) if t.agent]
        tiles = [moved(tile, task) for task, tile in zip(tasks, itertools.cycle(scored))]
        editor = Editor(slide)
        editor.keep_map(empty.with_tiles(tiles))
        editor.close()
    count = sum(len(tile.cell_table) for tile in tiles)
    print(f"{count:,} cells in {len(tiles):,} tiles", flush=True)
    assert count >= CELLS


def measure(scored: str, plain: str) -> None:
    from qtpy.QtTest import QTest
    from qtpy.QtWidgets import QApplication, QSlider

    from napari_wheresee.geometry.boxes import Box
    from napari_wheresee.plugin.launch import new_window

    viewer, dock = new_window()
    viewer.window.resize(1366, 740)
    state, camera, canvas = dock.state, viewer.scene.camera, viewer.window._qt_viewer.canvas.native
    middle = 50_000 * TISSUE_SHARE**0.5

    def drawn(action: Callable[[], object]) -> float:
        start = time.perf_counter()
        action()
        canvas.update()
        QApplication.processEvents()
        return 1000 * (time.perf_counter() - start)

    def settle() -> float:
        start = time.perf_counter()
        while state.is_busy:
            QTest.qWait(10)
        return time.perf_counter() - start

    def go_to(microns: float) -> None:
        centre, _ = state.session.view.framing(Box.around(middle, middle, 2, 2).corners, 1)
        state.camera.jump(centre, 1 / microns)
        QTest.qWait(1000)

    def pan(way: int) -> tuple[float, float]:
        """The drag, and what is drawn anew when it has come to rest."""

        def frame() -> None:
            camera.center = np.add(camera.center[-2:], (0, way * STEP / camera.zoom))

        dragging = sum(drawn(frame) for _ in range(FRAMES))
        before = time.process_time()
        QTest.qWait(700)
        return dragging, 1000 * (time.process_time() - before)

    pans = {}
    for path in (plain, scored):
        viewer.layers.clear()
        opening = drawn(lambda path=path: viewer.open(path, plugin="napari-wheresee"))
        QTest.qWait(5000)
        settle()
        for name, microns in VIEWS.items():
            go_to(microns)
            times = [pan(way) for way in (1, -1) * (PANS // 2 + 1)][2:]
            pans[path, name] = np.median(times, axis=0), len(state.session.cells.cells)
    print(f"Opening takes {opening / 1000:.1f} s.")
    for name in VIEWS:
        (without, _), (shown, cells) = pans[plain, name], pans[scored, name]
        print(
            f"{name}, {cells} cells drawn: a frame of a pan takes {shown[0] / FRAMES:.0f} ms "
            f"against {without[0] / FRAMES:.0f} ms, a ratio of {shown[0] / without[0]:.2f}; "
            f"with the redraw at rest, {shown.sum() / without.sum():.2f}"
        )

    state.show_cells(True)
    slider = (tools := dock.cell_tools).cut_offs.sliders["weak"].findChild(QSlider)
    step = (slider.maximum() - slider.minimum()) // 100
    for name in ("9×", "20×"):
        go_to(VIEWS[name])
        steps = [drawn(lambda: slider.setValue(slider.value() + step)) for _ in range(9)]
        QTest.qWait(400)
        print(
            f"{name}: a slider recolours the view in {median(steps):.0f} ms, and at most "
            f"{max(steps):.0f} ms. The slide is counted again {settle():.1f} s after its release."
        )
    strokes = [
        Stroke(((middle + shift, middle), (middle + shift, middle + 400)), 30, False)
        for shift in range(-400, 500, 200)
    ]
    times = [drawn(lambda s=each: state.edit(lambda editor: editor.brush(s))) for each in strokes]
    assert state.session.editor.review.corrections.strokes
    tools.tumour.learn.click()
    print(f"A stroke is counted in {median(times):.0f} ms, and learnt from in {settle():.1f} s.")
    assert state.session.preview
    print(f"Memory peaks at {peak_megabytes():.0f} MB.")
    viewer.close()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["WHERESEE_HOME"] = folder
        write_slide(path := Path(folder, "scored.tif"), TISSUE_SHARE, MPP)
        plain = shutil.copy(path, Path(folder, "plain.tif"))
        store_results(path)
        subprocess.check_call([sys.executable, __file__, path, plain])


if __name__ == "__main__":
    measure(*sys.argv[1:]) if sys.argv[1:] else main()
