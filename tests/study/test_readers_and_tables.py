import shutil
from datetime import timedelta
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from reviews import tile
from studies import agreement, editor_of, run, sign, tables

from napari_wheresee import WhereSeeError, open_review, open_slide, score_cohort
from napari_wheresee.cohort.worklist import Worklist
from napari_wheresee.review import signing
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.record import Controls
from napari_wheresee.review.signing import Judgement
from napari_wheresee.study.consensus import record_consensus
from napari_wheresee.study.gathering import specimens_of

pytestmark = pytest.mark.usefixtures("study")


def test_a_sheet_scores_mixed_markers_and_the_table_sets_them_side_by_side():
    slides, cases = tables()
    assert [*slides["assay"]] == ["er", "her2-breast", "ki67", "er", "her2-breast"]
    assert {*slides["final_source"]} == {"not signed"}
    assert slides.loc["a-her2.tif", "model"] == "her2" and slides.loc["a-er.tif", "model"] == ""
    columns = [f"{assay}_machine_result" for assay in ("her2-breast", "er", "ki67")]
    assert cases[columns].to_dict("split")["data"] == [
        ["3+", "positive", "intermediate"],
        ["0", "low positive", ""],
    ]
    assert [*cases.index] == ["007", "'=Müller"]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("a-er,1,p53", "row 2: There is no assay 'p53'"),
        ("a-er,1,er\na-er.tif,2,er", "row 3: a-er.tif is listed twice"),
        ("a-er,1,", "row 2: it needs a slide and an assay"),
        ("er,1,er", "er could be"),
    ],
)
def test_a_bad_sheet_is_refused_before_anything_is_scored(rows, cause):
    shutil.copy("slides/a-er.tif", "slides/er.tif")
    Path("sheet.csv").write_text(f"slide,case,assay\n{rows}\n")
    with pytest.raises(WhereSeeError, match=cause):
        score_cohort("slides", "other", sheet="sheet.csv")


def test_a_workbook_that_merges_a_cases_rows_gives_the_table_other_cases():
    book = openpyxl.Workbook()
    for row in (["slide", "case", "assay"], ["a-er", 12, "ER"], ["a-ki67", None, "PR"]):
        book.active.append(row)
    book.active.merge_cells("B2:B3")
    book.save("sheet.xlsx")
    run("table", "slides", "t.csv", "--sheet", "sheet.xlsx")
    slides = pd.read_csv("t.csv", dtype=str)
    assert [*slides["case"][:3]] == ["12", "007", "12"]
    assert "sheet gives the assay pr" in slides["warnings"][2]


def test_a_case_that_was_corrected_after_the_review_began_is_pointed_out():
    sign("a-er", "", "positive")
    Path("sheet.csv").write_text("slide,case,assay\na-er,008,er\n")
    assert "other cases" not in tables()[0].loc["a-er.tif", "warnings"]
    score_cohort("slides/a-er.tif", "results", sheet="sheet.csv")
    row = tables()[0].loc["a-er.tif"]
    assert row["case"] == "007" and "other cases" in row["warnings"]


def test_no_slide_is_scored_by_a_guess_and_no_row_is_passed_over():
    Path("sheet.csv").write_text("slide,case,assay\nb/er,1,er\nb/lost,1,er\n")
    lost, scored, unlisted = score_cohort("slides/b", sheet="sheet.csv")
    assert "lists b/lost, which is not there" in lost.error
    assert scored.result.category == "ER low positive"
    assert "does not give its assay" in unlisted.error


def test_each_readers_decisions_are_kept_apart():
    ann, bo = editor_of("a-her2", "Ann"), editor_of("a-her2", "Bo")
    ann.give_score(tile(ann, 1), "2+")
    ann.sign_off("somebody else")
    assert (bo.obstacle, bo.review.decisions) == (None, ())
    for each in (ann, bo):
        each.close()
    again = open_review("slides/a-her2.tif", reader=" ANN ")
    assert (again.final, again.signed_by, again.machine.score) == ("2+", "Ann", "3+")
    assert (open_review("slides/a-her2.tif").final, open_review("slides/a-her2.tif").score) == (
        None,
        "3+",
    )
    with pytest.raises(WhereSeeError, match="no review by Cy"):
        open_review("slides/a-her2.tif", reader="Cy")


