import csv
import json
import shutil

import numpy as np
import pytest
import tifffile
from images import reduced, stained
from reviews import MPP, TILE, stored
from typer.testing import CliRunner

from napari_wheresee import WhereSeeError, load_model, open_slide, score_cohort, score_slide
from napari_wheresee.calibration import scored_slide
from napari_wheresee.calibration.scored_slide import ScoredSlide
from napari_wheresee.cells.inputs import network_input
from napari_wheresee.cells.low_power import TumourGuesser
from napari_wheresee.cli import app
from napari_wheresee.cohort.worklist import SlideState, standing_of
from napari_wheresee.exporting.export import export
from napari_wheresee.models.folder import tumour_guesser
from napari_wheresee.models.method import BUNDLED_GUESSER
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.record import Review
from napari_wheresee.review.stamp import SlideStamp
from napari_wheresee.review.storage.single_file import read_scores
from napari_wheresee.review.to_do import questions_before_signing
from napari_wheresee.scoring.sampling.overview import overviews_of
from napari_wheresee.scoring.slide.filling import start_map, with_overviews

from bundled_training.cells.low_power import fit_guesser


def quick(path, **options):
    with open_slide(path) as slide:
        return score_slide(slide, quick=True, **options)


def test_the_same_tiles_are_read_by_any_number_of_threads_or_workers(slides, monkeypatch):
    results = [score_cohort(slides["3+"], quick=True, workers=1)[0].result]
    for threads in "13":
        monkeypatch.setenv("WHERESEE_THREADS", threads)
        results.append(quick(slides["3+"]))
    assert results[0] == results[1] == results[2]
    assert (results[0].score, len(results[0].tiles)) == ("3+", 12)


def test_one_strong_tile_among_many_is_found_at_low_power(slides):
    result = quick(slides["focus"])
    assert (result.score, result.sample.tiles < 30) == ("2+", True)
    assert [focus.box for focus in result.foci] == [(6 * TILE, 6 * TILE, TILE, TILE)]


def test_a_sample_and_a_few_of_its_tiles_give_calibrating_the_same_shares(slides, monkeypatch):
    monkeypatch.setattr(scored_slide, "SAMPLED_TILES", 4)
    result = quick(slides["focus"])
    review = Review(slide=SlideStamp("", *result.origin.bounds[2:]), score_map=result.origin.scored)
    scored = ScoredSlide.of(Findings(review, ""))
    assert len(scored.thinned().tiles) <= 5 < len(scored.tiles)
    assert scored.result().cells.shares == pytest.approx(result.cells.shares)
    thinned = scored.thinned().result()
    assert (thinned.score, thinned.cells.shares) == (
        "2+",
        pytest.approx(result.cells.shares, abs=0.02),
    )


def test_the_command_says_how_much_it_counted_and_a_full_run_reads_the_rest(slides, tmp_path):
    command = ["score", str(slides["3+"]), "--out", str(tmp_path), "--quick"]
    assert "This is a sample: 12 of 42 tiles were read" in CliRunner().invoke(app, command).stdout
    printed = json.loads(CliRunner().invoke(app, [*command, "--json"]).stdout)
    assert printed["sample"] == {
        "tiles": 12,
        "of_tiles": 42,
        "lowest": "3+",
        "highest": "3+",
        "settled": True,
    }
    (row,) = csv.DictReader((tmp_path / "cohort.csv").read_text("utf-8-sig").splitlines())
    assert float(row["counted"]) == printed["cells"]["counted"] == pytest.approx(12 / 42, abs=0.01)
    assert score_cohort(slides["3+"], tmp_path, quick=True)[0].reused

    whole = score_cohort(slides["3+"], tmp_path)[0].result
    assert (whole.sample, whole.cells.counted, len(whole.tiles)) == (None, 1, 42)
    for name, (low, high) in printed["cells"]["intervals"].items():
        assert low <= whole.cells.shares[name] <= high


