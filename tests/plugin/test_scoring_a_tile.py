import threading

import cv2
import numpy as np
import pytest
from images import AREAS, distance, stained, write_pyramid
from napari.utils.colormaps.standardize_color import transform_color
from qtpy.QtCore import QPoint

from napari_wheresee.agent.field import FieldList
from napari_wheresee.drawing.palette import glimpse_colour
from napari_wheresee.exporting.layers.tile_layers import BOXES, MASK, POINTS, TILES
from napari_wheresee.plugin.layers.coordinates import from_data
from napari_wheresee.plugin.scoring import tile_scoring
from napari_wheresee.plugin.session import GLIMPSE_PATH
from napari_wheresee.slides.samples import synthetic_slide
from napari_wheresee.tissue.stains import optical_density
from napari_wheresee.tissue.survey import survey


def test_the_pixels_under_each_box_are_those_the_agent_saw(user, large_slide_path, monkeypatch):
    # The warm-up tile would pass through the hook too.
    monkeypatch.setattr(tile_scoring, "load_ahead", lambda *_: None)
    layer, seen = user.open(large_slide_path), []
    assert layer.multiscale
    assert type(layer.data[0]).__module__.startswith("dask")
    assert user.viewer.canvas.overlays.scale_bar.visible
    assert [str(unit) for unit in layer.units] == ["micrometer"] * 2
    look = FieldList.look

    def watched(*given):
        seen.extend((crops := look(*given))[0])
        return crops

    monkeypatch.setattr(FieldList, "look", watched)
    tile = user.score(*((10400, 6500) if layer.data[0].shape[0] > 5000 else AREAS["3+"]))

    assert tile.width * layer.scale[1] == pytest.approx(471, abs=0.5)
    glass = survey(user.session.slide).glass
    in_strip = [crop for button in user.tile_page.strip.buttons for crop in button.crops]
    boxes = user.boxes(BOXES)
    assert len(boxes) == 12
    for (x, y, width, height), density, shown in zip(boxes, seen, in_strip, strict=True):
        assert np.array_equal(optical_density(shown, glass), density)

        def mismatch(dx, dy, x=x, y=y, width=width, height=height, shown=shown):
            under = layer.data[0][y + dy : y + dy + height, x + dx : x + dx + width].compute()
            # A glimpse can overhang the slide's edge.
            lacking = (0, height - under.shape[0]), (0, width - under.shape[1]), (0, 0)
            under = np.pad(under, lacking, constant_values=255)
            return distance(cv2.resize(under, (128, 128), interpolation=cv2.INTER_AREA), shown)

        assert mismatch(0, 0) < 4
        assert mismatch(0, 0) < min(
            mismatch(*shift) for shift in [(1, 0), (0, 1), (-1, 0), (0, -1)]
        )


def test_dock_and_layers_show_the_result_and_tiles_stay(user):
    user.open(synthetic_slide())
    first, second = user.score(*AREAS["1+"]), user.score(*AREAS["3+"])
    panel, layers = user.tile_page, user.layers
    assert user.headline == "HER2 3+"
    assert panel.caption.text() == second.caption
    glimpses = first.glimpses + second.glimpses
    points = layers[POINTS]
    assert points.features.to_dict("list") == {
        "tile": [1] * 6 + [2] * 6,
        "step": [1, 2, 3, 4, 5, 6] * 2,
        "score": ["1+"] * 6 + ["3+"] * 6,
    }
    assert list(points.text.values) == list("123456" * 2)
    assert from_data(points.data).tolist() == [[each.x, each.y] for each in glimpses]
    assert np.allclose(points.face_color, transform_color([*map(glimpse_colour, range(1, 13))]))
    assert len(layers[GLIMPSE_PATH].data) == 5
    assert np.array_equal(layers[BOXES].edge_color[::2], points.face_color)
    assert user.boxes(MASK) == [each.inhibited for each in glimpses]
    assert user.boxes(TILES) == [first.box, second.box]
    assert layers.selection.active is user.layer

    user.score(*AREAS["3+"])
    assert len(points.data) == 12
    layers.remove(points)
    user.score(*AREAS["0"])
    assert list(layers[POINTS].features["tile"]) == [1] * 6 + [2] * 6 + [3] * 6


