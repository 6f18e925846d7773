"""A case on the command line: carried regions, the synoptic text, the page and the table."""

import csv
import json
import re
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
import shapely
from images import write_pyramid
from manual import commands_in
from sections import drawn_piece
from typer.testing import CliRunner

from napari_wheresee import WhereSeeError, open_slide
from napari_wheresee.cases.demo import CASE, IN_SITU, INVASIVE
from napari_wheresee.cli import app
from napari_wheresee.cohort.worklist import Worklist
from napari_wheresee.geometry.regions import RegionClass, regions_from
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.ish_count import IshCount
from napari_wheresee.review.record import Case, Controls
from napari_wheresee.review.reviewer import Reader
from napari_wheresee.review.signing import Judgement
from napari_wheresee.review.to_do import questions_before_signing

SHEET = Path("tray/wheresee-cases.csv")


def run(*arguments):
    return CliRunner().invoke(app, [*map(str, arguments)])


def path_of(stain):
    return Path("tray", f"{CASE}_A1_{stain}.tiff")


@contextmanager
def editing(stain, reader=""):
    """As the dock opens it."""
    tray = Worklist(Path("tray"))
    with open_slide(path_of(stain)) as slide:
        editor = Editor(slide, Reader(reader))
        if results := tray.results.of(slide.path, editor.review.slide):
            editor.adopt(results)
        yield editor
        editor.close()


def sign(stain, *judgement, **more):
    with editing(stain) as editor:
        editor.set_controls(more.pop("controls", Controls.ADEQUATE))
        editor.sign_off("A. Reader", Judgement(*judgement, **more) if judgement else None)


def text(stain="HE", *options):
    result = run("export", path_of(stain), "case.txt", *options)
    assert result.exit_code == 0, result.output
    return Path("case.txt").read_text()


@pytest.fixture(scope="module")
def scored(drawn_case, tmp_path_factory):
    folder = tmp_path_factory.mktemp("scored")
    shutil.copytree(drawn_case, folder / "tray")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("WHERESEE_HOME", str(folder / "home"))
        with editing("HE") as editor:
            shapes = (shapely.Point(each[:2]).buffer(each[2]) for each in (INVASIVE, IN_SITU))
            kinds = zip(shapes, (RegionClass.INVASIVE, RegionClass.IN_SITU), strict=True)
            editor.set_regions([regions_from(shape)[0].classed(kind) for shape, kind in kinds])
        options = "--sheet", SHEET, "--regions-from", "he", "--out", "out", "--json"
        return folder, run("score", "tray", *options)


