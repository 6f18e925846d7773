import itertools
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from images import stained, write_ome_zarr, write_pyramid
from sklearn.metrics import cohen_kappa_score
from typer.testing import CliRunner

from napari_wheresee import load_model, open_slide
from napari_wheresee.cli import app
from napari_wheresee.common.files import read_versioned
from napari_wheresee.models.config import read_config
from napari_wheresee.tissue.stains import UNMIX, optical_density, to_pixels
from napari_wheresee.training.agent import adapting
from napari_wheresee.training.data.labels import LabelledImage
from napari_wheresee.training.evaluation.baseline import fit_thresholds
from napari_wheresee.training.evaluation.figures import Evaluation
from napari_wheresee.training.evaluation.metrics import evaluation_of
from napari_wheresee.training.evaluation.page import write_evaluation
from napari_wheresee.training.evaluation.predictions import Prediction


def prediction(truth, given, sure=0.5, percentages=(None, None), case="", name="a.png"):
    image = LabelledImage(Path(name), "", case=case, percentage=percentages[0])
    return Prediction(image, truth, given, None if given is None else sure, None, percentages[1], 0)


def evaluated(*predictions):
    return evaluation_of(predictions, read_config(), "her2")


def test_the_figures_of_a_small_set_worked_by_hand():
    figures = evaluated(
        prediction(3, 3, 1.0, (90, 100)),
        prediction(1, 1, 0.6, (2, 0)),
        prediction(2, 0, 0.8, (50, 0)),
        prediction(0, None),
    )
    agent, contest = figures.agent, figures.agent.contest
    assert (agent.right, agent.two_or_more_off, agent.unscored_share) == (2, 1, 0.25)
    assert agent.per_class_accuracy == {"0": 0, "1+": 1, "2+": 0, "3+": 1}
    assert agent.confusion == [[0, 0, 0, 0, 1], [0, 1, 0, 0, 0], [1, 0, 0, 0, 0], [0, 0, 0, 1, 0]]
    assert (contest.points, contest.bonus) == (32.5, 3.5)
    assert contest.weighted_confidence == pytest.approx(1 + 0.92 + 0.18)
    assert contest.combined == pytest.approx(17.5 + 16 * 0.92 + 2.5 * 0.18)
    assert figures.baselines["always_2+"].contest.points == 45
    assert figures.calibration.expected_error == pytest.approx((0 + 0.4 + 0.8) / 3)
    assert (figures.calibration.confident, figures.calibration.confident_and_wrong) == (2, 1)


def test_kappa_agrees_with_scikit_learn_and_its_interval_counts_cases_not_images():
    rng = np.random.default_rng(0)
    truth = rng.integers(4, size=30)
    answers = (truth + rng.integers(-1, 2, size=30)).clip(0, 3)
    once = [
        prediction(*pair, case=str(n)) for n, pair in enumerate(zip(truth, answers, strict=True))
    ]
    agent = evaluated(*once).agent
    assert agent.kappa == pytest.approx(cohen_kappa_score(truth, answers, weights="quadratic"))
    assert agent.kappa_interval[0] < agent.kappa < agent.kappa_interval[1]
    assert evaluated(*once * 5).agent.kappa_interval == pytest.approx(agent.kappa_interval)


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 3)), min_size=1, max_size=12))
def test_no_other_thresholds_get_more_right(pairs):
    peaks, grades = np.array(pairs).T
    every = itertools.combinations_with_replacement(np.arange(-0.5, 7), 3)
    best = max((np.digitize(peaks, cuts) == grades).sum() for cuts in every)
    assert (np.digitize(peaks, fit_thresholds(peaks, grades, 4)) == grades).sum() == best