def test_clicking_a_glimpse_flies_there_and_lifts_the_mask(user):
    user.open(synthetic_slide())
    tile, camera = user.score(*AREAS["2+"]), user.viewer.scene.camera
    zoom, view = camera.zoom, user.session.view
    user.click(user.tile_page.strip.buttons[3])
    target = (tile.glimpses[3].x, tile.glimpses[3].y)
    user.wait_until(lambda: view.centre == pytest.approx(target, abs=0.01))
    assert camera.zoom > 4 * zoom
    assert user.current_tile == tile.box
    assert not user.layers[MASK].visible
    user.click(user.tile_page.strip.buttons[3])
    user.wait_until(lambda: view.centre == pytest.approx(tile.box.centre, abs=0.01))
    assert user.layers[MASK].visible


def test_the_outline_follows_the_view_until_a_click_places_it(user):
    user.open(synthetic_slide())
    user.look_at(1500, 2500)
    user.wait_until(lambda: user.boxes("Current tile") == [(476, 1476, 2048, 2048)])
    canvas, screen_pixel = user.canvas, user.session.view.screen_pixel
    user.click(canvas, pos=canvas.rect().center() + QPoint(100, -50))
    (placed,) = user.boxes("Current tile")
    expected = (476 + 100 * screen_pixel, 1476 - 50 * screen_pixel)
    assert placed[:2] == pytest.approx(expected, abs=2 * screen_pixel)
    assert user.score(1600, 2600).box == placed

    user.viewer.scene.camera.zoom *= 20
    assert user.score(300, 3900).box.centre == (300, 3900)
    assert not user.layers["Current tile"].visible
    user.look_at(900, 3300)
    user.wait_until(lambda: user.layers["Current tile"].visible)
    user.turn_to(user.slide_page)
    assert not user.layers["Current tile"].visible


def test_the_key_scores(user):
    user.open(synthetic_slide())
    user.look_at(*AREAS["2+"])
    user.press("S")
    assert user.answer().score == "2+"


@pytest.mark.parametrize("change", ["closed", "replaced", "rescaled"])
def test_a_result_for_a_slide_that_changed_meanwhile_is_dropped(
    user, monkeypatch, tmp_path, change
):
    score, scored, release = tile_scoring.read_tile_at, threading.Event(), threading.Event()

    def slow(*arguments):
        assert threading.current_thread() is not threading.main_thread()
        # Without the last argument, no glimpses are shown meanwhile.
        answer = score(*arguments[:-1])
        scored.set()
        release.wait(30)
        return answer

    monkeypatch.setattr(tile_scoring, "read_tile_at", slow)
    layer = user.open(synthetic_slide())
    user.click(user.scoring.tile)
    user.wait_until(scored.is_set)
    user.wait_until(lambda: user.scoring.tile.text() == "Scoring…")
    if change == "closed":
        user.layers.remove(layer)
    elif change == "replaced":
        user.open(write_pyramid(tmp_path / "b.tif", stained("0", 600), 0.23))
    else:
        layer.scale = (0.4, 0.4)
    release.set()
    user.wait_for_cancelled_work()
    assert not user.tile_page.result.isVisible()
    assert not user.is_waiting
    drawn = [each for each in user.layers if "tile" in getattr(each, "features", ())]
    assert not any(len(each.data) for each in drawn)


def test_without_a_slide_the_dock_says_what_to_do(user):
    user.press("S")
    assert (user.welcome.isVisible(), user.scoring.isVisible(), user.pages_on_offer) == (
        True,
        False,
        [],
    )
    assert not user.is_waiting
    user.layers.remove(user.open(synthetic_slide()))
    user.wait_until(user.welcome.isVisible)
    assert len(user.layers) == 0


