"""Keys, layers and dialogs do what the person at the window means."""

import numpy as np
import pytest
from reviews import write_patchwork

from napari_wheresee.exporting.layers.tile_layers import POINTS
from napari_wheresee.plugin import keys


@pytest.fixture
def mapped(user, tmp_path):
    user.open(write_patchwork(tmp_path / "patient-4711.tif", "0.13"))
    user.press("W")
    return user


def test_a_digit_changes_no_tile_that_is_out_of_sight_and_never_moves_the_slide(mapped):
    user, placed = mapped, mapped.layer.affine.affine_matrix.copy()
    user.press("2")
    user.drag((500, 500), (900, 700), (1300, 800))
    assert (user.layer.mode, user.review.decisions) == ("pan_zoom", ())
    assert np.array_equal(user.layer.affine.affine_matrix, placed)
    user.click_slide(512, 512)
    user.viewer.scene.camera.zoom *= 8
    user.look_at(3584, 512)
    user.press("3")
    assert (user.review.decisions, "out of sight" in user.message) == ((), True)
    user.press("1")
    assert (user.entry.number, user.entry.score) == (1, "1+")


def test_typing_is_never_run_as_commands_and_keys_pick_no_final_result(mapped):
    user = mapped
    user.click_slide(2560, 512)
    user.press("C")
    user.type_where_the_focus_is("weak 3 q")
    assert (user.review.decisions, user.tile_page.reason.text()) == ((), "weak 3 q")
    user.click(user.tile_page.next)
    assert user.entry.decision.reason == "weak 3 q"
    user.turn_to(user.slide_page)
    user.set_final("2+")
    user.press("n", "i", on=user.form["result"])
    assert (user.findings.final, user.entry.number) == ("2+", 3)


def test_reopened_layers_hide_with_the_others_and_leave_with_their_slide(mapped, tmp_path):
    user, first = mapped, mapped.layer
    user.export(tmp_path / "a.wheresee", "napari layers")
    reopened = user.viewer.open(tmp_path / "a.wheresee", plugin="napari-wheresee")
    user.layers.selection.active = first
    user.press("h")
    assert [each for each in user.layers if each.visible] == [first]
    user.press("h")
    assert all(each.visible for each in reopened)
    user.open(write_patchwork(tmp_path / "b.tif", "2"))
    user.settle()
    assert not any(each.visible for each in reopened)


def test_hidden_glimpses_can_be_taken_back_and_zoomed_away_from(mapped):
    user = mapped
    user.score(2800, 500)
    user.press("h", "u")
    user.viewer.scene.camera.zoom /= 20
    user.settle()
    user.press("h")
    assert len(user.layers[POINTS].data) == 0


def test_an_export_can_be_replaced_and_an_anonymous_one_is_not_named_after_the_slide(
    mapped, tmp_path
):
    user, target = mapped, tmp_path / "a.html"
    assert "patient-4711" in user.export(target)
    user.set_final("1+")
    user.click(user.form.sign)
    assert "patient-4711" not in user.export(target, anonymous=True).removeprefix(str(tmp_path))
    assert "patient-4711" not in target.read_text("utf-8")
    asked, kept = user.answer_questions(yes=False), target.read_bytes()
    user.export(tmp_path / "a")
    assert ("Replace it?" in asked[0], target.read_bytes()) == (True, kept)


def test_signing_asks_once_and_then_the_persons_result_leads(mapped):
    user, form = mapped, mapped.form
    user.set_final("1+")
    user.type(form["name"], "Name")
    user.type(form["percent"], "many")
    user.click(form.sign)
    assert (user.review.signed, "0 to 100" in user.message) == (None, True)
    user.type(form["percent"], "15")
    user.click(form.sign)
    assert (user.review.signed, form.sign.text()) == (None, "Sign off anyway")
    user.click(form.sign)
    assert user.review.signed.despite
    assert user.slide_page.headline.title.text() == "HER2 1+"
    assert user.slide_page.headline.beside.text() == "Negative\nmachine alone: none"


def test_a_single_tile_on_a_mapped_slide_says_whether_its_score_counts(mapped):
    user, before = mapped, mapped.findings.reviewed.cells
    user.score(3000, 512)
    user.press("0")
    assert "does not count for the slide" in user.to_do[0]
    assert user.findings.reviewed.cells == before


def test_the_window_of_wheresee_view_gives_the_whole_slide_most_of_the_screen(
    absent_user, tmp_path
):
    user = absent_user
    user.start_wheresee_view()
    user.open(write_patchwork(tmp_path / "a.tif", "0..3"))
    user.settle()
    assert user.canvas.width() > 0.65 * 1366
    assert all(user.canvas.rect().contains(user.on_canvas(*at)) for at in [(0, 0), (4096, 1024)])
    user.click(user.navigator.objectives[40])
    user.wait_until(lambda: user.navigator.power.text() == "40×")
    assert user.session.view.screen_pixel * 0.46 == pytest.approx(0.25, rel=0.02)
    user.click(inset := user.navigator.inset, pos=inset.rect().center() / 2)
    assert user.session.view.centre == pytest.approx((1024, 256), abs=40)


def test_the_list_of_keys_has_every_key():
    listed = " ".join(keys.MEANINGS).split()
    named = [value for name, value in vars(keys).items() if name.isupper() and type(value) is str]
    assert (len(named) > 20, set(named) - set(listed)) == (True, set())
