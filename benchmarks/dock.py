"""How soon the dock answers, how long it pauses, and its time for a slide against the command's.

It needs a display, and a quarter of an hour. Each run is a fresh process, and each time ends when
the canvas has been drawn.
"""

import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from common import COMMAND, GIGAPIXEL, require_data

ROUNDS = 3
# On the slide that is all tumour, and so the slowest to count.
POINTS = [(x, y) for x in (2000, 6000, 10000) for y in (2000, 6000, 10000)]


class Window:
    def __init__(self, path: str) -> None:
        import napari
        from qtpy.QtWidgets import QPushButton

        from napari_wheresee.plugin.launch import open_dock

        self.viewer = napari.Viewer()
        self.viewer.window.resize(1366, 740)
        self.dock, self.canvas = open_dock(self.viewer), self.viewer.window._qt_viewer.canvas
        self.buttons = {each.text(): each for each in self.dock.findChildren(QPushButton)}
        (self.slide,) = self.viewer.open(path, plugin="napari-wheresee")
        self._draws: list[None] = []
        self.canvas._scene_canvas.events.draw.connect(
            lambda _: self._draws.append(None), position="last"
        )
        self.idle(6)

    def idle(self, seconds: float) -> None:
        from qtpy.QtCore import QEventLoop, QTimer

        QTimer.singleShot(round(1000 * seconds), (loop := QEventLoop()).quit)
        loop.exec()

    def drawn_once(self, condition: Callable[[], object]) -> float:
        from qtpy.QtCore import QEventLoop
        from qtpy.QtWidgets import QApplication

        while not condition():
            QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        self._draws.clear()
        self.canvas.native.update()
        while not self._draws:
            QApplication.processEvents()
        return time.perf_counter()


def clicks(window: Window) -> dict[str, float]:
    layer, camera, times = window.viewer.layers["Glimpses"], window.viewer.scene.camera, []
    for x, y in POINTS:
        camera.center, camera.zoom = window.slide.data_to_world((y, x)), 0.3 / window.slide.scale[0]
        window.idle(0.8)
        stale, start = (layer.data.tobytes(), b""), time.perf_counter()
        window.buttons["Score tile"].click()
        drawn = window.drawn_once(lambda stale=stale: layer.data.tobytes() not in stale)
        times.append(drawn - start)
    return {"glimpses": median(times)}


def run(window: Window) -> dict[str, float]:
    from qtpy.QtCore import QTimer

    state, figures = window.dock.state, {}
    ticks, timer = [time.perf_counter()], QTimer()
    timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
    timer.start(10)
    window.buttons["Score slide"].click()
    shares = window.dock.pages["Slide"].shares
    figures["first estimate"] = window.drawn_once(shares.isVisible) - ticks[0]
    figures["whole run"] = window.drawn_once(lambda: not state.is_busy) - ticks[0]
    window.idle(0.5)
    assert not state.session.findings.coverage.pending
    figures["tiles"] = len(state.session.findings.coverage.done)
    return figures | {"longest pause": max(b - a for a, b in itertools.pairwise(ticks))}


def measured(way: str, slide: Path) -> dict[str, float]:
    output = subprocess.check_output([sys.executable, __file__, way, slide])
    Path(f"{slide}.review.json").unlink()
    return json.loads(output.splitlines()[-1])


def command(slide: Path) -> dict[str, float]:
    start = time.perf_counter()
    subprocess.run([*COMMAND, "score", slide], check=True, capture_output=True)
    return {"command": time.perf_counter() - start}


def main(folder: Path) -> None:
    from large_slide import write_slide
    from scoring import all_tumour

    os.environ["WHERESEE_HOME"] = str(folder)
    print("from a click to its glimpses, s:", measured("clicks", all_tumour(folder)))
    real = shutil.copyfile(GIGAPIXEL, folder / "real.tiff")
    runs = [measured("run", real) | command(real) for _ in range(ROUNDS)]
    figures = {name: round(median(each[name] for each in runs), 2) for name in runs[0]}
    print("the real slide, s:", figures)
    print(f"the dock takes {figures['whole run'] / figures['command']:.2f} of the command's time")
    costs = []
    for tissue in (0.1, 1):
        write_slide(path := folder / f"{tissue}.tif", tissue, 0.472)
        figures = measured("run", path)
        costs.append(figures["whole run"] / figures["tiles"])
        print(f"a generated slide, {1000 * costs[-1]:.1f} ms a tile:", figures)
    print(f"a tile costs {costs[1] / costs[0]:.2f} as much on the large slide")


if __name__ == "__main__":
    require_data()
    if len(sys.argv) > 2:
        opened = Window(sys.argv[2])
        print(json.dumps(globals()[sys.argv[1]](opened)))
        opened.viewer.close()
    else:
        with tempfile.TemporaryDirectory() as scratch:
            main(Path(scratch))