def test_an_unknown_pixel_size_is_asked_for_and_remembered(user, tmp_path):
    path = write_pyramid(tmp_path / "a.tif", stained("3+", 900))
    user.open(path)
    user.click(user.scoring.tile)
    assert "does not state its pixel size" in user.details.warning.text()
    user.settle()
    assert user.entry is None
    for text, cause in (("fine", "must be a number"), ("250", "must be between")):
        user.type_mpp(text)
        assert cause in user.message
    user.type_mpp("0,23")
    assert user.session.view.centre == pytest.approx((450, 450), abs=1)
    assert user.score(450, 450).score == "3+"
    user.type_mpp("0.3")
    assert "another pixel size" in user.to_do[0]
    assert user.boxes(TILES) == [(-574, -574, 2048, 2048)]
    user.layers.clear()
    assert user.open(path).scale.tolist() == [0.3, 0.3]


def test_each_slide_keeps_its_own_overlays(user, tmp_path):
    first = user.open(synthetic_slide())
    user.score(*AREAS["3+"])
    points = user.layers[POINTS]
    assert not user.details.slides["slide"].isVisible()
    user.open(write_pyramid(tmp_path / "b.tif", stained("0", 900), 0.23))
    assert user.details.slides["slide"].isVisible()
    assert not points.visible
    assert not first.visible
    assert not user.tile_page.result.isVisible()
    user.hit("Up", user.details.slides["slide"])
    user.wait_for(first)
    assert points.visible
    assert user.tile_page.headline.title.text() == "HER2 3+"
    user.layers.remove(first)
    assert user.wait_for(user.layers["b.tif"]).visible


def test_a_removed_dock_leaves_nothing_behind(user):
    user.open(synthetic_slide())
    user.remove_dock()
    user.look_at(5, 5)
    user.wait(50)
    assert list(user.layers) == [user.layer]
    callbacks = (*user.viewer.mouse_drag_callbacks, *user.viewer.mouse_move_callbacks)
    assert [each for each in callbacks if "wheresee" in each.__module__] == []


def test_the_dock_can_be_hidden_after_qt_has_deleted_its_timers(user):
    """As when a script ends with the window open."""
    user.tile_page.stepping.player.deleteLater()
    user.wait(50)
    assert user.hide_dock() == []


def test_a_tile_too_small_to_read_is_flown_to_once_scored(user):
    user.open(synthetic_slide())
    user.viewer.scene.camera.zoom /= 10
    tile, view = user.score(*AREAS["3+"]), user.session.view
    user.wait_until(lambda: tile.width / view.screen_pixel > 400)
    user.wait_until(lambda: user.layers[POINTS].text.visible)
    assert view.centre == pytest.approx(tile.box.centre, abs=1)


def test_the_dock_follows_the_chosen_model(user, other_marker, tmp_path):
    user.open(synthetic_slide())
    user.score(*AREAS["0"])
    assert user.tile_page.headline.title.text() == "HER2 0"

    user.choose_folder("Use another model…", tmp_path)
    assert "config.json" in user.message

    user.choose_folder("Use another model…", other_marker)
    assert "scored by another model" in user.to_do[0]
    tile = user.score(*AREAS["3+"])
    assert user.tile_page.headline.title.text() == "Glo1 strong"
    user.click(user.page.more)
    assert [*user.menu_items][:3] == ["Score it weak", "Score it moderate", "Score it strong"]
    user.choose("Score it strong")
    assert (tile.width, len(user.tile_page.strip.buttons)) == (1024, 4)
    assert set(user.layers["Glimpse boxes"].features["field"][-8:]) == {"40×", "10×"}
    user.open_details()
    assert "not calibrated" in user.details.notes.text()
