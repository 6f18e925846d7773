import json

import numpy as np
import pytest
from reviews import write_patchwork

from napari_wheresee import score_cohort
from napari_wheresee.exporting.layers.tile_layers import BOXES, MASK, POINTS, SCORE_MAP
from napari_wheresee.plugin.layers.evidence import NEXT_LOOK
from napari_wheresee.plugin.layers.region_layer import REGION_LAYER


def states(tray):
    return [(row.name, *row.standing[:2]) for row in tray.table.rows.items]


def test_a_days_work_is_found_as_it_was_left(user, tmp_path):
    tray = write_patchwork(tmp_path / "tray/<b>1.tif", "003", "013").parent
    score_cohort(write_patchwork(tray / "2.tif", "2").rename(tray / "z.tif"), tray / "results")
    layers, panel = user.layers, user.tile_page

    user.open_tray(tray)
    listed = [("<b>1.tif", "not scored", None), ("z.tif", "scored", "2+")]
    user.wait_until(lambda: states(user.tray) == listed)
    user.layer = user.session.layer

    # Around all but the strong tiles on the right.
    user.press("R")
    user.drag((40, 40), (1000, 30), (1990, 40), (2000, 1000), (1990, 2000), (40, 2000), (30, 400))
    assert [entry.score for entry in user.findings.entries] == ["0", "0", "0", "1+"]
    assert user.slide_page.headline.title.text() == "HER2 1+, or 0"
    assert user.slide_page.shares.count.by_class["3+"] == 0

    user.click_slide(1536, 1536)
    tile = user.entry.machine
    assert (user.headline[:7], panel.caption.text()) == ("HER2 1+", tile.caption)
    user.press(".", ".", ".")
    assert user.boxes(MASK) == [each.inhibited for each in tile.glimpses[:2]]
    second = tile.glimpses[1]
    told = f"After glimpse 2 of 6, the agent gives 1+ a chance of {second.chances[1]:.0%}."
    assert panel.headline.why.text() == told
    user.wait_until(lambda: user.session.view.centre == pytest.approx((second.x, second.y), abs=1))
    user.wait_until(lambda: NEXT_LOOK in layers)
    heat = layers[NEXT_LOOK]
    hottest = heat.data_to_world(np.unravel_index(heat.data.argmax(), heat.data.shape))
    assert tile.glimpses[2].boxes[0].holds(*user.layer.world_to_data(hottest)[::-1])

    user.press("3")
    assert user.standing == "Slide: 2+, or 1+ or 3+"
    assert set(layers[POINTS].features["score"]) == {"3+"}
    user.press("u", "2")
    assert user.layer.mode == "pan_zoom"
    user.press("C")
    user.type(panel.reason, "=rings 2 <b>")
    user.hit("Return", panel.reason)
    user.press("n", "k", "n", "q", on=panel.next)
    assert sorted(e.state for e in user.findings.entries) == [
        "",
        "accepted",
        "excluded",
        "overridden",
    ]

    user.press("O")
    form = user.form
    assert form.value.result.name == "1+"
    user.set_final("2+")
    user.hit("Home", form["controls"])
    user.type(form["name"], "A. Name")
    user.type(form["comment"], "For ISH")
    user.hit("Return", form["comment"])
    left, cells = user.review, layers[SCORE_MAP].data.copy()
    signed = left.signed
    assert (signed.score, signed.machine_score, signed.controls) == ("2+", "1+", "adequate")
    assert (signed.by, signed.comment) == ("A. Name", "For ISH")

    user.export(tmp_path / "a", anonymous=True)
    user.export(tmp_path / "a.geojson")
    report = (tmp_path / "a.html").read_text("utf-8")
    assert ("rings 2" in report, "1.tif" in report) == (False, False)
    exported = json.loads((tmp_path / "a.geojson").read_bytes())["features"]
    assert len(exported) == 4 * 7 + 1

    user.press("N")
    assert [each.name for each in layers if hasattr(each, "rgb")] == ["z.tif"]
    assert user.findings.reviewed.score == "2+"
    user.quit()

    user.start_napari()
    user.open_tray(tray)
    listed[0] = ("<b>1.tif", "signed off", "2+")
    user.wait_until(lambda: states(user.tray) == listed)
    assert user.session.slide.name == "z.tif"
    export = user.tray.export
    user.click(export.start)
    user.click(export.progress.cancel)
    user.wait_until(lambda: user.message.startswith("Cancelled."))
    assert not (tray / "z-wheresee.html").exists()
    user.answer_questions()
    user.click(export.start)
    user.wait_until(lambda: user.message == "Wrote 4 files.")
    asked, written = user.answer_questions(yes=False), (tray / "z-wheresee.html").stat().st_ino
    user.click(export.start)
    user.settle()
    assert "4 earlier exports" in asked[0] and (tray / "z-wheresee.html").stat().st_ino == written
    assert "A. Name" in (tray / "<b>1-wheresee.html").read_text("utf-8")
    user.click_row(user.tray.table, 0)
    user.hit("Return", user.tray.table)
    user.layer = user.session.layer
    assert user.review == left
    assert np.array_equal(user.layers[SCORE_MAP].data, cells)
    assert len(user.layers[REGION_LAYER].data) == 1
    user.click_slide(1536, 1536)
    assert (user.tile_page.headline.title.text(), user.tile_page.reason.text()) == (
        "HER2 2+",
        "=rings 2 <b>",
    )
    assert (len(user.layers[POINTS].data), len(user.layers[BOXES].data)) == (6, 12)
    user.press("k")
    assert (user.review, "Press Amend" in user.message) == (left, True)
    user.turn_to(user.slide_page)
    user.click(user.sign_off.amend)
    assert "being amended" in user.sign_off.standing.text()
