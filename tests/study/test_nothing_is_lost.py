"""A case's result rests on all its slides, and a slide keeps its work under any name."""

import shutil
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
import shapely
from studies import agreement, editor_of, run, sign, tables

from napari_wheresee import WhereSeeError, open_review, open_slide, score_cohort
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.signing import Judgement

pytestmark = pytest.mark.usefixtures("study")

STRONG, ONE_CASE = (
    Path("slides/a-her2.tif"),
    "slide,case,assay\na-her2,P 01,HER2\nb/her2,P 01,HER2\n",
)


def score_one_case():
    Path("sheet.csv").write_text(ONE_CASE)
    return score_cohort("slides", "results", sheet="sheet.csv")


def truncate():
    STRONG.write_bytes(STRONG.read_bytes()[:5000])


def lose_results():
    shutil.rmtree("slides/a-her2.tif.review.results")


@pytest.fixture
def one_case():
    """Of a 3+ slide, and of a 0 that is signed."""
    for name in ("a-er", "a-ki67", "b/er"):
        Path(f"slides/{name}.tif").unlink()
    score_one_case()
    sign("b/her2", "", "0")


def assert_no_final_result(*options):
    done = run("table", "slides", "t.csv", *options)
    case = (
        pd.read_csv("t.cases.csv", dtype=str, keep_default_na=False).set_index("case").loc["P 01"]
    )
    assert (case["her2-breast_final_result"], case["her2-breast_machine_result"]) == ("", "")
    assert (case["her2-breast_unsigned"], done.exit_code) == ("1", 1)
    assert "a-her2" in case["reason"] and "a-her2" in done.stderr


@pytest.mark.parametrize("loss", [STRONG.unlink, truncate, lose_results])
@pytest.mark.parametrize("told_by", ["the review", "the run", "the sheet"])
def test_a_case_that_has_lost_a_signed_slide_has_no_result(one_case, loss, told_by):
    sign("a-her2", "", "3+")
    assert tables()[1].loc["P 01", "her2-breast_final_result"] == "3+"
    assert run("table", "slides", "t.csv").exit_code == 0
    loss()
    if told_by != "the run":
        shutil.rmtree("results")
    assert_no_final_result(*["--sheet", "sheet.csv"] * (told_by == "the sheet"))


@pytest.mark.parametrize("loss", [STRONG.unlink, truncate])
@pytest.mark.parametrize("before_scoring", [False, True])
def test_so_has_one_whose_slide_was_never_reviewed(one_case, loss, before_scoring, monkeypatch):
    loss()
    if before_scoring:
        shutil.rmtree("results")
        score_one_case()
    monkeypatch.chdir(shutil.copytree(Path(), Path("../copy")))
    assert_no_final_result()


def test_a_slide_that_is_taken_off_the_sheet_no_longer_counts(one_case):
    STRONG.unlink()
    Path("sheet.csv").write_text("slide,case,assay\nb/her2,P 01,HER2\n")
    score_cohort("slides", "results", sheet="sheet.csv")
    assert [*tables()[1].loc["P 01", ["her2-breast_final_result", "reason"]]] == ["0", ""]


def test_a_lost_slide_of_one_marker_leaves_the_others_and_is_counted_beside_kappa():
    for name, score in (("a-her2", "3+"), ("b/her2", "0"), ("a-er", "positive")):
        sign(name, "Ann", score)
    truncate()
    case = tables()[1].loc["007"]
    assert (case["her2-breast_final_result"], case["er_final_result"]) == ("", "positive")
    assert agreement()["by"]["her2-breast", "Ann", "machine"]["without_result"] == 1
    assert "leaving out 1 with no result" in run("agreement", "slides").stdout


def test_spellings_of_a_case_are_one_patient():
    rows = "a-her2,P 01,HER2\nb/her2,p  01,HER2\na-er,P\u00a001\u200b,ER\n"
    Path("sheet.csv").write_text(f"slide,case,assay\n{rows}", "utf-8")
    run("table", "slides", "t.csv", "--sheet", "sheet.csv")
    cases = pd.read_csv("t.cases.csv", dtype=str)
    assert [*cases["assays"]] == ["er her2-breast", "ki67", "er"]


@pytest.mark.parametrize(
    ("cell", "cause"), [('="P"&1', "never calculated"), ("#N/A", "error #N/A")]
)
def test_a_formula_without_a_value_is_no_case(cell, cause):
    book = openpyxl.Workbook()
    for row in (["slide", "case", "assay", "notes"], ["a-er", "P1", "ER", "=1+1"]):
        book.active.append(row)
    book.save("sheet.xlsx")
    assert run("table", "slides", "t.csv", "--sheet", "sheet.xlsx").exit_code == 0
    book.active["B2"] = cell
    book.save("sheet.xlsx")
    with pytest.raises(WhereSeeError, match=f"row 2 has .*{cause}"):
        run("table", "slides", "t.csv", "--sheet", "sheet.xlsx")


