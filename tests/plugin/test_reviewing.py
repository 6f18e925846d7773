import threading

import numpy as np
import pytest
import shapely
from images import AREAS
from napari.utils.shortcuts import default_shortcuts
from qtpy.QtCore import Qt
from reviews import TILE, stored, write_patchwork

from napari_wheresee import open_slide
from napari_wheresee.exporting.export import export
from napari_wheresee.exporting.layers.tile_layers import BOXES, POINTS, SCORE_MAP, TILES
from napari_wheresee.geometry.regions import RegionClass
from napari_wheresee.plugin import PLUGIN_NAME, keys
from napari_wheresee.plugin.layers.region_layer import REGION_LAYER
from napari_wheresee.plugin.scoring import slide_run
from napari_wheresee.review.editor import Editor
from napari_wheresee.scoring.slide import threads
from napari_wheresee.slides.samples import synthetic_slide


@pytest.fixture
def batches(monkeypatch):
    """The tiles of each batch that is scored."""
    seen, score = [], threads.read_tiles

    def watched(slide, tasks, model):
        seen.append([task.tile for task in tasks])
        return score(slide, tasks, model)

    monkeypatch.setattr(threads, "read_tiles", watched)
    return seen


def on_map(layer, slide_layer, x, y):
    """The commonest class of the tumour near a point."""
    near = [(y + down, x + across) for down in range(-400, 401, 80) for across in (-300, 0, 300)]
    codes = [layer.get_value(slide_layer.data_to_world(point), world=True) for point in near]
    return layer.features["score"][max(filter(None, codes), key=codes.count, default=0)]


def test_no_key_is_one_of_naparis():
    theirs = {str(key) for bound in default_shortcuts.values() for key in bound}
    ours = [
        value for name, value in vars(keys).items() if name.isupper() and isinstance(value, str)
    ]
    assert len(set(ours)) == len(ours) == 23
    assert not {key.replace("-", "+") for key in ours} & theirs


def test_the_map_fills_in_and_cancel_keeps_what_is_done(user, tmp_path, monkeypatch, batches):
    score, go_on = threads.read_tiles, threading.Event()
    monkeypatch.setenv("WHERESEE_THREADS", "1")
    monkeypatch.setattr(
        threads,
        "read_tiles",
        lambda *given: (len(batches) < 6 or go_on.wait(30)) and score(*given),
    )
    monkeypatch.setattr(slide_run, "LATER_UPDATE_SECONDS", 0)
    monkeypatch.setattr(slide_run, "UPDATING_SHARE", 1e9)
    user.open(write_patchwork(tmp_path / "a.tif", "0000", "0010", "0003"))
    layers = user.layers
    user.click(user.scoring.slide)
    user.wait_until(lambda: user.scoring.progress.bar.text().startswith("6 of 12 tiles"))
    user.wait_until(lambda: on_map(layers[SCORE_MAP], user.layer, 1536, 1536) == "0")
    assert on_map(layers[SCORE_MAP], user.layer, 2560, 1536) == ""
    user.click(user.scoring.progress.cancel)
    assert user.to_do[0] == "Score the rest: 6 of 12 tiles were read."
    assert len(stored(tmp_path / "a.tif.review.json").score_map.tiles) == 6

    go_on.set()
    user.press("W")
    assert sum(batch == batches[0] for batch in batches) == 1
    assert on_map(layers[SCORE_MAP], user.layer, 2560, 1536) == "1+"
    assert np.allclose(user.outer_edges(layers[SCORE_MAP]), user.outer_edges(user.layer))
    assert user.slide_page.headline.title.text() == "HER2 2+, or 0 to 3+"
    user.click_row(user.regions.table, 0)
    user.wait_until(lambda: user.session.view.centre == pytest.approx((3584, 2560), abs=1))
    user.hit("Down", user.open_details()["rule"])
    assert user.slide_page.headline.title.text() == "HER2 0"

    user.turn_to(user.table_page)
    table = user.table_page.table
    table.horizontalHeader().setSortIndicator(1, Qt.SortOrder.DescendingOrder)
    user.click_row(table, 0)
    user.press("2", on=table)
    assert (user.entry.number, table.rows.items[0].state) == (12, "overridden")


