"""How long an override takes to be saved and drawn among 10,000 tiles.

It needs a display. Each round is a fresh process, which scores a few tiles and repeats their
results over the whole of a generated slide.
"""

import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from statistics import median

ROUNDS, OVERRIDES, REALLY_SCORED = 3, 11, 12


def measure(path: str) -> dict[str, float]:
    import napari
    from qtpy.QtTest import QTest
    from qtpy.QtWidgets import QApplication

    from napari_wheresee import load_model, open_slide
    from napari_wheresee.plugin.launch import open_dock
    from napari_wheresee.review.editor import Editor
    from napari_wheresee.scoring.slide.filling import start_map
    from napari_wheresee.scoring.tile.reading import read_tiles

    with open_slide(path) as slide:
        empty = start_map(slide, load_model())
        tasks = empty.coverage(()).pending
        scored = [
            each for each in read_tiles(slide, tasks[:REALLY_SCORED], load_model()) if each.agent
        ]
        places = zip(tasks, itertools.cycle(scored))
        editor = Editor(slide)
        editor.keep_map(
            empty.with_tiles(
                replace(t, x=at.tile.x, y=at.tile.y, piece=at.piece) for at, t in places
            )
        )
        editor.close()
    viewer = napari.Viewer()
    viewer.window.resize(1366, 740)
    dock = open_dock(viewer)
    viewer.open(path, plugin="napari-wheresee")
    QTest.qWait(10_000)
    QTest.keyClick(dock, "n")
    QTest.qWait(3000)
    review, canvas = Path(f"{path}.review.json"), viewer.window._qt_viewer.canvas.native
    saved, times, idle = [], [], []
    for grade in itertools.islice(itertools.cycle("03"), OVERRIDES):
        before, start = review.stat().st_mtime_ns, time.perf_counter()
        QTest.keyClick(dock, grade)
        saved.append(1000 * (time.perf_counter() - start))
        # Joins the redraw that is due.
        canvas.update()
        QApplication.processEvents()
        times.append(1000 * (time.perf_counter() - start))
        assert review.stat().st_mtime_ns != before, (
            "a key that saved nothing would flatter the time"
        )
        QTest.qWait(400)
        start = time.perf_counter()
        canvas.update()
        QApplication.processEvents()
        idle.append(1000 * (time.perf_counter() - start))
    viewer.close()
    return {
        "tiles": len(tasks),
        "saved, with the layers and the dock updated, ms": median(saved),
        "the same, and drawn, ms": median(times),
        "drawing the unchanged canvas, ms": median(idle),
        "the file that is rewritten, kB": review.stat().st_size / 1000,
    }


def main() -> None:
    from large_slide import write_slide

    runs = []
    with tempfile.TemporaryDirectory() as folder:
        write_slide(slide := Path(folder, "large.tif"), 1, 0.472)
        command, settings = [sys.executable, __file__, "--child", slide], {"WHERESEE_HOME": folder}
        for _ in range(ROUNDS):
            Path(f"{slide}.review.json").unlink(missing_ok=True)
            output = subprocess.check_output(command, env=os.environ | settings)
            runs.append(json.loads(output.splitlines()[-1]))
    for figure in runs[0]:
        print(f"{figure}: {median(run[figure] for run in runs):.0f}")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        print(json.dumps(measure(sys.argv[2])))
    else:
        main()
