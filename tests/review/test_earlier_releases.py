"""What earlier releases stored gives the results that it gave, and what was signed stays so."""

import json
import shutil

import pytest
from reviews import assert_as_then

from napari_wheresee import open_review, open_slide
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.storage.single_file import read_scores
from napari_wheresee.scoring.slide.publishing import as_json

NAMES = ["agent-alone", "beside-a-control", "coarse", "control-marked", "er"]
# They follow from the fitted errors, which a later release may fit again.
OF_DOUBT = ("plausible", "score_probabilities", "to_settle", "warning_codes", "category", "caption")


def in_json(result):
    return json.loads(json.dumps({**as_json(result), "machine": None}))


@pytest.fixture
def tray(frozen, tmp_path):
    return shutil.copytree(frozen / "signed-tray-v3", tmp_path / "tray")


@pytest.mark.parametrize("name", NAMES)
def test_a_signed_slide_keeps_its_scores_and_its_machines_figures(frozen, tray, name):
    then = json.loads((frozen / "signed-tray-v3-result.json").read_text("utf-8"))[f"{name}.tif"]
    now = open_review(tray / f"{name}.tif")
    assert_as_then(in_json(now.machine), then["machine"], ("category", "caption"))
    for key in ("score", "category", "final", "signed_by", "ultralow", "shares"):
        assert_as_then(getattr(now, key), then["reviewed"][key])
    assert [tile.score for tile in now.tiles] == [t["score"] for t in then["reviewed"]["tiles"]]


@pytest.mark.parametrize("name", NAMES)
def test_it_is_the_same_once_it_has_been_saved_in_todays_format(tray, name):
    path = tray / f"{name}.tif"
    before = open_review(path)
    with open_slide(path) as slide:
        editor = Editor(slide)
        editor.save()
        editor.close()
    assert json.loads((tray / f"{name}.tif.review.json").read_bytes())["format_version"] == 6
    assert open_review(path) == before


def test_results_of_the_first_release_keep_their_figures(frozen):
    then = json.loads((frozen / "scores-v1-result.json").read_text("utf-8"))
    now = Findings(read_scores(frozen / "scores-v1.scores.json"), "a.tif").machine
    assert_as_then(in_json(now), then)


def test_a_review_of_format_4_opens_whole(frozen, tmp_path):
    then = json.loads((frozen / "review-v4-result.json").read_text("utf-8"))
    now = open_review(shutil.copytree(frozen / "review-v4", tmp_path / "tray") / "a.tif")
    assert_as_then(in_json(now) | {"machine": in_json(now.machine)}, then, OF_DOUBT)


def test_scores_of_format_3_open_whole(frozen):
    then = json.loads((frozen / "scores-v3/result.json").read_text("utf-8"))
    now = Findings(read_scores(frozen / "scores-v3/a.scores.json"), "a.tif").machine
    assert_as_then(in_json(now), then, OF_DOUBT)
