"""Which of several runs a study's table rests on, and what a later run leaves alone."""

import shutil
from pathlib import Path

from arrays import write_array
from studies import run, sign, tables

from napari_wheresee import open_review, score_cohort


def test_no_other_run_stands_in_for_a_slide_that_failed_in_the_chosen_one(study):
    Path("regions").mkdir()
    assert score_cohort("slides/a-her2.tif", "second", regions="regions")[0].error
    assert run("table", "slides", "t.csv").exit_code == 0
    done = run("table", "slides", "t.csv", "--results", "second")
    assert (done.exit_code, done.stderr.count("has no result")) == (1, 1)


def test_a_single_tile_does_not_outrank_an_earlier_map(study):
    run("score", "slides/a-her2.tif", "--tile", "300,300", "--out", "look")
    assert "single_tiles" not in open_review("slides/a-her2.tif").warning_codes
    assert "single_tiles" in open_review("slides/a-her2.tif", "look").warning_codes


def test_the_table_repeats_the_warning_of_a_pixel_size_against_the_files_own(study):
    score_cohort("slides/a-her2.tif", "results", mpp=0.3)
    assert "but the file states 0.46" in tables()[0].loc["a-her2.tif", "warnings"]


def test_a_sheets_case_follows_a_slide_that_was_signed_before_it_and_then_moved(study):
    shutil.rmtree("results")
    score_cohort("slides/a-her2.tif", "results")
    sign("a-her2", "", "3+")
    score_cohort("slides", "results", sheet="sheet.csv")
    Path("slides").rename("moved")
    run("table", "moved", "t.csv")
    assert "a-her2.tif,,007," in Path("t.csv").read_text("utf-8-sig")


def test_scoring_a_tray_follows_the_stains_that_were_confirmed_for_it(study):
    rows = "slide,case,stain\n./a-er.tif,7,ER\n./a-ki67.tif,7,H&E\n./gone.tif,7,PR\n"
    Path("slides/wheresee-cases.csv").write_text(rows)
    shutil.rmtree("slides/b")
    found = {each.path.name: each.result.assay for each in score_cohort("slides")}
    assert found == {"a-er.tif": "er", "a-her2.tif": "her2-breast"}
    assert score_cohort("slides/a-er.tif")[0].result.assay == "er"
    assert score_cohort("slides/a-er.tif", assay="pr")[0].result.assay == "pr"


def test_a_trays_sheet_is_found_from_above_and_below_and_can_still_be_corrected(study):
    shutil.rmtree("results")
    shutil.copy("slides/b/her2.tif", "slides/er.tif")
    sheet = Path("slides/wheresee-cases.csv")
    sheet.write_text("slide,case,stain\n./b/er.tif,7,ER\n./er.tif,8,HER2\n./her2.tif,9,PR\n")
    for given in ("slides/b", "."):
        found = {str(each.path): each.result.assay for each in score_cohort(given, "results")}
        assert (found["slides/b/er.tif"], found["slides/b/her2.tif"]) == ("er", "her2-breast")
    sheet.write_text("slide,case,stain\n./b/er.tif,17,ER\n")
    assert tables()[0].loc["b/er.tif", "case"] == "17"


def test_a_confirmed_slide_that_is_named_after_its_case_can_move_within_its_tray(study):
    Path("wheresee-cases.csv").write_text("slide,case,stain\n./other.tif,1,no such stain\n")
    Path("slides/wheresee-cases.csv").write_text("slide,case,stain\n./S7-er.tif,S7,ER\n")
    moved = Path("slides/a-er.tif").rename("slides/b/S7-er.tif")
    assert score_cohort(moved)[0].result.assay == "er"


def test_a_mapped_array_stays_one_when_its_folder_is_scored_again(tmp_path):
    write_array(array := tmp_path / "tma.tif", [["0", "3+"], ["2+", "0"]])
    (tmp_path / "map.csv").write_text("p1,p2\np3,p4\n")
    score_cohort(array, tmp_path / "out", tma_map=tmp_path / "map.csv")
    (again,) = score_cohort(array, tmp_path / "out")
    assert again.reused and [each.case for each in again.result.cores] == ["p1", "p2", "p3", "p4"]
    (tmp_path / "sheet.csv").write_text("slide,case,assay\ntma,,HER2\n")
    assert score_cohort(array, tmp_path / "out", sheet=tmp_path / "sheet.csv")[0].result.cores
