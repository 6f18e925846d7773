from pathlib import Path

from pale_laboratory import SCORES, field, write_slide, write_tray, write_with_control
from qtpy.QtGui import QDesktopServices

from napari_wheresee.assays import DEFAULT
from napari_wheresee.assays.profile_in_force import profile_in_force
from napari_wheresee.assays.profiles import saved_profiles
from napari_wheresee.calibration import known_controls


def sign_as(user, score):
    user.turn_to(user.slide_page)
    user.set_final(score)
    user.pick(user.form["controls"], "Controls adequate")
    user.type(user.form["name"], "A. Name")
    user.click(user.form.sign)
    if not user.review.signed:
        user.click(user.form.sign)
    assert user.review.signed.score == score


def calibrate(user):
    user.turn_to(user.tray)
    user.click(user.tray.calibrate.start)
    user.settle()
    return user.tray.calibrate.outcome.text()


def test_six_slides_are_signed_and_the_seventh_opens_with_their_profile(
    user, tmp_path, monkeypatch
):
    write_slide(write_tray(tmp_path / "tray") / "g.tif", field("3+", 9))
    user.open_tray(tmp_path / "tray")
    user.type(user.tray.calibrate.form["name"], "Pale")
    assert "needs 5 or more cases signed for HER2, breast, and found 0" in calibrate(user)
    for number, score in enumerate(SCORES.values()):
        user.press(*["N"] * bool(number), "W")
        sign_as(user, score)

    assert "6 of 6 get their score, against 3 before" in calibrate(user)
    assert ([*saved_profiles()], user.findings.reviewed.profile) == (["Pale"], None)
    pages = []
    monkeypatch.setattr(
        QDesktopServices, "openUrl", lambda url: not pages.append(url.toLocalFile())
    )
    user.click(user.tray.calibrate.read)
    assert "Validation of the profile Pale" in Path(*pages).read_text("utf-8")
    user.click(user.tray.next)
    user.settle()
    user.press("W")
    assert (user.findings.reviewed.score, user.findings.reviewed.profile) == ("3+", "Pale")

    user.quit()
    user.start_napari()
    user.open(write_slide(tmp_path / "next day/h.tif", field("3+", 10)))
    assert [each.name for each in (tmp_path / "next day").glob("*.json")] == []
    assert user.score(224, 224).score == "3+"
    user.show_cells()
    user.pick(user.cell_tools.cut_offs.profiles["profile"], "Default cut-offs")
    user.settle()
    assert (user.findings.reviewed.score, profile_in_force(DEFAULT)) == ("2+", None)


def test_a_known_control_is_offered_and_charted(user, tmp_path, monkeypatch):
    monkeypatch.setattr(known_controls, "FEWEST_SLIDES", 1)
    for number in range(2):
        user.open(write_with_control(tmp_path / f"{number}.tif", number))
        user.press("W")
        user.do("control")
        user.choose("Mark your usual control (3+)" if number else "The 3+ tissue")
        sign_as(user, "0")
    user.read_as("Ann", blind=True)
    names = user.session.overlays.get("Names")
    assert [*names.features["name"]] == ["Control 1"]
    assert names.visible and user.findings.basis is None
    user.read_as("")
    user.turn_to(user.tray)
    chart = user.tray.chart
    assert (chart.series["controls"].currentText(), len(chart.plot.controls)) == (
        "Stain density: HER2 control, 3+",
        2,
    )
    assert not chart.plot.grab().isNull()
