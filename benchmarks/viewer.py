"""In a real napari: opening the gigapixel slide, moving about it, and click to overlay.

Each run is a fresh process. Times end when the canvas has been drawn.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from common import GIGAPIXEL, peak_megabytes, require_data, tissue_points

ROUNDS, CLICKS = 5, 12
TARGETS = {"first picture, s": 2, "first click, s": 0.3, "later clicks, s": 0.3, "peak MB": 1500}


def measure(mode: str, path: str, points: list[list[int]]) -> dict[str, float]:
    import napari
    from qtpy.QtCore import QEventLoop, QTimer
    from qtpy.QtWidgets import QApplication

    viewer = napari.Viewer()
    viewer.window.resize(1366, 740)
    camera, canvas = viewer.scene.camera, viewer.window._qt_viewer.canvas
    draws: list[None] = []
    canvas._scene_canvas.events.draw.connect(lambda _: draws.append(None), position="last")

    def idle(seconds: float) -> None:
        loop = QEventLoop()
        QTimer.singleShot(round(1000 * seconds), loop.quit)
        loop.exec()

    def timed(action: Callable[[], object], busy: Callable[[], bool] = bool) -> float:
        start = time.perf_counter()
        action()
        while busy():
            QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        # Joins the redraw that is due, if there is one.
        canvas.native.update()
        # A multiscale layer asks for its pixels in one draw, and shows them in the next.
        while True:
            draws.clear()
            QApplication.processEvents()
            if not draws:
                return time.perf_counter() - start

    def move(x: int, y: int, zoom: float) -> None:
        layer = viewer.layers[0]
        camera.center, camera.zoom = layer.data_to_world((y, x)), zoom / layer.scale[0]

    if mode == "dock":
        from napari_wheresee.plugin.launch import open_dock

        dock = open_dock(viewer)
    idle(2)
    plugin = "napari-wsi" if mode == "napari-wsi" else "napari-wheresee"
    figures = {"first picture, s": timed(lambda: viewer.open(path, plugin=plugin))}
    if mode == "dock":
        from napari_wheresee import load_model

        idle(3)
        load_model()
        idle(1)
        clicks = []
        for x, y in points:
            move(x, y, 0.3)
            idle(0.5)
            clicks.append(timed(dock.score.tile.click, lambda: dock.state.is_busy))
        looked = [bool(e.machine.glimpses) for e in dock.state.session.findings.entries]
        assert looked == [True] * len(points), "a click that ran no agent would flatter the time"
        figures |= {"first click, s": clicks[0], "later clicks, s": median(clicks[1:])}
    else:
        tour = [
            (x + round(step * 250 / zoom), y, zoom)
            for x, y in points[:3]
            for zoom in (0.06, 0.15, 0.4, 1)
            for step in range(4)
        ]
        figures["pan and zoom, s"] = sum(timed(lambda stop=stop: move(*stop)) for stop in tour)
    return figures | {"peak MB": peak_megabytes()}


def main() -> None:
    points = json.dumps(tissue_points(CLICKS))
    runs: dict[str, list[dict[str, float]]] = {"dock": [], "wheresee": [], "napari-wsi": []}
    for _ in range(ROUNDS):
        for mode, found in runs.items():
            # A copy with no review beside it. napari-wsi picks OpenSlide by the extension.
            with tempfile.TemporaryDirectory() as folder:
                copy = shutil.copyfile(GIGAPIXEL, Path(folder, "slide.svs"))
                output = subprocess.check_output([sys.executable, __file__, mode, copy, points])
            found.append(json.loads(output.splitlines()[-1]))
    middle = {
        mode: {name: median(run[name] for run in found) for name in found[0]}
        for mode, found in runs.items()
    }
    for name, value in middle["dock"].items():
        print(f"with the dock, {name}: {value:.3f}, {value / TARGETS[name]:.2f}× the target")
    for name, value in middle["wheresee"].items():
        other = middle["napari-wsi"][name]
        print(f"reader alone, {name}: {value:.2f}; napari-wsi {other:.2f}, {other / value:.2f}×")


if __name__ == "__main__":
    require_data()
    if len(sys.argv) > 1:
        print(json.dumps(measure(sys.argv[1], sys.argv[2], json.loads(sys.argv[3]))))
    else:
        main()