def test_a_sample_is_reviewed_signed_and_reported_as_one(slides, tmp_path):
    path = shutil.copy(slides["3+"], tmp_path / "a.tif")
    score_cohort(path, tmp_path / "out", quick=True)
    with open_slide(path) as slide:
        editor = Editor(slide)
        editor.adopt(read_scores(tmp_path / "out/a.scores.json"))
        assert standing_of(editor.findings)[:2] == (SlideState.SCORED, "3+ (sample)")
        editor.mark_control(lambda _: True)
        assert {each.kind for each in editor.review.regions} == {"control"}
        editor.undo()
        assert questions_before_signing(editor.findings)[0].startswith("This is a sample")
        editor.sign_off("A")
        export(tmp_path / "a.html", editor.findings, slide)
        editor.close()
    assert "From a sample of 29% of the tissue" in (tmp_path / "a.html").read_text("utf-8")
    assert (
        Findings(stored(tmp_path / "a.tif.review.json"), "a.tif").reviewed
        == editor.findings.reviewed
    )


def test_a_stored_sample_gives_the_result_that_it_always_gave(frozen):
    then = json.loads((frozen / "scores-v2-sample/result.json").read_text())
    now = Findings(read_scores(frozen / "scores-v2-sample/a.scores.json"), "a").reviewed
    assert (now.score, vars(now.sample)) == (then["score"], then["sample"])
    assert now.cells.shares == pytest.approx(then["shares"])


@pytest.mark.parametrize(
    ("options", "cause"), [({"cells": False}, "count of cells"), ({"rule": "dominant"}, "by area")]
)
def test_what_cannot_be_sampled_is_refused_before_any_slide(slides, options, cause):
    with pytest.raises(WhereSeeError, match=cause):
        quick(slides["3+"], **options)
    with pytest.raises(WhereSeeError, match=cause):
        score_cohort("absent.tif", quick=True, **options)


def test_a_small_image_is_read_whole(sample):
    assert score_slide(sample, quick=True) == score_slide(sample)


def test_strips_that_outgrow_the_cache_are_read_row_by_row(tmp_path, monkeypatch):
    pixels, has_chances = np.tile(reduced(stained("0"), 2), (3, 6, 1)), []
    tifffile.imwrite(tmp_path / "a.tif", pixels, rowsperstrip=64)
    for megabytes in ("256", "40"):
        monkeypatch.setenv("WHERESEE_CACHE_MB", megabytes)
        with open_slide(tmp_path / "a.tif", MPP) as slide:
            has_chances.append(
                bool(with_overviews(start_map(slide, load_model()), slide).overviews)
            )
    assert has_chances == [True, False]


def test_the_low_power_network_expects_more_of_a_held_out_tumour_than_of_muscle(data):
    guessed = {}
    for name in ("ccb66c10", "ac717549"):
        with open_slide(data / f"her2-cores/core-{name}.jpg", 0.25) as slide:
            start = start_map(slide, load_model())
            overviews = overviews_of(slide, start.tasks, tumour_guesser())
            guessed[name] = sum(each.tumour_cells for each in overviews)
    assert guessed["ccb66c10"] > guessed["ac717549"]


def test_the_low_power_network_learns_where_cells_are():
    rng = np.random.default_rng(0)
    cells = rng.integers(2, size=(32, 2, 2)).repeat(4, 1).repeat(4, 2) * 3
    pixels = (240 - 30 * cells.repeat(4, 1).repeat(4, 2)[..., None].repeat(3, 3)).astype(np.uint8)
    glass = (240.0,) * 3
    guesser = TumourGuesser(
        BUNDLED_GUESSER.with_suffix(".onnx").read_bytes(),
        fit_guesser(np.stack([network_input(p, glass) for p in pixels]), cells, 150),
    )
    guessed = np.stack([guesser.tumour_cells(each, glass) for each in pixels])
    assert guessed[cells > 0].mean() == pytest.approx(3, abs=0.5)
    assert guessed[cells == 0].mean() < 0.3
