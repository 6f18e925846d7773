"""What the dock shows at once, and how few actions a slide takes."""

import re

import numpy as np
import pytest
import tifffile
import vendor_files
from images import pattern, reduced, stained, write_pyramid
from qtpy.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QComboBox,
    QLabel,
    QLineEdit,
    QScrollArea,
    QSlider,
    QWidget,
)
from reviews import MPP, write_patchwork

from napari_wheresee.exporting.layers.cell_layers import CELL_LAYER
from napari_wheresee.exporting.layers.tile_layers import MASK, MASK_OPACITY, POINTS
from napari_wheresee.geometry.regions import RegionClass
from napari_wheresee.plugin.pages.to_do_list import ToDoRow
from napari_wheresee.plugin.widgets.result_view import Shares

CONTROLS = QAbstractButton | QComboBox | QLineEdit | QSlider | QAbstractItemView | ToDoRow | Shares


def on_show(user, kind):
    return [e for e in user.dock.findChildren(QWidget) if isinstance(e, kind) and e.isVisible()]


def words_beside_the_caption(user):
    labels = (
        e for e in on_show(user, QLabel | QAbstractButton) if e is not user.page.caption.label
    )
    texts = [e.text() for e in labels if e not in user.page.strip.buttons] + user.page.shares.words
    return [
        each for each in " ".join(texts + user.pages_on_offer).split() if re.search(r"\w", each)
    ]


def assert_nothing_scrolls(user):
    user.wait(50)
    assert user.dock.window().height() <= 740
    assert [each.verticalScrollBar().maximum() for each in on_show(user, QScrollArea)] == [0]


def test_after_score_tile_the_dock_is_short(user, tmp_path):
    user.open(write_patchwork(tmp_path / "a.tif", "2+"))
    for x, has_doubts in ((512, False), (1536, True)):
        user.score(x, 512)
        assert (user.pages_on_offer, bool(user.to_do)) == (["Tile", "Slide", "Tray"], has_doubts)
        assert len(on_show(user, CONTROLS)) + 3 <= 20
        assert len(words_beside_the_caption(user)) <= (68 if has_doubts else 55)
        assert_nothing_scrolls(user)
    user.show_cells()
    user.cell_tools.look["opacity"].findChild(QSlider).setValue(50)
    opacities = [user.layers[name].opacity for name in (POINTS, CELL_LAYER, MASK)]
    assert opacities == [0.5, 0.5, MASK_OPACITY / 2]


def test_a_plain_slide_is_opened_and_signed_in_four_actions(user, tmp_path):
    user.open(write_patchwork(tmp_path / "a.tif", "33"))
    user.click(user.scoring.slide)
    user.settle()
    user.pick(user.form["controls"], "Controls adequate")
    user.click(user.form.sign)
    assert (user.review.signed.score, user.review.signed.despite, user.to_do) == ("3+", (), [])


def test_a_slide_with_a_control_and_in_situ_carcinoma_takes_ten(absent_user, tmp_path):
    user = absent_user
    user.start_wheresee_view()
    user.open(write_patchwork(tmp_path / "a.tif", "03.3"))
    user.turn_to(user.slide_page)
    user.draw(RegionClass.INVASIVE, 20, 20, 2100, 1000)
    assert ("Other piece 1", "Not counted", "") in user.listed
    user.draw(RegionClass.IN_SITU, 980, 5, 2200, 1015)
    user.draw(RegionClass.CONTROL, 3000, 20, 4080, 1000)
    user.pick(user.form["controls"], "Controls adequate")
    user.click(user.form.sign)
    assert (user.review.signed.score, user.review.signed.despite) == ("0", ())
    assert user.listed == [
        ("Tumour 1", "Invasive tumour", "0"),
        ("In situ 1", "In situ", "3+"),
        ("Control 1", "Control", "3+"),
    ]
    assert [*user.layers["Names"].features["name"]] == [each[0] for each in user.listed]


def test_a_crowded_slide_fits_and_its_focus_becomes_a_clone_for_ish(absent_user, tmp_path):
    user = absent_user
    user.start_wheresee_view()
    image = tifffile.imread(write_patchwork(tmp_path / "a.tif", "111.3", "111.."))
    image[1200:1600, 1200:1600] = reduced(stained("3+", 800), 2)
    user.open(write_pyramid(tmp_path / "a.tif", image, MPP))
    user.press("W")
    user.do("is a control")
    user.choose("The 3+")
    user.click(user.form.sign)
    assert len(user.to_do) == len(set(user.to_do)) > 2
    for user.viewer.theme in ("light", "dark"):
        assert_nothing_scrolls(user)
    user.change_region("Focus 1", "Clone")
    user.answer_questions(name="<Edge>")
    user.change_region("Clone 1", "Rename")
    user.change_region("<Edge>", "Mark for ISH")
    assert user.listed[:2] == [("<Edge>", "Clone", "3+"), ("Control 1", "Control", "3+")]
    assert re.fullmatch(
        r"[\d,]+ cells, \d\.\d% of the tumour. Marked for ISH.", user.regions.remark.text()
    )
    user.export(tmp_path / "a.html")
    assert "For ISH: &lt;Edge&gt;</b>, which reads 3+" in (tmp_path / "a.html").read_text("utf-8")
    user.change_region("<Edge>", "Delete")
    assert user.listed[1][0] == "Focus 1"


def test_single_cells_are_removed_added_and_classed_with_undo(user, tmp_path):
    user.open(write_patchwork(tmp_path / "a.tif", "3"))
    before = user.score(512, 512).cells
    user.click(user.show_cells().tumour.edit)
    cells = user.session.cells.cells
    strong = cells[cells["grade"] == 3]
    x, y = strong[np.hypot(strong["x"] - 600, strong["y"] - 600).argmin()][["x", "y"]].item()

    def click(item=None):
        user.click_slide(x, y)
        user.choose(item) if item else None
        count = user.page.shares.count
        return count.total - before.total, count.by_class["3+"] - before.by_class["3+"]

    assert (click("Tumour, 1+"), click("Remove"), click()) == ((0, -1), (-1, -1), (0, 0))
    assert [*filter(None, user.layers[CELL_LAYER].features["by_person"])] == ["added"]
    user.press("u", "u", "u")
    assert (user.page.shares.count, user.review.corrections.cells) == (before, ())


def test_the_ruler_measures_and_the_label_is_hidden_from_a_blind_reader(user, tmp_path):
    user.open(vendor_files.svs(tmp_path, pattern()))
    user.settle()
    navigator = user.navigator
    user.click(navigator.measure)
    user.drag((300, 300), (400, 320), (600, 300))
    microns = float(re.search(r"Length: ([\d.]+) µm", navigator.cell.text())[1])
    assert microns == pytest.approx(300 * vendor_files.MPP, rel=0.02)
    assert (user.viewer.scene.camera.mouse_pan, navigator.label.isVisible()) == (True, False)
    user.click(navigator.show_label)
    assert navigator.label.isVisible()
    user.read_as("Ann", blind=True)
    assert not (navigator.label.isVisible() or navigator.show_label.isVisible())