def test_regions_are_imported_edited_and_undone_and_only_changes_rescored(user, tmp_path, batches):
    user.open(write_patchwork(tmp_path / "a.tif", "03", "00"))
    layers = user.layers
    user.press("W")
    holed = shapely.box(0, 0, 2100, 2048) - shapely.box(1000, 10, 2040, 1030)
    (tmp_path / "a.geojson").write_text(shapely.to_geojson(holed))
    user.viewer.open(tmp_path / "a.geojson", plugin=PLUGIN_NAME)
    user.settle()
    assert "partly outside the slide" in user.message
    assert user.findings.reviewed.score == "0"
    assert [(0, TILE, TILE, TILE)] in batches

    batches.clear()
    user.click(user.regions.buttons[RegionClass.IN_SITU])
    user.drag((200, 1200), (500, 1190), (800, 1200), (800, 1800), (200, 1800), (190, 1400))
    # Once for the patient, and once for the region's own score.
    assert batches == [[(0, TILE, TILE, TILE)]] * 2
    assert layers.selection.active is user.layer

    include = layers[REGION_LAYER]
    include.data = [include.data[0] + np.array([0, 4]), include.data[1]]
    user.settle()
    (moved,) = [each for each in user.review.regions if each.include]
    assert (moved.shape.area, moved.shape.bounds[0]) == (pytest.approx(holed.area), 4)
    layers.remove(layers[REGION_LAYER])
    user.press("u")
    assert user.review.regions[0].shape.equals(holed)
    assert len(layers[REGION_LAYER].data) == 2


def test_guiding_hiding_and_meddling_with_layers(user):
    user.open(synthetic_slide())
    own, panel, layers = user.score(*AREAS["3+"]), user.tile_page, user.layers
    user.click(panel.strip.buttons[0], pos=panel.strip.buttons[0].cross.center())
    assert [each.boxes for each in user.answer().glimpses] == [e.boxes for e in own.glimpses[1:]]
    user.choose_from(panel.more, "Add a glimpse")
    user.click_slide(2500, 2600)
    added = user.entry.shown.glimpses[-1]
    assert (added.x, added.y) == pytest.approx((2500, 2600), abs=2 * user.session.view.screen_pixel)
    assert "guided" in panel.headline.beside.text()
    assert (user.entry.machine, user.boxes(BOXES)[-2]) == (own, added.boxes[0])

    before = user.review
    layers[POINTS].data = layers[POINTS].data[:2] + 99
    layers.remove(layers[TILES])
    assert user.review is before
    user.choose_from(panel.more, "Reset the glimpses")
    assert (len(layers[POINTS].data), user.boxes(TILES)) == (6, [own.box])

    user.press("h")
    assert [each for each in layers if each.visible] == [user.layer]
    user.press("h", "j")
    assert [each.name for each in layers if not each.visible] == ["Current tile"]
    user.wait_until(lambda: user.session.step == 1)

    shapes = user.viewer.add_shapes()
    user.press("2")
    assert (shapes.mode, user.entry.decision) == ("vertex_insert", None)


def test_layers_and_other_formats_are_saved_from_the_menu(user, tmp_path, frozen):
    user.open(write_patchwork(tmp_path / "a.tif", "03"))
    layers = user.layers
    user.press("W", "n")
    for name in ("b.geojson", "b.xml", "b.html", "b.csv", "b.wheresee"):
        assert layers.save(str(tmp_path / name))[0] == str(tmp_path / name)
    assert (tmp_path / "b.glimpses.csv").exists()
    assert b"Tile 2, glimpse 6" in (tmp_path / "b.xml").read_bytes()
    export(tmp_path / "c.wheresee", user.findings, user.session.slide)
    for name in "bc":
        score_map, *others = user.viewer.open(tmp_path / f"{name}.wheresee", plugin=PLUGIN_NAME)
        assert np.allclose(score_map.extent.world, layers[SCORE_MAP].extent.world)
        assert on_map(score_map, user.layer, 1536, 512) == "3+"
    assert user.boxes(others[1].name) == [entry.box for entry in user.findings.entries]
    assert list(others[1].features["score"]) == ["0", "3+"]
    then = user.viewer.open(frozen / "overlays-v2.wheresee", plugin=PLUGIN_NAME)
    assert [len(each.data) for each in then] == [32, 29, 5, 58, 29]


def test_a_review_in_use_or_damaged_is_explained_and_left_alone(user, tmp_path):
    path, state = write_patchwork(tmp_path / "a.tif", "3"), user.status
    with open_slide(path) as elsewhere:
        other = Editor(elsewhere)
        user.open(path)
        assert "another window" in state.trouble.text()
        assert user.score(512, 512).score == "3+"
        user.press("k")
        assert user.entry.decision is None
        other.close()
    review = tmp_path / "a.tif.review.json"
    review.write_text("{")
    user.click(state.retry)
    assert "Cannot read" in state.trouble.text()
    assert review.read_text() == "{"
    user.click(state.afresh)
    user.press("k")
    assert len(stored(review).decisions) == 1
