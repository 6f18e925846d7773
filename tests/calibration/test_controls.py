"""Following a laboratory's controls from slide to slide."""

import shutil

import numpy as np
import pytest
from pale_laboratory import write_with_control
from reviews import scored_editor

from napari_wheresee import open_slide
from napari_wheresee.calibration.known_controls import recognised_controls
from napari_wheresee.review.control_band import Band
from napari_wheresee.review.control_log import Series, band_after, logged_series
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.record import Controls
from napari_wheresee.review.region_list import named_regions
from napari_wheresee.review.to_do import questions_before_signing

STRONG = Series("HER2", "", "3+")


def flags(densities):
    sound, found = [], []
    for previous, each in zip([0, *densities], densities, strict=False):
        band = Band.of(sound, previous)
        found.append(bool(band and band.side(each)))
        sound += [each] * (not found[-1])
    return found


def test_a_quarter_of_fading_is_flagged_within_three_slides_with_few_false_alarms():
    runs = np.random.default_rng(0).lognormal(0, 0.06, (200, 23)) * ([0.7] * 20 + [0.525] * 3)
    found = np.array([flags(each.tolist()) for each in runs])
    assert found[:, 5:20].mean() < 0.05 < 0.97 < found[:, 20:].any(axis=1).mean()


def test_the_band_does_not_follow_a_slow_drift():
    drifting = 0.7 * np.r_[np.ones(20), np.linspace(1, 0.75, 200)]
    assert all(flags(drifting.tolist())[-100:])


def opened(path, *how, **more):
    with open_slide(write_with_control(path, *how, **more)) as slide:
        return scored_editor(slide)


def mark(editor):
    editor.mark_control(lambda piece: piece.box.x > 1000)
    return editor


@pytest.fixture(scope="module")
def signed_five(tmp_path_factory):
    folder, offered = tmp_path_factory.mktemp("controls"), []
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WHERESEE_HOME", str(folder))
        for number, dab in enumerate((1, 0.98, 1.02, 1.01, 0.99)):
            editor = opened(folder / f"{number}.tif", number, dab)
            offered.append(len(recognised_controls(editor.findings)))
            mark(editor).sign_off("Name")
            editor.close()
    return folder, offered


@pytest.fixture
def known(signed_five, home):
    shutil.copytree(signed_five[0] / "data/controls", home / "data/controls")
    return signed_five[1]


def test_a_control_is_offered_from_the_fourth_slide_on_and_only_in_its_place(known, tmp_path):
    assert known == [0, 0, 0, 1, 1]
    assert not recognised_controls(opened(tmp_path / "a.tif", 7, control_at=100).findings)


def test_a_faded_control_is_recognised_flagged_and_widens_the_range(known, tmp_path):
    sound, faded = (opened(tmp_path / f"{dab}.tif", 8, dab) for dab in (1, 0.75))
    for editor in (sound, faded):
        editor.add_controls(recognised_controls(editor.findings))
        editor.set_controls(Controls.ADEQUATE)
    assert (sound.findings.reviewed.plausible, questions_before_signing(sound.findings)) == (
        ("0",),
        [],
    )
    result = faded.findings.reviewed
    assert result.plausible == faded.findings.brief.plausible == ("0", "1+")
    assert (result.warning_codes[0], "staining run" in result.to_settle) == (
        "control_outside_band",
        True,
    )
    assert "paler than usual" in questions_before_signing(faded.findings)[0]

    band = band_after(logged_series()[STRONG])
    faded.sign_off("Name")
    assert [each.is_sound for each in logged_series()[STRONG]] == [True] * 5 + [False]
    assert band_after(logged_series()[STRONG]).mean == band.mean
    faded.amend()
    faded.delete(named_regions(faded.findings)[0])
    faded.deny_controls()
    faded.set_amendment_reason("It is the patient's")
    faded.sign_off("Name")
    assert len(logged_series()[STRONG]) == 5


def test_a_signed_slide_keeps_its_flag_on_another_computer(known, tmp_path, home):
    editor = mark(opened(tmp_path / "a.tif", 8, 0.75))
    editor.sign_off("Name")
    editor.close()
    shutil.rmtree(home / "data/controls")
    with open_slide(tmp_path / "a.tif") as slide:
        assert Editor(slide).findings.controls[0].side == -1


def test_a_log_of_format_1_opens_beside_a_damaged_one(frozen, home, caplog):
    (folder := home / "data/controls").mkdir(parents=True)
    shutil.copy(frozen / "controls-v1.json", folder)
    (folder / "damaged.json").write_text("{")
    ((series, (control,)),) = logged_series().items()
    assert (series, control.is_sound, "damaged.json" in caplog.text) == (STRONG, True, True)
