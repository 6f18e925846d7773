import functools
import hashlib
import http.server
import threading

import dask.array as da
import numpy as np
import pandas as pd
import psutil
import pytest
import tifffile
import vendor_files
from images import AREAS, LINEAR_PROFILE, pattern, reduced, stained, write_ome_zarr, write_pyramid
from PIL import Image
from reviews import write_patchwork

from napari_wheresee import WhereSeeError
from napari_wheresee.exporting.layers.cell_layers import CELL_LAYER
from napari_wheresee.exporting.layers.tile_layers import BOXES, MASK, POINTS, TILES
from napari_wheresee.plugin import PLUGIN_NAME
from napari_wheresee.plugin.header.exporting import AS_SHOWN
from napari_wheresee.slides import pyramid, samples
from napari_wheresee.slides.samples import synthetic_slide
from napari_wheresee.slides.tiff_tiles import TiffTiles

NAMES = [MASK, TILES, BOXES, POINTS]


@pytest.mark.parametrize("by", ["menu", "button"])
def test_overlays_are_saved_and_reopen_in_place(user, tmp_path, by):
    user.open(synthetic_slide())
    user.score(*AREAS["0"])
    user.score(*AREAS["2+"])
    user.show_cells()
    layers, path = user.layers, str(tmp_path / "é a.wheresee")
    before, boxes = [layers[name] for name in (CELL_LAYER, *NAMES)], user.boxes(BOXES)
    if by == "menu":
        assert layers.save(path) == [path]
    else:
        user.export(path, AS_SHOWN)
    layers.clear()
    user.open(synthetic_slide())
    after = sorted(user.viewer.open(path, plugin=PLUGIN_NAME), key=lambda each: each.name)
    assert user.boxes(after[1].name) == boxes
    for old, new in zip(sorted(before, key=lambda each: each.name), after, strict=True):
        pd.testing.assert_frame_equal(old.features, new.features, check_dtype=False)
        assert np.allclose(old.extent.world, new.extent.world)
        assert np.allclose(old.face_color, new.face_color)
        assert (old.units, list(old.text.values.flat)) == (new.units, list(new.text.values.flat))


def test_overlays_of_format_1_open_whole(viewer, frozen):
    layers = viewer.open(frozen / "overlays-v1.wheresee", plugin=PLUGIN_NAME)
    assert [(each.name, len(each.data)) for each in layers] == list(
        zip(NAMES, [6, 1, 12, 6], strict=True)
    )
    assert layers[1].data[0].min(axis=0).tolist() == [2047.5, 2047.5]
    assert layers[1].scale == pytest.approx([0.23, 0.23])
    assert list(layers[3].features["score"]) == ["3+"] * 6


def test_overlays_of_format_3_open_whole_and_know_their_slide(viewer, frozen, messages):
    viewer.open(synthetic_slide(), plugin=PLUGIN_NAME)
    layers = viewer.open(frozen / "overlays-v3.wheresee", plugin=PLUGIN_NAME)
    assert [each.name for each in layers] == ["Score map", *NAMES]
    assert list(layers[2].features["score"]) == ["×", "0", "2+", "3+"]
    assert "made for another slide" in messages()[0]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.svs", b"", "the file is empty"),
        ("a.wheresee", b'{"format_version": 9}', "format version 9"),
        ("a.wheresee", b'{"format_version": 1, "layers": [{}]}', "layers.0"),
    ],
)
def test_a_bad_file_is_one_message_and_napari_carries_on(
    viewer, messages, tmp_path, name, content, cause
):
    (tmp_path / name).write_bytes(content)
    assert viewer.open(tmp_path / name, plugin=PLUGIN_NAME) == []
    (message,) = messages()
    assert name in message
    assert cause in message


def test_folders_and_upper_case_names_open_through_the_manifest(viewer, tmp_path):
    image = pattern()
    paths = [
        vendor_files.dicom(tmp_path, image),
        tmp_path / "dicom/slide-VOLUME.dcm",
        write_ome_zarr(tmp_path / "a.ome.zarr", image, 0.25),
        write_pyramid(tmp_path / "A.TIFF", image, 0.25),
    ]
    for path in paths:
        (layer,) = viewer.open(path, plugin=PLUGIN_NAME)
        assert layer.level_shapes[0].tolist() == [520, 700]
        assert layer.scale == pytest.approx([0.25, 0.25])


def test_a_file_closes_with_its_last_layer(viewer, tmp_path):
    def is_open():
        return str(path) in [file.path for file in psutil.Process().open_files()]

    from napari.layers._layer_actions import _duplicate_layer

    (layer,) = viewer.open(path := write_pyramid(tmp_path / "a.tif", pattern()), plugin=PLUGIN_NAME)
    _duplicate_layer(viewer.layers)
    viewer.layers.remove(layer)
    assert is_open()
    viewer.layers.clear()
    assert not is_open()


