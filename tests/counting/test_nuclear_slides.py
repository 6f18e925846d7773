import csv
import json
import shutil

import cv2
import numpy as np
import pandas as pd
import pytest
from drawn_cells import stroma
from images import stained, write_pyramid
from painted_nuclei import MPP, Nuclei
from reviews import score_into, tile
from typer.testing import CliRunner

from napari_wheresee import WhereSeeError, load_model, open_slide, score_slide, score_tile
from napari_wheresee.assays.cut_offs import Profile
from napari_wheresee.cli import app
from napari_wheresee.exporting.export import FORMATS, export
from napari_wheresee.models.config import BUNDLED
from napari_wheresee.models.method import Choice
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.record import Controls
from napari_wheresee.scoring.decision.corrections import Corrections


@pytest.fixture(scope="module")
def nuclei():
    return Nuclei(stained("0"), 0.23)


def scored(pixels, assay="er", mpp=MPP, **choices):
    return score_slide(open_slide(pixels, mpp), assay=assay, **choices)


@pytest.mark.parametrize(("darkness", "intensity"), [(0.25, 1), (0.55, 2), (2.0, 3)])
def test_the_very_faint_and_the_very_dark_are_counted(nuclei, darkness, intensity):
    result = scored(nuclei.painted(nuclei.some(0.4), darkness))
    assert (result.score, result.category, result.reason) == (None, "Positive", None)
    assert result.cells.positive == pytest.approx(0.4, abs=0.05)
    assert round(result.cells.mean_intensity) == intensity
    assert all(not each.glimpses and each.score is None for each in result.tiles)


def test_an_unstained_tumour_is_negative(nuclei):
    result = scored(nuclei.painted(nuclei.some(0)))
    assert (result.category, result.cells.positive) == ("Negative", 0)


def test_stained_stroma_does_not_count_and_is_pointed_out():
    both = Nuclei(np.hstack([cv2.resize(stained("0"), (1024, 1024)), stroma()]), 0.46)
    chosen = both.some(0.5, ~both.tumour & (both.places[:, 0] > 1000))
    result = scored(both.painted(chosen, 0.8))
    assert chosen.sum() > 0.05 * result.cells.tumour
    assert result.category == "Negative"
    assert any("stained nuclei were not taken for tumour" in each for each in result.warnings)


@pytest.mark.parametrize("score", ["2+", "3+"])
def test_stained_membranes_get_a_reason(score):
    result = scored(stained(score), "pr", 0.23)
    assert (result.category, result.reason_code) == (None, "not_nuclear")


def test_stained_nuclei_get_no_her2_score(nuclei):
    result = scored(nuclei.painted(nuclei.some(0.8), 0.9), None)
    assert result.score is None
    assert "not on cell membranes" in result.reason


def test_exchanged_colours_are_not_read_as_positive(nuclei):
    result = scored(nuclei.painted(nuclei.some(0))[..., ::-1])
    assert result.category is None
    assert "exchanged" in result.reason


def test_blur_is_refused(nuclei):
    result = scored(cv2.GaussianBlur(nuclei.painted(nuclei.some(0.3)), (0, 0), 8))
    assert "too blurred to count its nuclei" in result.reason


def test_the_hot_spot_is_where_most_nuclei_stain(nuclei):
    plain, hot = (nuclei.painted(nuclei.some(share)) for share in (0.03, 0.6))
    result = scored(np.vstack([np.hstack([plain, plain]), np.hstack([plain, hot])]), "ki67")
    assert result.category == "Intermediate"
    assert min(result.hot_spot.box.centre) > len(plain)
    assert result.hot_spot.cells.tumour == 500
    assert result.hot_spot.cells.positive > 0.5
    assert scored(hot).hot_spot is None