@pytest.mark.parametrize(
    ("second", "final"), [(28, ["readers disagree", ""]), (18, ["readers agree", "13.0"])]
)
def test_percentages_agree_only_within_ten_points(second, final):
    sign("a-ki67", "Ann", "intermediate", 8)
    sign("a-ki67", "Bo", "intermediate", second)
    assert [*tables()[0].loc["a-ki67.tif", ["final_source", "final_percent"]]] == final
    listed = [each["percents"] for each in agreement()["disagreements"]]
    assert listed == [{"Ann": 8, "Bo": 28}] * (second == 28)


def test_the_table_has_the_per_cent_of_each_class():
    slides, cases = tables()
    for name, share in open_review(STRONG).machine.cells.shares.items():
        for found in (
            slides.loc["a-her2.tif", f"machine_percent_{name}"],
            cases.loc["007", f"her2-breast_machine_percent_{name}"],
        ):
            assert float(found) == pytest.approx(100 * share, abs=1e-3)


@pytest.mark.parametrize("name", ["renamed.tif", "b/moved.tif"])
def test_a_review_finds_its_slide_under_another_name(name):
    sign("a-her2", "Ann", "2+")
    sign("a-her2", "", "1+")
    STRONG.rename(f"slides/{name}")
    assert run("table", "slides", "t.csv", "--sheet", "sheet.csv").exit_code == 0
    slides, cases = tables()
    assert [*slides.loc[name, ["final_result", "reader_Ann_result"]]] == ["1+", "2+"]
    assert (len(slides), cases.loc["007", "her2-breast_final_result"]) == (5, "1+")


def test_opening_brings_the_reviews_of_two_slides_that_exchanged_their_names():
    sign("a-her2", "", "1+")
    sign("a-er", "", "positive")
    for old, new in (("a-her2", "x"), ("a-er", "a-her2"), ("x", "a-er")):
        Path(f"slides/{old}.tif").rename(f"slides/{new}.tif")
    for name, score in (("a-er", "1+"), ("a-her2", "positive")):
        assert tables()[0].loc[f"{name}.tif", "final_result"] == score
        with open_slide(f"slides/{name}.tif") as slide:
            editor = Editor(slide)
        assert (editor.findings.final, editor.saving.warning) == (score, None)
        editor.close()
    assert sorted(each.name for each in Path("slides").glob("*.json")) == [
        "a-er.tif.review.json",
        "a-her2.tif.review.json",
    ]


def test_a_copy_of_a_slide_does_not_take_its_review():
    sign("a-her2", "", "1+")
    shutil.copy(STRONG, "slides/copy.tif")
    editor_of("copy").close()
    assert [*tables()[0].loc[["a-her2.tif", "copy.tif"], "final_result"]] == ["1+", ""]


def rescore_a_corner():
    Path("corner.geojson").write_text(shapely.to_geojson(shapely.box(0, 0, 500, 500)))
    (outcome,) = score_cohort(STRONG, "results", regions="corner.geojson")
    return str(outcome.result.cells.tumour)


def test_an_unsigned_review_takes_newer_results_and_keeps_its_comment():
    editor = editor_of("a-her2")
    editor.set_comment("Ask for the block.")
    editor.close()
    cells = rescore_a_corner()
    assert [*tables()[0].loc["a-her2.tif", ["machine_tumour_cells", "case"]]] == [cells, "007"]
    review = editor_of("a-her2").review
    assert (len(review.regions), review.comment) == (1, "Ask for the block.")


def test_one_with_its_own_settings_stands_and_says_so():
    editor = editor_of("a-her2")
    editor.set_rule("dominant")
    editor.close()
    assert run("table", "slides", "t.csv").stderr == ""
    cells = rescore_a_corner()
    row = tables()[0].loc["a-her2.tif"]
    assert row["machine_tumour_cells"] != cells and "has other results" in row["warnings"]
    assert "has other results" in run("table", "slides", "t.csv").stderr


def test_a_sign_off_that_a_colleague_cannot_see_says_so():
    Path("slides").chmod(0o555)
    try:
        editor = editor_of("a-her2")
        editor.set_comment("Nothing is signed yet.")
        assert editor.saving.warning is None
        editor.sign_off("C", Judgement("3+"))
    finally:
        Path("slides").chmod(0o755)
    assert "A colleague will not see it" in editor.saving.warning
    editor.close()