def test_a_reader_starts_without_the_shared_reviews_judgements():
    shared = editor_of("a-her2")
    shared.give_score(tile(shared, 1), "1+")
    shared.sign_off("C")
    shared.close()
    ann = editor_of("a-her2", "Ann", blind=True)
    assert (ann.is_hidden, ann.review.signed, ann.findings.final) == (True, None, "3+")
    ann.close()


def test_readers_of_a_folder_that_cannot_be_written_are_found():
    Path("slides").chmod(0o555)
    try:
        sign("a-er", "Ann", "positive", 70)
        sign("a-er", "Ann-Marie", "positive", 80)
    finally:
        Path("slides").chmod(0o755)
    row = tables()[0].loc["a-er.tif"]
    assert not [*Path("slides").glob("*.json")]
    assert (row["final_source"], row["final_percent"]) == ("readers agree", "75.0")


def test_a_percentage_must_bear_out_the_result():
    with pytest.raises(WhereSeeError, match="5% is low positive, not positive"):
        sign("a-er", "Ann", "positive", 5)


def test_a_disagreement_has_no_final_result_until_its_consensus():
    sign("b/er", "Ann", "negative")
    assert tables()[0].loc["b/er.tif", "final_source"] == "one reader"
    sign("b/er", "Bo", "low positive", 4)
    row = tables()[0].loc["b/er.tif"]
    assert (row["final_source"], row["final_result"]) == ("readers disagree", "")
    assert (row["reader_Ann_percent"], row["reader_Bo_percent"]) == ("", "4.0")
    tray = Worklist(Path("slides"))
    (disputed,) = (
        s for s in specimens_of(tray.folder, tray.slides, tray.results) if s.readers_differ
    )
    for percent in (2, 3):
        with open_slide(disputed.path) as slide:
            shared = Editor(slide)
        with pytest.raises(WhereSeeError, match="Type the percentage"):
            record_consensus(shared, disputed, Judgement("low positive"), tray.results)
        record_consensus(shared, disputed, Judgement("low positive", None, percent), tray.results)
        shared.close()
    slides, cases = tables()
    assert [*slides.loc["b/er.tif", ["final_source", "signed_by"]]] == ["consensus", "Ann and Bo"]
    assert cases.loc["'=Müller", "er_final_category"] == "ER low positive"
    assert cases.loc["'=Müller", "er_final_percent"] == "3.0"
    (listed,) = agreement()["disagreements"]
    assert listed["readers"] == {"Ann": "negative", "Bo": "low positive"}
    assert listed["consensus"] == "low positive"


def test_a_blind_reading_counts_as_it_was_first_signed():
    sign("a-her2", "Ann", "2+")
    editor = editor_of("a-her2", "Ann", blind=True)
    editor.is_tray_read = True
    editor.sign_again("Ann", Judgement("3+", amendment_reason="Seen again."), Controls.ADEQUATE)
    editor.close()
    found = agreement()
    assert found["by"]["her2-breast", "Ann", "machine"]["same"] == 0
    row = tables()[0].loc["a-her2.tif"]
    assert (row["reader_Ann_result"], row["reader_Ann_blind"]) == ("3+", "False")


def test_failed_controls_and_unreadable_slides_are_in_the_table():
    editor = editor_of("a-er")
    editor.set_controls(Controls.INADEQUATE)
    editor.sign_off("C")
    editor.close()
    Path("slides/broken.tif").write_text("no slide")
    slides, _ = tables()
    shown = slides.loc["a-er.tif", ["final_result", "final_percent", "controls"]]
    assert [*shown] == ["indeterminate", "", "Inadequate."]
    assert "Cannot open" in slides.loc["broken.tif", "reason"]