def test_a_model_for_the_marker_is_run_beside_the_count(nuclei, tmp_path):
    folder = shutil.copytree(BUNDLED, tmp_path / "er")
    config = json.loads((folder / "config.json").read_text())
    config |= {"marker": "ER", "classes": [*"abcd"], "knows_off_target": False, "captions": None}
    (folder / "config.json").write_text(json.dumps(config))
    model = load_model(folder)
    path = write_pyramid(tmp_path / "a.tif", nuclei.painted(nuclei.some(0)), MPP)
    with open_slide(path) as slide:
        both, other, alone = (
            score_tile(slide, 464, 464, model, assay=a) for a in ("er", "pr", None)
        )
        editor = Editor(slide)
        score_into(editor, slide, model.choosing(Choice("er")))
        editor.close()
        assert Editor(slide).findings.machine.agent_score == "a"
    assert (len(both.glimpses), both.agent_score, both.category) == (6, "a", "Negative")
    assert (other.glimpses, other.agent_score) == ((), None)
    assert (alone.score, alone.cells) == ("a", None)


@pytest.mark.parametrize(
    ("choices", "cause"), [({"cells": False}, "needs the cells"), ({"rule": "dominant"}, "by area")]
)
def test_choices_that_have_no_meaning_for_nuclei(sample, choices, cause):
    with pytest.raises(WhereSeeError, match=cause):
        score_slide(sample, assay="er", **choices)


@pytest.fixture
def low_positive(nuclei, tmp_path):
    return write_pyramid(tmp_path / "a.tif", nuclei.painted(nuclei.some(0.05), 0.3), MPP)


def test_the_command_line(low_positive, tmp_path):
    command = ["score", str(low_positive), "--assay", "er", "--out", str(tmp_path / "o")]
    found = json.loads(CliRunner().invoke(app, [*command, "--json"]).stdout)
    assert (found["score"], found["assay"], found["category"]) == (None, "er", "ER low positive")
    assert found["cells"]["allred"] == 3
    cells = pd.read_csv(tmp_path / "o/a.cells.csv.gz", dtype={"class": str}).query("tumour == 1")
    assert (cells["class"] != "0").mean() == pytest.approx(found["cells"]["positive"])
    (row,) = pd.read_csv(tmp_path / "o/cohort.csv", keep_default_na=False).itertuples()
    assert (row.status, row.score, row.category, row.model) == ("scored", "", "ER low positive", "")
    assert "Allred 2 + 1 = 3" in CliRunner().invoke(app, command).stdout


def test_the_review_follows_the_assay(low_positive, tmp_path):
    with open_slide(low_positive) as slide:
        editor = Editor(slide)
        score_into(editor, slide, load_model().choosing(Choice("er")))
        with pytest.raises(WhereSeeError, match="comes from its nuclei"):
            editor.give_score(tile(editor, 1), "positive")
        editor.accept(tile(editor, 1))
        editor.correct("Move", Corrections(Profile("", "ER", {"weak": 0.4})))
        assert (editor.findings.final, tile(editor, 1).score) == ("negative", "negative")
        editor.undo()
        for low in (0, 10):
            editor.set_percent(low)
            with pytest.raises(WhereSeeError, match=r"controls were adequate.*ER from 0 to 10%"):
                editor.sign_off("A")
        editor.set_percent(20)
        assert editor.findings.final == "positive"
        editor.set_final("low positive")
        assert editor.review.percent is None
        editor.set_controls(Controls.ADEQUATE)
        editor.sign_off("A")
        editor.close()
        findings = Editor(slide).findings
        assert findings.stained_percent == findings.machine.cells.percent
        for suffix in FORMATS:
            export(tmp_path / f"out{suffix}", findings, slide)
    report = (tmp_path / "out.html").read_text("utf-8")
    assert "ER low positive" in report and "Controls: adequate" in report
    assert "HER2" not in report and "membrane" not in report


def test_real_ki67_is_near_its_makers_masks(data):
    """A guard against a gross fault; benchmarks/nuclear.py gives the figure."""
    folder, errors = data / "nuclei/ki67", []
    for row in csv.DictReader((folder / "labels.csv").read_text().splitlines()):
        with open_slide(folder / row["file"], float(row["mpp"])) as slide:
            found = score_slide(slide, assay="ki67", every_cell=True).cells.positive
        errors.append(abs(found - pd.read_csv(folder / row["points"])["positive"].mean()))
    assert np.mean(errors) < 0.06


def test_real_black_membranes_are_not_taken_for_stained_nuclei(data):
    with open_slide(data / "membrane-ihc/cldn18-6.jpg", 0.5) as slide:
        assert score_slide(slide, assay="er").reason_code == "not_nuclear"
