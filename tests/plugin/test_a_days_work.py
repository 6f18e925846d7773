import json

import napari
import numpy as np
import pytest
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QFileDialog
from reviews import write_patchwork

from napari_wheresee import score_cohort
from napari_wheresee.exchange.layers import BOXES, MASK, POINTS, SCORE_MAP
from napari_wheresee.plugin import dialogs
from napari_wheresee.plugin.layers.evidence import NEXT_LOOK
from napari_wheresee.plugin.layers.region_layers import Purpose


def states(tray):
    return [(row.name, *row.standing[:2]) for row in tray.table.rows.items]


def test_a_days_work_is_found_as_it_was_left(user, qtbot, tmp_path, monkeypatch):
    tray = write_patchwork(tmp_path / "tray/<b>1.tif", "003", "013").parent
    score_cohort(write_patchwork(tray / "2.tif", "2").rename(tray / "z.tif"), tray / "results")
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tray))
    dock, layers, panel = user.dock, user.viewer.layers, user.dock.result

    user.click(dock.folder_button)
    listed = [("<b>1.tif", "not scored", None), ("z.tif", "scored", "2+")]
    qtbot.waitUntil(lambda: states(dock.tray) == listed, timeout=30_000)
    user.layer = user.session.layer

    # Around all but the strong tiles on the right.
    user.click(dock.region_button)
    user.drag((40, 40), (1000, 30), (1990, 40), (2000, 1000), (1990, 2000), (40, 2000), (30, 400))
    assert [entry.score for entry in user.session.findings.entries] == ["0", "0", "0", "1+"]
    assert dock.summary.headline.text() == "HER2 1+"
    assert dock.summary.legend.shares["3+"] == 0

    user.click_slide(1536, 1536)
    tile = user.entry.machine
    assert (panel.headline.text(), panel.caption.text()) == ("HER2 1+", tile.caption)
    user.press(".", ".", ".")
    assert user.boxes(MASK) == [each.inhibited for each in tile.glimpses[:2]]
    second = tile.glimpses[1]
    assert [bar.value() for bar in panel.chances.bars.values()] == [
        round(100 * chance) for chance in second.chances
    ]
    qtbot.waitUntil(lambda: user.session.view.centre == pytest.approx((second.x, second.y), abs=1))
    qtbot.waitUntil(lambda: NEXT_LOOK in layers, timeout=30_000)
    heat = layers[NEXT_LOOK]
    hottest = heat.data_to_world(np.unravel_index(heat.data.argmax(), heat.data.shape))
    assert tile.glimpses[2].boxes[0].holds(*user.layer.world_to_data(hottest)[::-1])

    user.press("3")
    assert dock.review_state.standing.text().startswith("Slide: 3+.")
    user.press("u", "2")
    assert user.layer.mode == "pan_zoom"
    user.press("C")
    qtbot.keyClicks(panel.reason, "=rings 2 <b>")
    qtbot.keyClick(panel.reason, Qt.Key.Key_Return)
    user.press("n", "k", "n", "q", on=panel.next)
    assert sorted(e.state for e in user.session.findings.entries) == [
        "",
        "accepted",
        "excluded",
        "overridden",
    ]

    user.press("O")
    form = dock.sign_off
    qtbot.keyClick(form.controls, Qt.Key.Key_Home)
    form.name.clear()
    qtbot.keyClicks(form.name, "A. Name")
    qtbot.keyClicks(form.comment, "For ISH")
    qtbot.keyClick(form.comment, Qt.Key.Key_Return)
    left, cells = user.session.editor.review, layers[SCORE_MAP].data.copy()
    signed = left.signed
    assert (signed.score, signed.machine_score, signed.controls) == ("2+", "1+", "adequate")
    assert (signed.by, signed.comment) == ("A. Name", "For ISH")

    for name, kind in (("a", dialogs.ANONYMOUS), ("a.geojson", "")):
        monkeypatch.setattr(
            QFileDialog, "getSaveFileName", lambda *_, a=(str(tmp_path / name), kind): a
        )
        user.click(dock.export_button)
    report = (tmp_path / "a.html").read_text("utf-8")
    assert ("=rings 2 &lt;b&gt;" in report, "1.tif" in report) == (True, False)
    exported = json.loads((tmp_path / "a.geojson").read_bytes())["features"]
    assert len(exported) == 4 * 7 + 1

    user.press("N")
    assert [each.name for each in layers if hasattr(each, "rgb")] == ["z.tif"]
    assert user.session.findings.reviewed.score == "2+"
    user.viewer.close()

    again = napari.Viewer()
    try:
        user = type(user)(again, qtbot)
        user.click(user.dock.folder_button)
        listed[0] = ("<b>1.tif", "signed off", "2+")
        qtbot.waitUntil(lambda: states(user.dock.tray) == listed, timeout=30_000)
        assert user.session.slide.name == "z.tif"
        export = user.dock.tray.export
        user.click(export.start)
        user.click(export.progress.cancel)
        qtbot.waitUntil(lambda: user.dock.problem.text().startswith("Cancelled."), timeout=30_000)
        assert not (tray / "z-wheresee.html").exists()
        user.click(export.start)
        qtbot.waitUntil(lambda: user.dock.problem.text() == "Wrote 4 files.", timeout=30_000)
        assert "A. Name" in (tray / "<b>1-wheresee.html").read_text("utf-8")
        user.click_row(user.dock.tray.table, 0)
        qtbot.keyClick(user.dock.tray.table, Qt.Key.Key_Return)
        user.layer = user.session.layer
        assert user.session.editor.review == left
        assert np.array_equal(again.layers[SCORE_MAP].data, cells)
        assert len(again.layers[Purpose.INCLUDE.value].data) == 1
        user.click_slide(1536, 1536)
        assert (user.dock.result.headline.text(), user.dock.result.reason.text()) == (
            "HER2 2+",
            "=rings 2 <b>",
        )
        assert (len(again.layers[POINTS].data), len(again.layers[BOXES].data)) == (6, 12)
        user.press("k")
        assert "reopened" in user.dock.review_state.standing.text()
    finally:
        again.close()
