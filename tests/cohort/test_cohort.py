import csv
import gzip
import itertools
import json
import os
import shutil
from types import SimpleNamespace

import pytest
import shapely
import vendor_files
from images import pattern, write_ome_zarr
from reviews import write_patchwork
from typer.testing import CliRunner

from napari_wheresee import WhereSeeError, load_model, open_slide, score_cohort
from napari_wheresee.cases.sections import read_section
from napari_wheresee.cli import app
from napari_wheresee.cohort import index, output, run
from napari_wheresee.cohort.index import read_index
from napari_wheresee.cohort.worklist import Worklist
from napari_wheresee.review.editor import Editor
from napari_wheresee.slides.finding import slides_at


def table(out):
    return list(csv.DictReader((out / "cohort.csv").read_text("utf-8-sig").splitlines()))


def redone(*arguments, **options):
    outcomes = score_cohort(*arguments, **options)
    assert not any(each.error for each in outcomes)
    return [each.path.parent.name for each in outcomes if not each.reused]


def test_a_folder_gives_each_slides_results_and_one_table_past_a_bad_file(folder, tmp_path):
    (folder / "bad.svs").write_bytes(b"nothing")
    (folder / "._a.tif").write_bytes(b"a Mac's leavings")
    done = CliRunner().invoke(app, ["score", str(folder), "--out", str(tmp_path / "o"), "--json"])
    assert done.exit_code == 1
    assert [json.loads(line)["score"] for line in done.stdout.splitlines()] == ["2+", "0", "3+"]
    assert done.stderr.endswith(f"3 of 4 slides done.\nFailed:\n  {folder / 'bad.svs'}\n")
    assert [(row["name"], row["status"], row["score"]) for row in table(tmp_path / "o")] == [
        ("'=b", "scored", "2+"),
        ("bad", "failed", ""),
        ("a", "scored", "0"),
        ("a-2", "scored", "3+"),
    ]
    written = {each.name for each in (tmp_path / "o").glob("a-2*")}
    ends = ("geojson", "scores.json", "scores.npz", "tiles.csv", "glimpses.csv", "cells.csv.gz")
    assert written == {f"a-2.{end}" for end in ends}
    (folder / "bad.svs").unlink()
    assert redone(folder, tmp_path / "o") == []
    assert len(table(tmp_path / "o")) == 3


def test_a_slide_is_redone_only_if_it_its_regions_or_the_model_changed(folder, tmp_path, frozen):
    out, regions = tmp_path / "o", tmp_path / "regions"
    first = score_cohort(folder, out)
    os.utime(folder / "=b.tif", (0, 0))
    again = score_cohort(folder, out)
    assert [(each.result, each.reused) for each in again] == [(e.result, True) for e in first]

    write_patchwork(folder / "case 2/a.tif", "1")
    (out / "a-2.geojson").unlink()
    assert redone(folder, out) == ["case 2", "case 10"]
    (regions / "case 10").mkdir(parents=True)
    (regions / "case 10/a.geojson").write_text(shapely.to_geojson(shapely.box(0, 0, 1024, 1024)))
    assert redone(folder / "case 10", out, regions=regions) == ["case 10"]
    assert [row["tiles"] for row in table(out)] == ["2", "1", "1"]
    assert redone(folder, out) == ["case 10"]
    assert len(redone(folder, out, model=load_model(frozen / "model-v2"))) == 3


def test_names_hold_across_runs_and_after_the_slides_have_moved(folder, tmp_path):
    out = tmp_path / "o"
    for case in ("case 10", "case 2"):
        score_cohort(folder / case, out)
    assert [(row["name"], row["score"]) for row in table(out)] == [("a", "3+"), ("a-2", "0")]
    assert redone(folder.rename(tmp_path / "moved"), out) == ["moved"]
    assert {row["name"]: row["score"] for row in table(out)} == {"a": "3+", "a-2": "0", "'=b": "2+"}


def test_a_run_that_dies_while_writing_is_taken_up_where_it_stopped(folder, tmp_path, monkeypatch):
    export = output.export

    def dying(path, *others):
        if path.name == "a.tiles.csv":
            raise KeyboardInterrupt
        return export(path, *others)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(output, "export", dying)
        score_cohort(folder, tmp_path / "o")
    assert [row["status"] for row in table(tmp_path / "o")] == ["scored", *["not finished"] * 2]
    assert redone(folder, tmp_path / "o") == ["case 2", "case 10"]


