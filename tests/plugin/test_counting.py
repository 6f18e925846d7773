from drawn_cells import stroma
from images import AREAS, write_pyramid
from reviews import MPP, write_patchwork

from napari_wheresee.geometry.regions import RegionClass
from napari_wheresee.plugin.layers.region_layer import REGION_LAYER
from napari_wheresee.slides.samples import synthetic_slide


def test_a_tile_shows_its_glimpses_its_caption_and_then_its_count(user):
    user.open(synthetic_slide())
    tile, panel = user.score(*AREAS["2+"]), user.tile_page
    assert f"Agent: 2+. Count: 2+. {tile.cells.tumour:,} of" in panel.headline.toolTip()
    assert panel.headline.why.text().startswith(f"Of {tile.cells.tumour:,} tumour cells")
    assert (panel.shares.isVisible(), panel.shares.count) == (True, tile.cells)
    assert panel.caption.y() < panel.strip.y() < panel.shares.y()


def test_the_assay_is_chosen_in_the_dock_and_comes_back_with_its_slide(user, tmp_path):
    path = write_patchwork(tmp_path / "a.tif", "02")
    user.open(path)
    user.press("W")
    assert user.findings.machine.assay == "her2-breast"
    user.hit("Down", assay := user.open_details()["assay"])
    user.do("scored as HER2, breast")
    assert user.findings.machine.assay == "her2-gastric-resection"
    assert "scored as" not in " ".join(user.to_do)
    assert "cells are tumour. H-score" in user.page.headline.toolTip()
    user.hit("Down", assay)
    user.layers.clear()
    user.wait_until(lambda: user.session is None)
    user.open(path)
    assert user.details.reading.value.assay == "her2-gastric-resection"


def test_a_drawn_region_makes_every_cell_in_it_count(user, tmp_path):
    user.open(write_pyramid(tmp_path / "a.tif", stroma(), MPP))
    user.press("W")
    assert user.slide_page.headline.title.text() == "No tumour found"
    whole = user.findings.machine
    user.draw(RegionClass.INVASIVE, 100, 100, 600, 900)
    user.change_region("Tumour 1", "Count every cell")
    assert len(user.layers[REGION_LAYER].data) == 1
    result = user.findings.machine
    assert (result.score, result.provisional) == ("0", False)
    assert 0 < result.cells.tumour == result.cells.total < whole.cells.total
    user.press("u")
    assert user.slide_page.headline.title.text() == "No tumour found"
