"""Panning over the gigapixel slide alone, and then with a copy of it beside, turned by 45 degrees.

It needs a display. Each way has a fresh process, so that neither finds the other's tiles decoded.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
from common import GIGAPIXEL, require_data, tissue_points

from napari_wheresee import open_slide

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from images import write_pyramid
from sections import turned

# µm in a pixel of the screen.
VIEWS = {"2×": 5, "5×": 2, "10×": 1, "20×": 0.5}
ROUNDS, PLACES, FRAMES, STEP, TARGET = 3, 4, 12, 30, 2.2


def measure(slide: str, beside: str = "") -> list[float]:
    """Return the milliseconds of a frame in each view."""
    from qtpy.QtCore import QEvent, QObject
    from qtpy.QtTest import QTest
    from qtpy.QtWidgets import QApplication

    from napari_wheresee.plugin.launch import new_window

    viewer, dock = new_window()
    viewer.window.resize(1366, 740)
    state, camera = dock.state, viewer.scene.camera
    viewer.open(slide, plugin="napari-wheresee")
    QTest.qWait(3000)
    if beside:
        state.beside_wanted.emit(Path(beside))
    while state.is_busy:
        QTest.qWait(100)
    assert bool(beside) == bool(dock.beside.view.alignment)

    class Paints(QObject):
        count = 0

        def eventFilter(self, _watched: QObject, event: QEvent) -> bool:
            self.count += event.type() == QEvent.Type.Paint
            return False

    dock.beside.view.installEventFilter(paints := Paints())

    def frame() -> float:
        start, before = time.perf_counter(), paints.count
        camera.center = np.add(camera.center[-2:], (0, STEP / camera.zoom))
        # One round moves the other section and draws; the next draws what a layer has asked for.
        for _ in range(3):
            QApplication.processEvents()
        assert not beside or paints.count > before, (
            "a view that is not drawn would flatter the time"
        )
        return 1000 * (time.perf_counter() - start)

    found = []
    for microns in VIEWS.values():
        times = []
        for point in tissue_points(PLACES):
            view = state.session.view
            state.camera.jump(*view.centring(point, microns / state.session.slide.mpp))
            QTest.qWait(400)
            times += [frame() for _ in range(FRAMES)]
        found.append(float(np.mean(times)))
    viewer.close()
    return found


def main(folder: Path) -> None:
    os.environ["WHERESEE_HOME"] = str(folder)
    slide = shutil.copyfile(GIGAPIXEL, folder / "slide.tiff")
    with open_slide(slide) as real:
        pixels = turned(real.overview((real.width // 2, real.height // 2)), 45)[0]
        options = {"tile": (256, 256), "compression": "jpeg"}
        copy = write_pyramid(folder / "copy.tif", pixels, 2 * real.mpp, (1, 4, 16), **options)
    del pixels

    def run(*paths: Path) -> list[float]:
        output = subprocess.check_output([sys.executable, __file__, *paths], text=True)
        return [*map(float, output.splitlines()[-1].split())]

    rounds = np.array([(run(slide), run(slide, copy)) for _ in range(ROUNDS)])
    for name, (alone, both) in zip(VIEWS, rounds.T, strict=True):
        ratio = median(both) / median(alone)
        print(f"{name}: {median(both):.0f} ms a frame against {median(alone):.0f} ms,", end=" ")
        print(f"a ratio of {ratio:.2f}; the target is {TARGET}")


if __name__ == "__main__":
    require_data()
    if sys.argv[1:]:
        print(*measure(*sys.argv[1:]))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            main(Path(scratch))