def test_a_one_level_slide_opens_at_once_and_gets_its_overview(
    user_without_dock, tmp_path, monkeypatch
):
    monkeypatch.setattr(pyramid, "SLOW_PIXELS", 1000)
    on_main_thread, decode = [], TiffTiles.samples

    def watched(*arguments):
        on_main_thread.append(threading.current_thread() is threading.main_thread())
        return decode(*arguments)

    monkeypatch.setattr(TiffTiles, "samples", watched)
    tifffile.imwrite(tmp_path / "a.tif", np.tile(pattern(), (2, 24, 1)), tile=(256, 256))
    (layer,) = user_without_dock.viewer.open(tmp_path / "a.tif", plugin=PLUGIN_NAME)
    user_without_dock.wait_until(lambda: bool(np.ptp(user_without_dock.drawn_pixels(layer)) > 100))
    assert on_main_thread
    assert not any(on_main_thread)


@pytest.mark.parametrize(("unit", "scale"), [("um", 0.46), ("mm", 0.00046), ("nm", 460)])
def test_another_plugins_layer_is_scored_in_its_own_place(user, unit, scale):
    image = reduced(stained("2+"), 2)
    levels = [da.from_array(each, chunks=300) for each in (image, reduced(image, 4))]
    placement = {"scale": (scale, scale), "translate": (900 * scale, -70 * scale)}
    user.wait_for(user.viewer.add_image(levels, rgb=True, units=(unit, unit), **placement))
    tile = user.score(512, 512)
    assert (tile.score, tile.box) == ("2+", (0, 0, 1024, 1024))
    assert user.boxes(TILES) == [tile.box]


def test_a_scale_without_a_unit_is_no_pixel_size_and_new_data_is_a_new_slide(user):
    layer = user.wait_for(user.viewer.add_image(stained("3+", 900), rgb=True, scale=(0.25, 0.25)))
    assert user.details.reading["pixel_size"].text() == ""
    user.type_mpp("0.23")
    assert user.score(450, 450).score == "3+"
    layer.data = stained("0", 900)
    assert user.score(450, 450).score == "0"


def test_the_colour_profile_can_be_switched_off_in_the_dock(user, tmp_path):
    image = stained("3+", 1100)
    layer = user.open(write_pyramid(tmp_path / "a.tif", image, 0.23, iccprofile=LINEAR_PROFILE))
    assert user.open_details()["colour_profile"].isChecked()
    assert layer.data[0].mean().compute() > image.mean() + 20
    user.press(" ", on=user.open_details()["colour_profile"])
    user.wait_until(lambda: np.array_equal(user.session.slide.read_region(0, 0, 1100, 1100), image))
    assert np.array_equal(layer.data[0].compute(), image)
    assert not user.open_details()["colour_profile"].isChecked()
    user.layers.clear()
    assert str(tmp_path / "a.tif") not in [file.path for file in psutil.Process().open_files()]


@pytest.fixture
def server(tmp_path, monkeypatch):
    Image.fromarray(pattern()).save(tmp_path / "core.jpg")
    digest = hashlib.sha256((tmp_path / "core.jpg").read_bytes()).hexdigest()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(samples, "CORES_URL", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setitem(samples.CORES, "3+", ("core.jpg", digest))
        monkeypatch.setitem(samples.CORES, "2+", ("core.jpg", "0" * 64))
        yield server
        server.shutdown()


def test_samples_open_and_a_downloaded_core_works_offline(viewer, server):
    assert "Synthetic" in viewer.open_sample(PLUGIN_NAME, "synthetic")[0].name
    assert viewer.open_sample(PLUGIN_NAME, "core-3")[0].scale.tolist() == [0.25, 0.25]
    for key, cause in (("core-2", "wrong checksum"), ("core-1", "HTTP 404")):
        with pytest.raises(WhereSeeError, match=cause):
            viewer.open_sample(PLUGIN_NAME, key)
    server.shutdown()
    server.server_close()
    with pytest.raises(WhereSeeError, match="could not be reached"):
        viewer.open_sample(PLUGIN_NAME, "core-0")
    assert viewer.open_sample(PLUGIN_NAME, "core-3")[0].data.shape == (520, 700, 3)


def test_the_cores_on_offer_are_the_published_ones(data):
    published = pd.read_csv(data / "her2-cores/labels.csv")[["score", "url", "sha256"]]
    for score, (name, digest) in samples.CORES.items():
        assert [score, samples.CORES_URL + name, digest] in published.to_numpy().tolist()


@pytest.mark.parametrize(("name", "kind"), [("a.geojson", "QuPath GeoJSON"), ("a.xml", "ASAP XML")])
def test_our_own_annotations_open_as_layers_and_change_nothing(user, tmp_path, name, kind):
    user.open(write_patchwork(tmp_path / "a.tif", "03"))
    tile = user.score(1536, 512)
    user.export(tmp_path / name, kind)
    before, glimpses = user.review, user.layers["Glimpses"]
    tiles, boxes, points = user.viewer.open(tmp_path / name, plugin=PLUGIN_NAME)
    user.settle()
    assert user.review is before
    assert (user.boxes(tiles.name), [*tiles.features["class"]]) == ([tile.box], ["3+"])
    assert user.boxes(boxes.name) == [each.boxes[0] for each in tile.glimpses]
    assert points.extent.world == pytest.approx(glimpses.extent.world)