def test_a_list_that_is_slow_to_write_is_written_seldom_but_whole(folder, tmp_path, monkeypatch):
    written, write_table, seconds = [], index.write_table, itertools.count()
    monkeypatch.setattr(index, "time", SimpleNamespace(monotonic=lambda: next(seconds)))

    def noting(path, columns, rows, added):
        written.append([row["status"] for row in rows].count("scored"))
        write_table(path, columns, rows, added)

    monkeypatch.setattr(index, "write_table", noting)
    score_cohort(folder, tmp_path / "o")
    assert written == [0, 1, 3]
    (tmp_path / "o/a-2.geojson").unlink()
    score_cohort(folder, tmp_path / "o")
    assert written[3:] == [3, 2, 3]


def test_an_unforeseen_error_fails_one_slide_alone(folder, tmp_path, monkeypatch):
    survey = run.survey

    def failing(slide, report):
        if slide.name == "=b.tif":
            raise KeyError
        return survey(slide, report)

    monkeypatch.setattr(run, "survey", failing)
    errors = [each.error for each in score_cohort(folder, tmp_path / "o")]
    assert errors[0].startswith(f"Cannot score {folder / '=b.tif'}: an unexpected error")
    assert ("KeyError" in errors[0], errors[1:]) == (True, [None, None])
    assert [row["status"] for row in table(tmp_path / "o")] == ["failed", "scored", "scored"]


def test_regions_in_the_output_folder_are_not_overwritten(folder):
    drawn = folder / "=b.geojson"
    drawn.write_text(content := shapely.to_geojson(shapely.box(0, 0, 999, 999)))
    (outcome,) = score_cohort(folder / "=b.tif", folder, regions=drawn)
    assert ("annotations of your own" in outcome.error, drawn.read_text()) == (True, content)


@pytest.mark.parametrize("cells", [True, False])
def test_another_programs_table_of_cells_is_neither_replaced_nor_deleted(folder, cells):
    (theirs := folder / "=b.cells.csv.gz").write_bytes(content := gzip.compress(b"id,area\n1,20\n"))
    (outcome,) = score_cohort(folder / "=b.tif", folder, cells=cells)
    assert ("would be lost" in outcome.error, theirs.read_bytes()) == (True, content)


def test_slides_that_are_folders_are_found_once(tmp_path):
    image = pattern()
    expected = [
        write_ome_zarr(tmp_path / "a.ome.zarr", image, 0.25),
        vendor_files.dicom(tmp_path, image),
        vendor_files.mirax(tmp_path, image),
    ]
    assert slides_at(tmp_path) == expected
    assert [slides_at(each) for each in expected] == [[each] for each in expected]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"workers": 0}, "1 or more"),
        ({"workers": 2, "scheduler": "a"}, "either"),
        ({"regions": "nowhere.geojson"}, "no such file"),
        ({"rule": "mean"}, "guideline or dominant"),
    ],
)
def test_what_would_fail_for_every_slide_fails_first(folder, tmp_path, options, cause):
    with pytest.raises(WhereSeeError, match=cause):
        score_cohort(folder, tmp_path / "o", **options)
    assert not (tmp_path / "o").exists()


def test_an_index_of_format_1_opens(frozen, tmp_path):
    shutil.copy(frozen / "cohort-v1.json", tmp_path / "cohort.json")
    (listed,) = read_index(tmp_path).values()
    assert (listed.name, listed.figures["score"], len(listed.edition)) == ("a", "3+", 32)


def test_the_worklist_finds_results_nearby_and_shows_each_state(folder, tmp_path):
    score_cohort([folder / "case 2", folder / "case 10"], tmp_path / "results")
    (folder / "bad.svs").write_bytes(b"nothing")
    worklist = Worklist(folder)
    with open_slide(folder / "case 10/a.tif") as slide:
        editor = Editor(slide)
        editor.adopt(worklist.results.of(slide.path, editor.review.slide))
        editor.set_final("2+")
        editor.sign_off("Name")
    assert [read_section(worklist, path).standing[:2] for path in worklist.slides] == [
        ("not scored", None),
        ("unreadable", None),
        ("scored", "0"),
        ("signed off", "2+"),
    ]
