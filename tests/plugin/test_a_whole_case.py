"""A case of an H&E and four markers, worked as a new user would."""

import shutil

import numpy as np
import pytest
from images import write_pyramid
from qtpy.QtCore import QPoint
from qtpy.QtWidgets import QApplication
from sections import drawn_piece, turned

from napari_wheresee.cases.demo import IN_SITU, INVASIVE
from napari_wheresee.geometry.regions import RegionClass


def test_draw_once_sign_four_enter_ish_copy_and_find_it_all_again(
    absent_user, drawn_case, tmp_path
):
    user, tray = absent_user, shutil.copytree(drawn_case, tmp_path / "tray")
    (tray / "wheresee-cases.csv").unlink()
    user.start_wheresee_view()
    user.open_tray(tray)
    user.settle()
    assert "5 of the 5 file names give 1 case" in user.tray.grouping.summary.text()
    assert "Case" not in user.pages_on_offer
    user.click(user.tray.grouping.confirm)
    user.settle()
    assert [each[0] for each in user.sections] == ["H&E", "ER", "PR", "HER2", "Ki-67"]

    user.open_section("H&E")
    user.turn_to(user.slide_page)
    user.draw_circle(RegionClass.INVASIVE, *INVASIVE)
    user.open_section("PR")
    assert [each[0] for each in user.listed] == ["Tumour 1?"]
    user.open_section("H&E")
    user.turn_to(user.slide_page)
    user.draw_circle(RegionClass.IN_SITU, *IN_SITU)
    assert user.headline == "H&E" and user.review.score_map is None

    user.open_section("Ki-67")
    user.change_region("In situ 1?", "Discard it")
    user.open_section("H&E")
    user.open_section("Ki-67")
    user.turn_to(user.slide_page)
    assert [each[0] for each in user.listed] == ["Tumour 1?"]
    user.choose_within(user.regions.other, "Carry from", "H&&E")

    for marker in ("ER", "PR", "HER2", "Ki-67"):
        user.open_section(marker)
        if marker == "Ki-67":
            user.turn_to(user.slide_page)
        assert user.listed == [
            ("Tumour 1?", "Invasive tumour", "proposed"),
            ("In situ 1?", "In situ", "proposed"),
        ]
        assert "from the H&E" in user.regions.proposal.text() and not user.findings.regions
        if marker == "ER":
            user.press("u")
            assert user.listed == []
            user.press("U")
            user.show_beside("H&E")
        user.click(user.regions.accept)
        user.settle()
        assert user.headline.startswith(marker) and user.beside.view.alignment
        if marker == "HER2":
            assert [each[2] for each in user.listed[:2]] == ["2+", "3+"]
            user.click_row(user.regions.table, 1)
            assert user.beside.view.place.mean(axis=0) == pytest.approx(IN_SITU[:2], abs=40)
        user.pick(user.form["controls"], "Controls adequate")
        user.type(user.form["name"], "A. Reader")
        user.click(user.form.sign)
        assert user.review.signed, user.to_do

    assert not user.open_details().isEnabled()
    user.wait(50)
    assert user.details.case.height() >= user.details.case.minimumSizeHint().height()
    user.click(user.details.summary)
    signed = user.sections
    assert [each[2].split(",")[0] for each in signed[1:]] == [
        "positive",
        "positive",
        "2+",
        "intermediate",
    ]
    assert user.case.warnings.text() == "HER2 is 2+ and awaits ISH."
    ish = user.case.ish
    for field, text in (("her2", "262"), ("cep17", "140"), ("cells", "40")):
        user.type(ish.form[field], text)
    assert ish.preview.text().startswith("Ratio 1.87, group 3")
    user.click(ish.sign)
    assert user.case.headline.beside.text() == "HER2 awaits a second ISH count"
    user.click(ish.form["is_recounted"], pos=QPoint(8, 8))
    user.click(ish.sign)
    user.click(user.case.copy)
    text = QApplication.clipboard().text()
    assert "Final HER2 status\n  Result: Positive" in text and text.count("Signed: A. Reader") == 5
    user.export(tmp_path / "case.txt", "Synoptic text of the case")
    user.settle()
    assert (tmp_path / "case.txt").read_text() == text
    user.export(tmp_path / "case.html", "Report of the case")
    user.settle()
    assert (tmp_path / "case.case.html").read_text().count('alt="The field"') == 5
    user.quit()

    user.start_wheresee_view()
    user.open(next(tray.glob("*_PR.tiff")))
    user.settle()
    user.settle()
    assert user.sections == signed and user.case.headline.beside.text() == "HER2 positive"
    QApplication.clipboard().clear()
    user.click(user.case.copy)
    assert QApplication.clipboard().text() == text