@pytest.fixture(autouse=True)
def case(scored, tmp_path, monkeypatch):
    shutil.copytree(scored[0], tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def test_score_takes_each_cases_regions_from_one_slide(scored):
    assert scored[1].exit_code == 0, scored[1].output
    found = {each["assay"]: each for each in map(json.loads, scored[1].stdout.splitlines())}
    assert found.keys() == {"er", "pr", "her2-breast", "ki67"}
    # The in-situ nest is 3+.
    assert (found["her2-breast"]["plausible"], found["ki67"]["category"]) == (
        ["2+"],
        "Intermediate",
    )
    assert all("carried from the H&E" in " ".join(each["warnings"]) for each in found.values())
    run("table", "tray", "t.csv")
    assert Path("t.csv").read_text("utf-8-sig").count("nobody has checked them here") >= 4


def test_score_leaves_a_slide_unscored_that_does_not_align_or_has_no_source():
    for name in ("other.tif", "alone.tif"):
        write_pyramid(Path("tray", name), drawn_piece(0, 300), 4)
    rows = f"{path_of('HE').name},1,A,H&E\nother.tif,1,A,ER\nalone.tif,1,B,ER\n"
    Path("sheet.csv").write_text(f"slide,case,block,stain\n{rows}")
    slides = path_of("HE"), "tray/other.tif", "tray/alone.tif"
    result = run("score", *slides, "--sheet", "sheet.csv", "--regions-from", "H&E", "--json")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "do not match" in result.stderr and "have no H&E slides" in result.stderr


def test_the_text_holds_signed_results_only():
    refused = run("export", path_of("ER"), "case.txt")
    assert refused.exit_code == 1 and "Nothing of this case is signed" in refused.output
    sign("ER")
    written = text()
    assert "for research use only" in written.splitlines()[0] and written.isascii()
    assert "Oestrogen receptor (ER), block A1\n  Result: Positive\n" in written
    assert "2+" not in written and "Result: Not signed" in written
    assert "Not reported: HER2, block A1 (not signed)" in written
    with editing("ER") as editor:
        editor.amend()
    assert run("export", path_of("ER"), "case.txt").exit_code == 1


def test_a_persons_result_is_reported_without_the_counts_figures_and_with_its_warnings():
    with editing("ER") as editor:
        editor.set_case(Case(CASE, "A1", "SP1", "96 hours", "20"))
        assert "Fixation of 96 hours" in " ".join(questions_before_signing(editor.findings))
    sign("ER", "negative", percent=0)
    sign("PR")
    sign("HER2", "1+", comment="Seen\nby <b>two</b>")
    sign("Ki67", controls=Controls.INADEQUATE)
    written = text("PR")
    assert (
        "Result: Negative\n  Tumour nuclei stained: 0%\n  Controls: adequate\n  Antibody: SP1"
        in written
    )
    assert "Result: Negative (score 1+)" in written and "ASCO/CAP (2023)" in written
    assert "Ki-67, block A1\n  Result: Cannot be determined\n  Controls: inadequate" in written
    assert "Fixation: 96 hours (outside the guideline's 6 to 72 hours)" in written
    assert "Cold ischaemia: 20 minutes (within" in written
    assert "To review: PR is positive and ER negative" in written

    assert run("export", "tray", "NAME.case.html").exit_code == 0
    page = Path(f"{CASE}.case.html").read_text()
    assert page.count('alt="The field"') == 5 and "&lt;b&gt;two" in page and "<b>two" not in page
    assert run("export", "tray", "a.case.html", "a.txt", "--anonymous").exit_code
    assert run("export", path_of("ER"), "a.case.html", "a.txt", "--anonymous").exit_code == 0
    for each in (Path("a.case.html"), Path("a.txt")):
        words = re.sub(r'base64,[^"]*', "", each.read_text())
        assert not any(typed in words for typed in (CASE, "A. Reader", "SP1", "Seen", "A1"))
        assert "96 hours" in words


def test_ish_is_signed_after_the_stain_and_reaches_the_table():
    sign("HER2")
    assert "Result: Awaits ISH" in text()
    with editing("HER2") as editor:
        editor.sign_ish(IshCount(2, 2, 20), "B")
        editor.sign_ish(IshCount(8.4, 2, 40), "B")
        editor.amend()
        editor.restore_signed()
        editor.undo()
        editor.sign_off("A. Reader", Judgement("2+", amendment_reason="None"))
        assert [each.count.her2 for each in editor.review.ish_counts] == [2, 8.4]
    with editing("HER2", "C") as editor, pytest.raises(WhereSeeError, match="All readers share"):
        assert editor.review.ish.by == "B"
        editor.sign_ish(None, "C")
    assert "ratio: 4.20" in (written := text()) and "status\n  Result: Positive" in written

    assert run("table", "tray", "t.csv").exit_code == 0
    slides, (case,) = (
        [*csv.DictReader(Path(name).read_text("utf-8-sig").splitlines())]
        for name in ("t.csv", "t.cases.csv")
    )
    assert [each["ish_group"] for each in slides] == ["", "1", "", ""]
    assert (case["her2_status"], case["ish_ratio"], case["her2-breast_final_result"]) == (
        "positive",
        "4.2",
        "2+",
    )
    with editing("HER2") as editor:
        editor.sign_ish(None, "B")
    assert "dual-probe" not in text()


def test_a_signed_ish_stays_with_its_case_and_block():
    with editing("HER2") as editor:
        for accession in ("mistyped", CASE):
            editor.set_case(Case(accession))
        editor.sign_ish(IshCount(8, 2, 20), "B")
        assert editor.history.to_undo is None
        editor.set_case(Case(CASE, "A1", "4B5"))
        for other in (Case("another", "A1"), Case(CASE, "B1"), Case()):
            with pytest.raises(WhereSeeError, match="ISH is signed for this case"):
                editor.set_case(other)
        editor.sign_ish(None, "B")
        editor.set_case(Case("another"))


@pytest.mark.parametrize("options", [(), ("--anonymous",)])
def test_a_slides_report_asks_for_ish_only_until_that_is_signed(options):
    sign("HER2")
    for asks in (True, False):
        assert run("export", path_of("HER2"), "slide.html", *options).exit_code == 0
        page = Path("slide.html").read_text("utf-8")
        assert ("<b>Equivocal: needs in-situ" in page, "see the case" in page) == (asks, not asks)
        with editing("HER2") as editor:
            editor.sign_ish(IshCount(3, 2, 20), "B")


def test_the_count_is_not_quoted_for_a_result_that_rests_on_a_persons_tile_scores():
    with editing("HER2") as editor:
        for entry in [each for each in editor.findings.of_patient if each.score]:
            editor.give_score(entry, "3+")
    sign("HER2", "3+", percent=40)
    assert "(score 3+)\n  Tumour cells stained, by the reader: 40%\n  Controls" in text()


def test_deleting_a_percentage_takes_back_the_result_that_it_gave():
    with editing("Ki67") as editor:
        editor.set_percent(3)
        assert editor.findings.final == "low"
        editor.set_percent(None)
        assert editor.findings.final == "intermediate"


def test_a_missing_block_keeps_a_case_from_being_negative():
    sign("HER2", "0")
    assert "status\n  Result: Negative" in text()
    with SHEET.open("a") as sheet:
        sheet.write(f"gone.svs,{CASE},B1,HER2,1\n")
    assert "status\n  Result: Not signed" in (written := text())
    assert "HER2, block B1 (missing or unreadable)" in written


def test_a_slide_whose_review_names_another_patient_stays_out_of_the_case():
    with editing("PR") as editor:
        editor.set_case(Case("Someone else"))
    sign("PR")
    sign("ER")
    assert "Progesterone" not in (written := text()) and "but its review does not" in written
    assert "Oestrogen" not in text("PR")


def test_the_accession_alone_makes_a_case():
    for stain in ("ER", "PR"):
        sign(stain)
    SHEET.unlink()
    shutil.rmtree("out")
    assert "Oestrogen" in (written := text("PR")) and "HER2" not in written


def test_an_unscored_section_with_a_damaged_colour_profile_is_pictured():
    with open_slide(path_of("HE")) as slide:
        pixels, mpp = slide.overview((600, 600)), slide.mpp * slide.width / 600
    write_pyramid(path_of("p63"), pixels, mpp, iccprofile=b"not a profile")
    with SHEET.open("a") as sheet:
        sheet.write(f"{path_of('p63').name},{CASE},A1,p63,1\n")
    sign("ER")
    assert run("export", path_of("ER"), "a.case.html").exit_code == 0
    page = Path("a.case.html").read_text()
    assert (page.count("The whole section"), "cannot be read" in page) == (6, False)


def test_a_text_of_the_users_own_is_not_replaced():
    sign("ER")
    Path("case.txt").write_text("My notes")
    assert "would be lost" in run("export", path_of("ER"), "case.txt").output
    assert Path("case.txt").read_text() == "My notes"


def test_the_frozen_case_opens_whole_and_gives_its_text(frozen):
    shutil.copytree(frozen / "review-v6", "old")
    assert run("export", "old/a.tif", "old.txt").exit_code == 0
    then, now = (
        each.read_text().splitlines() for each in (frozen / "synoptic-v1.txt", Path("old.txt"))
    )
    assert {line for line in then if "Note:" not in line} <= set(now)
    with open_slide("old/a.tif") as slide:
        (editor := Editor(slide)).close()
    assert [each.origin for each in (*editor.review.regions, *editor.review.proposed)] == ["b", "c"]


def test_the_manuals_commands_run():
    sign("ER")
    Path("tray").rename("case")
    Path("out").rename("results")
    assert [run(*each).exit_code for each in commands_in("cases")] == [0, 0]


def test_the_demo_says_where_its_synthetic_case_is(home, monkeypatch):
    shutil.copytree("tray", home / "data" / "synthetic-case")
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    assert f"synthetic case is in {home}" in run("demo", "--case").output


def test_confirming_keeps_the_other_slides_rows_and_a_persons_own_columns():
    tray = Worklist(Path("tray"))
    tray.confirm([tray.results.row_of(path_of("PR")).model_copy(update={"case": "Other"})])
    cases = [Worklist(Path("tray")).results.row_of(path_of(each)).case for each in ("ER", "PR")]
    assert cases == [CASE, "Other"]
    SHEET.write_text(edited := SHEET.read_text().replace("format_version", "format_version,note"))
    with pytest.raises(WhereSeeError, match="would be lost"):
        tray.confirm([])
    assert SHEET.read_text() == edited
