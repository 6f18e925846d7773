"""Doubt and the question about a control, from pixels to what a user reads."""

import json

import cv2
import numpy as np
import pandas as pd
import pytest
from drawn_cells import as_slide
from reviews import scored_editor, tile, write_patchwork
from typer.testing import CliRunner

from napari_wheresee import open_review, open_slide, score_slide
from napari_wheresee.cli import app
from napari_wheresee.review.counted_cells import patients_cells


def run(*arguments):
    done = CliRunner().invoke(app, [*map(str, arguments)])
    assert done.exit_code == 0, done.output
    return done.stdout


def test_the_command_asks_about_a_control_and_takes_the_answer(tmp_path):
    path, out = write_patchwork(tmp_path / "a.tif", "2.3"), tmp_path / "results"
    asked = json.loads(run("score", path, "--json", "--out", out))
    assert (asked["score"], asked["category"], asked["reason_code"]) == (
        None,
        None,
        "control_question",
    )
    assert asked["plausible"] == ["2+", "3+"]
    assert [(each["score"], each["score_without"]) for each in asked["possible_controls"]] == [
        ("3+", "2+"),
        ("2+", "3+"),
    ]
    assert json.loads(run("score", path, "--json", "--out", out, "--no-control"))["score"] == "3+"
    assert open_review(path, out).score == "3+"


def test_one_click_takes_a_negative_control_away_from_a_positive_patient(tmp_path):
    with open_slide(write_patchwork(tmp_path / "a.tif", "0000.3", "0000..", "0000..")) as slide:
        editor = scored_editor(slide)
        _, negative = editor.findings.reviewed.possible_controls
        editor.confirm_control(negative)
        assert editor.findings.reviewed.category == "Positive"
        assert editor.findings.controls[0].verdict == "Control 1 reads 0, as it should."


def test_a_very_small_piece_is_asked_about_too(frozen):
    with open_slide(frozen / "signed-tray-v3/beside-a-control.tif") as slide:
        assert score_slide(slide).reason_code == "control_question"


def test_a_sample_sees_a_small_patient_beside_a_large_control(tmp_path):
    path = write_patchwork(tmp_path / "a.tif", *["33333.."] * 3, "33333.0")
    with open_slide(path) as slide:
        assert score_slide(slide, quick=True).reason_code == "control_question"


def test_a_range_reaches_the_text_the_tables_and_the_report(tmp_path):
    path, out = write_patchwork(tmp_path / "slides/a.tif", "3"), tmp_path / "results"
    text = run("score", path, "--mpp", 0.6, "--out", out)
    assert "3+, or 2+ (probability" in text
    assert "To settle it, scan it at 0.5 µm per pixel or finer, or order ISH." in text
    run("export", path, tmp_path / "a.html", "--results", out)
    assert "HER2 3+, or 2+" in (tmp_path / "a.html").read_text("utf-8")
    (row,) = pd.read_csv(out / "cohort.csv").itertuples()
    assert (row.score, row.plausible, row.category) == ("3+", "2+; 3+", "Equivocal or positive")
    assert "coarse" in row.warning_codes.split()
    run("table", path.parent, tmp_path / "study.csv", "--results", out)
    (row,) = pd.read_csv(tmp_path / "study.csv").itertuples()
    assert (row.machine_plausible, row.machine_category) == ("2+; 3+", "Equivocal or positive")


def test_a_persons_score_changes_no_measurement(tmp_path):
    with open_slide(write_patchwork(tmp_path / "a.tif", "1")) as slide:
        editor = scored_editor(slide)
        before, ((_, cells),) = editor.findings.reviewed, patients_cells(editor.findings)
        editor.give_score(tile(editor, 1), "3+")
        after = editor.findings.reviewed
        assert (after.score, after.category, after.cells) == ("3+", "Positive", before.cells)
        assert (after.agent_score, after.count_score) == ("1+", "1+")
        assert np.array_equal(next(patients_cells(editor.findings))[1], cells)


def test_a_real_control_and_a_steep_camera_give_no_plain_positive(data):
    with open_slide(data / "faults/open/control-beside-0.jpg", 0.5) as slide:
        assert score_slide(slide).reason_code == "control_question"
    with open_slide(data / "faults/open/steep-two.jpg", 0.5) as slide:
        assert "2+" in score_slide(slide).plausible


@pytest.mark.parametrize("factor", [0.6, 1.8])
def test_another_strength_of_stain_gives_no_real_crop_a_wrong_firm_category(data, factor):
    wrong = {"1+": {"Positive"}, "2+": {"Positive", "Negative"}, "3+": {"Negative"}}
    folder = data / "her2-breast-crops"
    for row in pd.read_csv(folder / "labels.csv").query("score != '0'").itertuples():
        with open_slide(folder / row.path, row.mpp) as slide:
            pixels = 240 * (slide.read_region(*slide.bounds).clip(1) / 240) ** factor
        for each in (pixels, 2.5 * pixels - 1.5 * cv2.GaussianBlur(pixels, (0, 0), 1)):
            result = score_slide(as_slide(each.clip(0, 255).astype(np.uint8), row.mpp))
            assert result.category not in wrong[row.score], row.path