def test_text_stays_text_in_a_workbook_and_a_page():
    sign("a-er", "<i>Ann</i>", "positive", comment="=1+1\x07")
    run("table", "slides", "t.xlsx")
    sheet = openpyxl.load_workbook("t.xlsx")["Slides and cores"]
    row = {head.value: cell for head, cell in zip(sheet[1], sheet[2], strict=True)}
    assert (row["comment"].value, row["comment"].data_type) == ("=1+1?", "s")
    assert (row["case"].value, row["machine_allred"].data_type) == ("007", "n")
    run("agreement", "slides", "--out", "out")
    assert "<i>" not in Path("out/agreement.html").read_text("utf-8")


def test_a_table_replaces_only_a_table_of_ours():
    openpyxl.Workbook().save("mine.xlsx")
    for name in ("sheet.csv", "mine.xlsx"):
        before = Path(name).read_bytes()
        with pytest.raises(WhereSeeError, match="would be lost"):
            run("table", "slides", name)
        assert Path(name).read_bytes() == before
    assert [
        run("table", "slides", n).exit_code for n in ("t.xlsx", "t.xlsx", "t.csv", "t.csv")
    ] == [0] * 4


@pytest.mark.parametrize(
    ("text", "of"),
    [
        (
            "file,score,percent\na-her2,3,\nb/her2.tif,2+,\na-er,,85\nb/er,Positive,5\nz,0,\n",
            "slides and cores",
        ),
        (
            "Results\nCase;Marker;Result;% positive\n007;HER2;+3;\n=Müller;HER2;2+;\n007;ER;;85%\n"
            "=Müller;ER;ER low positive;5,0\n007;Ki-67;;\n",
            "cases",
        ),
    ],
)
def test_the_machine_against_a_reference(text, of):
    Path("reference.csv").write_text(text, "utf-8")
    found = agreement("--reference", "reference.csv")
    her2, er = (found["by"][assay, "reference", "machine"] for assay in ("her2-breast", "er"))
    assert (her2["of"], her2["same"], her2["two_or_more_apart"]) == (of, 1, 1)
    assert (her2["confusion"][2][0], her2["confusion"][3][3]) == (1, 1)
    assert (er["same"], er["count"], er["kappa"]) == (2, 2, 1)
    assert "name nothing scored: 1" in found["warnings"][0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("slide,score\na-her2,high\n", "row 2: 'high' is none of 0, 1"),
        ("case,score\n007,3+\n", "has several assays"),
        ("slide,percent\na-er,<1\n", "no number"),
        ("slide,percent\na-er,180\n", "from 0 to 100"),
        ("slide,score,percent\na-er,negative,50\n", "50% cannot be negative"),
        ("slide,notes\na-er,x\n", "heading score or percent"),
        ("slide,score\nz,0\n", "nothing in this study"),
    ],
)
def test_a_bad_reference_is_refused(text, cause):
    Path("reference.csv").write_text(text)
    with pytest.raises(WhereSeeError, match=cause):
        agreement("--reference", "reference.csv")


def test_agreement_needs_something_to_compare():
    with pytest.raises(WhereSeeError, match="nothing to compare"):
        agreement()


def test_agreement_replaces_its_own_page_but_not_a_users():
    sign("a-her2", "Ann", "2+")
    for _ in range(2):
        assert run("agreement", "slides", "--out", "figures").exit_code == 0
    Path("figures/agreement.html").write_text("My notes")
    with pytest.raises(WhereSeeError, match="holds something else"):
        run("agreement", "slides", "--out", "figures")
    assert Path("figures/agreement.html").read_text() == "My notes"


def test_a_sign_off_from_before_the_readers_read_is_not_their_consensus(monkeypatch):
    with monkeypatch.context() as patch:
        yesterday = signing.now() - timedelta(days=1)
        patch.setattr(signing, "now", lambda: yesterday)
        sign("a-her2", "", "3+")
    sign("a-her2", "Ann", "1+")
    sign("a-her2", "Bo", "2+")
    assert tables()[0].loc["a-her2.tif", "final_source"] == "signed"
    assert agreement()["disagreements"][0]["consensus"] is None