def test_a_file_name_stays_text_in_the_page(tmp_path):
    write_evaluation(evaluated(prediction(1, None, name="<script>.png")), tmp_path)
    page = (tmp_path / "evaluation.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;.png" in page
    assert "<script" not in page


def test_the_command_measures_the_bundled_model(images, tmp_path):
    result = CliRunner().invoke(app, f"evaluate {images} --out {tmp_path} --json")
    printed = json.loads(result.stdout)
    assert printed == json.loads((tmp_path / "evaluation.json").read_text(encoding="utf-8"))
    assert (printed["images"], printed["agent"]["right"]) == (8, 8)
    assert printed["baselines"]["commonest_score"]["right"] == 2
    for reader in ("count_alone", "agent_alone"):
        right = sum(each["readers"][reader] == each["truth"] for each in printed["answers"])
        assert printed["readers"][reader]["right"] == right >= 7
    assert "Count alone" in (tmp_path / "evaluation.html").read_text(encoding="utf-8")


def test_folds_train_a_model_each_and_keep_them_for_a_second_run(images, tmp_path, small):
    (tmp_path / "s.json").write_text(json.dumps(small | {"synthetic_share": 0, "batch_size": 2}))
    command = f"evaluate {images} --folds 2 --out {tmp_path} --config {tmp_path}/s.json --json"
    command += " --workers 0"
    first = CliRunner().invoke(app, f"{command} --episodes 4").stdout
    assert sorted(answer["fold"] for answer in json.loads(first)["answers"]) == [1] * 4 + [2] * 4
    assert load_model(tmp_path / "fold-2").config.trained_on == "4 scored images"
    written = (tmp_path / "fold-1/agent.safetensors").stat().st_mtime_ns
    assert CliRunner().invoke(app, f"{command} --episodes 4").stdout == first
    assert (tmp_path / "fold-1/agent.safetensors").stat().st_mtime_ns == written
    assert "other labels or settings" in str(CliRunner().invoke(app, command).exception)


def test_adapting_wins_back_a_dark_laboratory(images, tmp_path, monkeypatch):
    monkeypatch.setattr(adapting, "CALIBRATION_TILES", 16)
    darker = (UNMIX @ np.diag([1, 3, 1]) @ np.linalg.inv(UNMIX)).astype(np.float32)
    for path in images.glob("*/*.tif"):
        with open_slide(path) as slide:
            density = optical_density(slide.read_region(0, 0, 350, 700), (240, 239, 243))
        copy = tmp_path / "dark" / path.relative_to(images)
        copy.parent.mkdir(parents=True, exist_ok=True)
        write_pyramid(copy, to_pixels(density @ darker, (240, 239, 243)), 0.46)
    command = f"adapt {tmp_path}/dark --out {tmp_path}/m --episodes 120 --json"
    figures = json.loads(CliRunner().invoke(app, command).stdout)
    assert figures["after"]["agent"]["right"] >= figures["before"]["agent"]["right"] + 2
    model = load_model(tmp_path / "m")
    assert model.config.trained_on.endswith("then adapted on 8 scored images")
    assert not np.allclose(model.agent.glimpse.trunk[0].unmix, UNMIX, atol=0.01)
    assert np.allclose(load_model().agent.glimpse.trunk[0].unmix, UNMIX)


def test_adapting_needs_every_score(images, tmp_path):
    (tmp_path / "l.csv").write_text("path,score\nclass_0/a.tif,0\nclass_0/b.tif,0\n")
    result = CliRunner().invoke(app, f"adapt {tmp_path}/l.csv --images {images} --out {tmp_path}/m")
    assert "no image has the score 1+" in str(result.exception)


def test_an_evaluation_of_format_1_still_opens_whole(frozen):
    path = frozen / "evaluation-v1.json"
    stored = read_versioned(path, Evaluation).model_dump(mode="json", exclude_unset=True)
    assert stored == json.loads(path.read_bytes())


@pytest.mark.parametrize("name", ["evaluation.json", "evaluation.html"])
def test_a_users_file_is_refused_before_anything_is_scored(images, tmp_path, name):
    (tmp_path / name).write_text("My notes")
    result = CliRunner().invoke(app, f"evaluate {images} --out {tmp_path}")
    assert f"{name}: it holds something else" in str(result.exception)
    assert not result.stdout
    assert (tmp_path / name).read_text() == "My notes"


def test_an_earlier_evaluation_is_replaced(frozen, tmp_path):
    shutil.copy(frozen / "evaluation-v1.json", tmp_path / "evaluation.json")
    (tmp_path / "evaluation.html").write_text("<!doctype html><title>HER2 evaluation</title>")
    for name in ("first.png", "second.png"):
        write_evaluation(evaluated(prediction(1, None, name=name)), tmp_path)
        assert name in (tmp_path / "evaluation.html").read_text(encoding="utf-8")


def test_a_zarr_is_measured_again_once_its_pixel_size_is_corrected(tmp_path):
    path = write_ome_zarr(tmp_path / "a.zarr", stained("3+", 256), 0.1, version="0.4")
    (tmp_path / "labels.csv").write_text("path,score\na.zarr,3+\n")
    command = f"evaluate {tmp_path / 'labels.csv'} --json"
    assert json.loads(CliRunner().invoke(app, command).stdout)["agent"]["right"] == 0
    (path / ".zattrs").write_text((path / ".zattrs").read_text().replace("0.1", "0.23"))
    assert json.loads(CliRunner().invoke(app, command).stdout)["agent"]["right"] == 1
