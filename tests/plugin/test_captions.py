import threading

import numpy as np
import pytest
from images import AREAS, write_pyramid
from qtpy.QtCore import QPoint
from qtpy.QtGui import QTextDocumentFragment
from tiny_bags import TEXTS, pink

from napari_wheresee.captions.bags.model import BagModel
from napari_wheresee.exporting.layers.overlay_file import read_overlays
from napari_wheresee.exporting.layers.tile_layers import TILES
from napari_wheresee.plugin.layers import evidence, overlays
from napari_wheresee.plugin.layers.coordinates import from_data, placement_of, to_data
from napari_wheresee.plugin.manifest.overlay_files import write_layers
from napari_wheresee.slides.samples import synthetic_slide


def rewrite(user, caption, text):
    page = user.tile_page
    user.choose_from(page.more if caption is page.caption else page.own.change, "Edit the caption")
    user.type(caption.editor, text)


def saved(user, path):
    layers = user.session.overlays.layers
    write_layers(str(path), [layer.as_layer_data_tuple() for layer in layers])
    return {
        layer.name: layer.features for layer in read_overlays(path.with_suffix(".wheresee")).layers
    }


def test_a_phrase_lights_its_glimpses_and_an_edit_keeps_the_original(user, tmp_path):
    user.open(synthetic_slide())
    tile = user.score(*AREAS["2+"])
    caption, strip = user.tile_page.caption, user.tile_page.strip

    def lit():
        frames = {(x + w / 2, y + h / 2) for x, y, w, h in user.boxes(evidence.LIT)}
        framed = [
            index
            for index, glimpse in enumerate(tile.glimpses)
            if any(np.allclose((glimpse.x, glimpse.y), centre, atol=1.5) for centre in frames)
        ]
        assert framed == [index for index, button in enumerate(strip.buttons) if button.lit]
        return tuple(framed)

    caption.label.linkHovered.emit("3")
    assert lit() == tile.phrases[3].attended != ()
    caption.label.linkHovered.emit("")
    assert lit() == ()
    user.click(caption.label, pos=QPoint(15, 9))
    caption.label.linkHovered.emit("")
    assert lit() == tile.phrases[0].attended

    mine = "<b>Weak</b> & patchy"
    rewrite(user, caption, mine)
    user.score(*AREAS["3+"])
    assert lit() == ()
    user.score(*AREAS["2+"])
    on_screen = QTextDocumentFragment.fromHtml(caption.label.text()).toPlainText()
    assert mine in on_screen
    assert f"Edited. Original: {tile.caption}" in on_screen
    layers = saved(user, tmp_path / "a")
    assert evidence.LIT not in layers
    assert layers[TILES]["caption"][0] == mine
    assert layers[TILES]["original_caption"][0] == tile.caption

    rewrite(user, caption, "dropped")
    user.hit("Escape", caption.editor)
    assert caption.text() == mine
    user.choose_from(user.tile_page.more, "Restore the caption")
    assert user.layers[TILES].features["caption"][0] == tile.caption


def test_an_own_model_captions_tiles_and_regions(user, frozen, tmp_path, monkeypatch):
    layers = user.layers

    def press(button):
        user.click(button)
        user.settle()

    image = np.full((256, 1536, 3), 240, np.uint8)
    image[:, :256], image[:, -256:] = pink("Loose type", 256), pink("Dense type", 256)
    slide = user.open(write_pyramid(tmp_path / "he.tif", image, 0.5))
    user.choose_folder("Use another model…", frozen / "caption-model-v1")
    user.settle()
    user.look_at(768, 128)
    press(user.tile_page.own.tile_button)
    assert "too little tissue" in user.message
    user.look_at(40, 128)
    press(user.tile_page.own.tile_button)
    assert user.tile_page.own.caption.text() == TEXTS["Loose type"]

    user.click(user.tile_page.own.region_button)
    user.dock.state.frame_slide()
    user.drag((1290, 70), (1400, 100), (1530, 190))
    assert user.tile_page.own.caption.text() == TEXTS["Dense type"]
    drawn = user.viewer.add_shapes(to_data([(1280, 64), (1536, 192)]), **placement_of(slide))
    drawn.selected_data = {0}
    press(user.tile_page.own.region_button)
    layers.remove(drawn)
    shown = user.session.captioned[-1]
    assert (user.tile_page.own.caption.text(), len(shown.patches)) == (TEXTS["Dense type"], 8)

    rewrite(user, user.tile_page.own.caption, "Mine")
    user.hit("Return", user.tile_page.own.caption.editor)
    user.tile_page.own.caption.label.linkHovered.emit("1")
    attention = layers[evidence.ATTENTION]
    weights = np.array(shown.phrases[1].attention)
    assert attention.data[3:6, 3:6].ravel() == pytest.approx(weights[45:54] / weights.max())
    for change in ({}, {"rotate": 30, "translate": (7, 90)}):
        for name, value in change.items():
            setattr(slide, name, value)
        user.session.follow_layer()
        corners = [attention.data_to_world(corner) for corner in [(-0.5, -0.5), (5.5, 11.5)]]
        on_slide = from_data([slide.world_to_data(corner) for corner in corners])
        assert on_slide.ravel() == pytest.approx([1280, 64, 1536, 192], abs=0.01)

    kept = saved(user, tmp_path / "a")[overlays.REGIONS]
    assert (kept["caption"][0], kept["caption"][-1]) == (TEXTS["Loose type"], "Mine")
    assert kept["original_caption"][-1] == TEXTS["Dense type"]

    # An answer that comes after its slide has gone is dropped.
    release, caption_region = threading.Event(), BagModel.caption_region
    monkeypatch.setattr(
        BagModel, "caption_region", lambda *given: release.wait(30) and caption_region(*given[:4])
    )
    user.click(user.tile_page.own.tile_button)
    user.wait_for(user.viewer.add_image(pink("Loose type"), rgb=True))
    release.set()
    user.wait_for_cancelled_work()
    assert (user.tile_page.own.caption.isVisible(), user.session.captioned) == (False, [])
    assert not layers[overlays.REGIONS].visible