@pytest.fixture
def pair(user, tmp_path):
    """Opens a section, and returns the way to a turned one of the same block or of another."""

    def opened(seed):
        pixels, move = turned(drawn_piece(seed, 600), 70, True, 0.8)
        user.open(write_pyramid(tmp_path / "b.tif", pixels, 2 / 0.8))
        user.open(write_pyramid(tmp_path / "a.tif", drawn_piece(0, 600), 2))
        user.show_beside("b.tif")
        return move

    return opened


def test_the_other_section_follows_every_move_and_a_key_swaps_them(user, pair):
    move, view, camera = pair(0), user.beside.view, user.viewer.scene.camera
    assert user.beside.status.text().startswith("100% of the tissue is matched")
    assert abs(view.width() - user.canvas.width()) < 30

    def assert_alike(move):
        user.wait(20)
        points = np.add(user.session.view.centre, [(0, 0), (30, 0), (0, 20)])
        on_canvas = [user.on_canvas(*each) - user.canvas.rect().center() for each in points]
        offsets = view.offset_of(move(points))
        assert offsets == pytest.approx(np.array([(e.x(), e.y()) for e in on_canvas]), abs=5)

    user.look_at(250, 340)
    camera.zoom *= 3
    assert_alike(move)
    user.point_at(270, 330)
    at = view.pointer.geometry().center() - view.rect().center()
    assert (at.x(), at.y()) == pytest.approx(view.offset_of(move((270, 330))), abs=5)

    before, middle = user.session.view.centre, view.rect().center()
    user.drag_on(view, middle, middle + QPoint(-60, 0))
    assert_alike(move)
    assert user.session.view.centre[0] - before[0] == pytest.approx(
        60 * user.session.view.screen_pixel, abs=1
    )
    assert view.pointer_on_canvas.isVisible()

    place = user.session.view.centre
    user.press("Y")
    user.settle()
    assert user.session.slide.name == "b.tif" and view.slide.name == "a.tif"
    assert user.session.view.centre == pytest.approx(move(place), abs=2)
    assert view.centre == pytest.approx(place, abs=2)
    user.click(user.beside.close_it)
    assert not view.isVisible()


def test_another_block_is_refused_until_three_pairs_are_clicked(user, pair):
    move, beside = pair(1), user.beside
    assert "different blocks" in beside.status.text() and beside.view.alignment is None
    user.click(beside.match)
    for point in ((150, 200), (450, 220), (300, 480)):
        user.click_slide(*point)
        x, y = np.rint(beside.view.offset_of(move(point))).astype(int).tolist()
        user.click(beside.view, pos=beside.view.rect().center() + QPoint(x, y))
        user.settle()
        if point[0] == 450:
            assert "one more pair" in beside.status.text()
    user.look_at(300, 300)
    user.wait(20)
    assert beside.view.centre == pytest.approx(move((300, 300)), abs=5)
    assert not beside.match.isChecked() and "3 pairs" in beside.status.text()
    user.click(beside.forget)
    user.settle()
    assert "different blocks" in beside.status.text()


def test_a_sheet_groups_the_tray_and_two_blocks_are_never_aligned(user, tmp_path):
    (tray := tmp_path / "tray").mkdir()
    for name in "abc":
        write_pyramid(tray / f"{name}.tif", drawn_piece(0, 200 + ord(name)), 2)
    (sheet := tmp_path / "sheet.csv").write_text(
        "File;Patient;Block;Stain\na;7;A;PR\nb;8;A;ER\nc;7;B;HE\n"
    )
    user.open_tray(tray)
    user.choose_file(user.tray.grouping.menu, sheet, "Group by a sheet…")
    assert [each.name for each in user.tray.table.rows.items] == ["a.tif", "c.tif", "b.tif"]
    assert "7 A · PR" in user.details.summary.text()
    user.show_beside("H&E")
    assert "different blocks" in user.beside.status.text() and user.beside.view.alignment is None
