"""Scoring and exporting leave other results, and a user's own files, as they are."""

import csv
import json

import pytest
from images import damage_tile, stained, write_pyramid
from reviews import MPP
from typer.testing import CliRunner

from napari_wheresee import open_slide, score_cohort, score_slide, score_tile
from napari_wheresee.cli import app


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def contents(folder):
    return {each.name: each.read_bytes() for each in folder.iterdir()}


def test_one_tile_does_not_replace_a_slides_result(folder, tmp_path):
    slide, out = folder / "=b.tif", tmp_path / "o"
    score_cohort(slide, out)
    before = contents(out)
    assert json.loads(run("score", slide, "--tile", "1536,512", "--out", out, "--json").stdout)
    assert before.items() < contents(out).items()
    (row,) = csv.DictReader(
        (out / "=b.tile-1536-512.tiles.csv").read_text("utf-8-sig").splitlines()
    )
    assert row["score"] == "1+"


def test_exports_are_named_as_the_cohorts_table_names_them(folder, tmp_path):
    for case in ("case 10", "case 2"):
        score_cohort(folder / case, tmp_path / "o")
    run("export", folder, tmp_path / "e/NAME.geojson", "--results", tmp_path / "o")
    for name in ("a.geojson", "a-2.geojson"):
        assert (tmp_path / "e" / name).read_bytes() == (tmp_path / "o" / name).read_bytes()


@pytest.mark.parametrize(
    ("target", "theirs"),
    [
        ("mine.csv", "mine.csv"),
        ("mine.csv", "mine.glimpses.csv"),
        ("mine.html", "mine.html"),
        ("cohort.csv", None),
    ],
)
def test_an_export_replaces_only_its_own_kind(folder, tmp_path, target, theirs):
    slide, out = folder / "=b.tif", tmp_path / "o"
    score_cohort(slide, out)
    if theirs:
        (out / theirs).write_text("case,score\n1,2+\n")
    before = contents(out)
    done = run("export", slide, out / target, "--results", out)
    assert (done.exit_code, contents(out)) == (1, before)
    assert (theirs or target) in done.stderr
    for _ in range(2):
        assert run("export", slide, out / f"ours-{target}", "--results", out).exit_code == 0


@pytest.mark.parametrize("name", ["cohort.csv", "=b.tiles.csv", "=b.glimpses.csv"])
def test_scoring_into_a_folder_leaves_a_users_table(folder, name):
    (folder / name).write_text("case,score\n1,2+\n")
    assert run("score", folder / "=b.tif", "--out", folder).exit_code == 1
    assert (folder / name).read_text() == "case,score\n1,2+\n"


def test_an_anonymous_report_hides_a_former_name(tmp_path):
    options = {"factors": (1,), "compression": "jpeg", "tile": (512, 512)}
    path = write_pyramid(tmp_path / "Jane <Doe>.tif", stained("3+", 512), 0.23, **options)
    damage_tile(path, 0)
    score_cohort(path, tmp_path / "o")
    renamed = path.rename(tmp_path / "17.tif")
    run("export", renamed, tmp_path / "a.html", "--results", tmp_path / "o", "--anonymous")
    report = (tmp_path / "a.html").read_text("utf-8")
    assert ("Jane <" in report, "Jane &" in report, "is damaged" in report) == (False, False, True)


@pytest.mark.parametrize(("mpp", "warned"), [(0.25, True), (MPP + 0.001, False), (None, False)])
def test_a_pixel_size_against_the_files_own_is_warned_of(folder, tmp_path, mpp, warned):
    path, flags = folder / "case 2/a.tif", ["--mpp", mpp] if mpp else []
    printed = json.loads(run("score", path, *flags, "--json", "--out", tmp_path / "o").stdout)
    run("export", path, tmp_path / "a.html", "--results", tmp_path / "o")
    with open_slide(path, mpp) as slide:
        results = score_slide(slide).warnings, score_tile(slide, 512, 512).warnings
    for text in (
        *map(" ".join, (printed["warnings"], *results)),
        (tmp_path / "a.html").read_text("utf-8"),
    ):
        assert text.count("the file states 0.46") == warned
