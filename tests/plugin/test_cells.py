import numpy as np
import pytest
from reviews import write_patchwork

from napari_wheresee import score_cohort
from napari_wheresee.assays.profiles import saved_profiles
from napari_wheresee.exporting.layers.cell_layers import CELL_LAYER, OUTLINE_LAYER
from napari_wheresee.exporting.layers.tile_layers import SCORE_MAP
from napari_wheresee.plugin.layers.cell_layer import ARCS
from napari_wheresee.scoring.slide import threads


def drawn(user):
    return user.layers[CELL_LAYER].features


def test_a_tiles_cells_can_be_pointed_at_picked_by_class_and_stepped_through(user, tmp_path):
    user.open(write_patchwork(tmp_path / "a.tif", "2"))
    count = user.score(512, 512).cells
    assert len(user.session.cells.cells) == 0
    page = user.show_cells()
    assert (len(drawn(user)), drawn(user)["tumour"].sum()) == (count.total, count.tumour)
    alphas = user.layers[CELL_LAYER].face_color[:, 3]
    assert np.array_equal(alphas == 1, drawn(user)["tumour"])

    user.click_class(user.page.shares, 2)
    assert drawn(user)["class"].tolist() == ["2+"] * count.by_class["2+"]
    cells = user.session.cells.cells
    cell = cells[np.hypot(cells["x"] - 600, cells["y"] - 600).argmin()]
    user.point_at(cell["x"], cell["y"])
    assert user.navigator.cell.text().startswith(f"Tumour, 2+. Membrane {cell['completeness']:.0%}")
    assert len(user.layers[ARCS].data) >= 10
    user.click_class(user.page.shares, 2)
    assert len(drawn(user)) == count.total

    user.press("D", "D")
    assert page.deciding.about.text().endswith("2 of 50.")
    pointed = user.session.cells.pointed
    assert user.session.view.centre == pytest.approx((pointed["x"], pointed["y"]), abs=2)
    assert 0 < len(drawn(user)) < count.total / 3


def test_the_map_gives_way_to_cells_and_hidden_cells_are_not_stale(user, tmp_path):
    user.open(write_patchwork(tmp_path / "a.tif", "2..0"))
    user.press("W")
    layers = user.layers
    assert (layers[SCORE_MAP].opacity > 0.3, len(user.session.cells.cells)) == (True, 0)
    assert len(layers[OUTLINE_LAYER].data) > 3
    user.look_at(512, 512)
    user.click(user.navigator.objectives[20])
    user.wait_until(lambda: user.navigator.power.text() == "20×")
    user.settle()
    assert (layers[SCORE_MAP].visible, "2+" in set(drawn(user)["class"])) == (False, True)
    user.press("h")
    user.look_at(3584, 512)
    user.settle()
    assert not layers[CELL_LAYER].visible
    user.press("h")
    assert (layers[CELL_LAYER].visible, layers[CELL_LAYER].data[:, 1].min() > 3000) == (True, True)
    user.press("h")
    user.viewer.scene.camera.zoom /= 8
    user.settle()
    user.press("h")
    assert (layers[SCORE_MAP].visible, layers[SCORE_MAP].opacity > 0.3) == (True, True)


def test_a_classifier_is_previewed_applied_undone_and_kept_for_the_tray(user, tmp_path):
    first = write_patchwork(tmp_path / "tray/a.tif", "03")
    write_patchwork(tmp_path / "tray/b.tif", "30")
    score_cohort(first.parent, tmp_path / "results")
    user.open_tray(first.parent)
    user.wait_until(lambda: user.session)
    user.settle()
    user.turn_to(user.slide_page)
    panel, shares = user.cell_tools.tumour, user.page.shares
    user.press("X")
    user.drag((1200, 500), (1500, 520), (1900, 500))
    user.press("T")
    user.drag((150, 500), (500, 520), (900, 500))
    brushed = user.findings.reviewed.cells
    user.press("E")
    previewed = shares.count
    assert previewed.by_class["3+"] < brushed.by_class["3+"] / 3
    assert user.findings.reviewed.cells == brushed
    user.click(panel.discard)
    assert shares.count == brushed
    user.press("E")
    user.click(panel.apply)
    assert user.findings.reviewed.cells == previewed
    user.press("u")
    assert shares.count == brushed
    user.press("U")
    user.click(panel.keep)

    user.press("N")
    findings = user.findings
    assert (findings.name, "the tray's classifier" in user.message) == ("b.tif", True)
    assert findings.reviewed.cells.by_class["3+"] < findings.machine.cells.by_class["3+"] / 2
    user.press("u")
    assert user.findings.reviewed.cells == findings.machine.cells


def test_a_slider_recolours_cells_without_reading_and_is_saved_as_a_profile(
    user, tmp_path, monkeypatch
):
    user.open(write_patchwork(tmp_path / "a.tif", "3"))
    user.press("W")
    monkeypatch.setattr(threads, "read_tiles", None)
    user.show_cells()
    panel, before = user.cell_tools.cut_offs, (drawn(user)["class"] == "3+").sum()
    assert not panel.sliders.isVisible()
    with user.sliding("intense", 1.5):
        assert (drawn(user)["class"] == "3+").sum() < before / 10
        assert user.findings.reviewed.score == "3+"
    assert user.headline == "HER2 2+, or 3+"
    user.answer_questions(name="Clone 4B5")
    user.click(panel.save)
    user.settle()
    assert ([*saved_profiles()], user.findings.reviewed.profile) == (["Clone 4B5"], "Clone 4B5")
    user.pick(panel.profiles["profile"], "Default cut-offs")
    user.settle()
    assert (drawn(user)["class"] == "3+").sum() == before
