"""The dock keeps its head whatever is done to napari around it."""

import napari
import numpy as np
import pytest
import shapely
from images import stained
from napari.utils.notifications import notification_manager
from PIL import Image
from reviews import stored, write_patchwork

from napari_wheresee.exporting.layers.tile_layers import POINTS
from napari_wheresee.plugin import PLUGIN_NAME
from napari_wheresee.plugin.launch import open_dock
from napari_wheresee.plugin.layers.slide_layers import add_slide, open_scenes


@pytest.fixture
def scored(user, tmp_path):
    user.open(write_patchwork(tmp_path / "a.tif", "013"))
    user.score(1536, 512)
    return user


def names(user):
    return sorted(each.name for each in user.layers if each.visible)


def test_a_reopened_dock_has_one_set_of_layers_and_hides_them_all(scored):
    user, before = scored, names(scored)
    user.remove_dock()
    user.open_dock()
    user.wait_for(user.layer)
    user.settle()
    assert [each.name for each in user.layers if "[" in each.name] == []
    assert (set(before) <= set(names(user)), len(user.layers[POINTS].data)) == (True, 6)
    user.press("h")
    assert names(user) == ["a.tif"]


def test_a_slide_that_is_removed_and_added_again_is_read_again(scored):
    user, pixels = scored, scored.layer.data[0][:50, :50].compute()
    for pause in (0, 50):
        user.layers.remove(user.layer)
        user.wait(pause) if pause else None
        user.layers.append(user.layer)
        user.wait(50)
        assert user.score(2560, 512).score == "3+"
        assert np.array_equal(user.layer.data[0][:50, :50].compute(), pixels)
        assert [each.name for each in user.layers if POINTS in each.name] == [POINTS]


def test_regions_go_to_the_viewer_that_opened_them(scored, tmp_path):
    user, other = scored, napari.Viewer()
    try:
        state = open_dock(other).state
        add_slide(other, *open_scenes(write_patchwork(tmp_path / "b.tif", "0")))
        user.wait_until(lambda: state.session)
        assert napari.current_viewer() is other
        (path := tmp_path / "a.geojson").write_text(shapely.to_geojson(shapely.box(0, 0, 900, 900)))
        user.viewer.open(path, plugin=PLUGIN_NAME)
        assert len(stored(tmp_path / "a.tif.review.json").regions) == 1
        assert not (tmp_path / "b.tif.review.json").exists()
    finally:
        other.close()


def test_a_look_in_3d_breaks_nothing_and_leaves_the_view_as_it_was(scored):
    user, camera = scored, scored.viewer.scene.camera
    user.look_at(2560, 512)
    tile, zoom = user.current_tile, camera.zoom
    user.viewer.dims.ndisplay = 3
    camera.center = np.add(camera.center, (0, 30, 200))
    user.wait(200)
    user.viewer.dims.ndisplay = 2
    user.settle()
    user.click(user.scoring.tile)
    assert (user.answer().box, camera.zoom) == (tile, pytest.approx(zoom))
    user.viewer.dims.ndisplay = 3
    user.wait(50)
    user.press("n")
    assert (user.viewer.dims.ndisplay, user.entry.number) == (2, 1)
    assert user.session.view.centre == pytest.approx((1536, 512), abs=2)


def test_a_picture_without_a_pixel_size_opens_beside_a_slide_without_a_pop_up(scored, tmp_path):
    user, shown = scored, []
    notification_manager.notification_ready.connect(note := lambda each: shown.append(each.message))
    Image.fromarray(stained("3+", 900)).save(tmp_path / "b.jpg", quality=95)
    user.open(tmp_path / "b.jpg")
    user.wait(300)
    user.type_mpp("0.23")
    assert user.score(450, 450).score == "3+"
    notification_manager.notification_ready.disconnect(note)
    assert shown == []
