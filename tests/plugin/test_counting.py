from drawn_cells import stroma
from images import AREAS, write_pyramid
from reviews import MPP, write_patchwork

from napari_wheresee.plugin.layers.region_layers import Purpose
from napari_wheresee.samples import synthetic_slide


def test_a_tile_shows_its_glimpses_its_caption_and_then_its_count(user):
    user.open(synthetic_slide())
    tile, panel = user.score(*AREAS["2+"]), user.result
    assert f"Agent: 2+. Count: 2+.\n{tile.cells.tumour:,} of" in panel.count.found.text()
    assert panel.count.shares.isVisible()
    assert panel.count.shares.count == tile.cells
    assert panel.caption.y() < panel.strip.y() < panel.count.y()


def test_the_assay_is_chosen_in_the_dock_and_comes_back_with_its_slide(user, tmp_path):
    path = write_patchwork(tmp_path / "a.tif", "02")
    user.open(path)
    user.press("W")
    assert user.findings.machine.assay == "her2-breast"
    user.hit("Down", user.settings.assay)
    assert "scored as HER2, breast" in user.summary.outdated.text()
    user.press("W")
    assert user.findings.machine.assay == "her2-gastric-resection"
    assert not user.summary.outdated.isVisible()
    assert "cells are tumour. H-score" in user.summary.count.found.text()
    user.hit("Down", user.settings.assay)
    user.layers.clear()
    user.wait_until(lambda: user.session is None)
    user.open(path)
    assert user.settings.assay.currentData() == "her2-gastric-resection"


def test_a_drawn_region_makes_every_cell_in_it_count(user, tmp_path):
    user.open(write_pyramid(tmp_path / "a.tif", stroma(), MPP))
    user.press("W")
    assert user.summary.headline.text() == "No tumour found"
    whole = user.findings.machine
    user.click(user.summary.every_cell)
    user.drag((100, 100), (600, 100), (600, 900), (100, 900), (100, 130))
    user.settle()
    assert len(user.layers[Purpose.EVERY_CELL.value].data) == 1
    result = user.findings.machine
    assert (result.score, result.provisional) == ("0", False)
    assert 0 < result.cells.tumour == result.cells.total < whole.cells.total
    user.press("u")
    assert user.summary.headline.text() == "No tumour found"
