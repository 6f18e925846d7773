import json

import pandas as pd
import pytest
from arrays import write_array
from images import reduced, stained, write_pyramid
from painted_nuclei import MPP, Nuclei
from qtpy.QtGui import QDesktopServices
from qtpy.QtWidgets import QApplication
from reviews import scored_editor
from sklearn.metrics import cohen_kappa_score

from napari_wheresee import open_slide, score_slide, show_result
from napari_wheresee.exporting.export import export
from napari_wheresee.review.reviewer import remember_reviewer

SCORES = [["0", "3+", "2+"], ["3+", "0", "0"]]
ANSWERS = {"Score map", "Cells", "Tumour outline", "Scored tiles", "Glimpses", "Hot spot"}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "slides").mkdir()
    return tmp_path / "slides"


def answers_on_show(user):
    shown = (each for each in user.layers if each.name in ANSWERS and each.visible)
    return {
        each.name
        for each in shown
        if len(each.data) and (each.name != "Score map" or each.data.any())
    }


def labels(user):
    return {square.core.name: square.label for square in user.array.grid.squares.values()}


def find_cores(user):
    user.turn_to(user.array)
    user.click(user.array.cores.search)
    user.settle()


def read_cores(user, digits):
    user.click_core("A1")
    for digit in digits:
        user.press(digit, on=user.array.grid)
        user.hit("Return", user.array.grid)
    user.settle()


def test_an_array_two_blind_readers_a_consensus_and_the_table(user, folder, tmp_path, monkeypatch):
    write_array(folder / "tma.tif", SCORES, ["B2"], degrees=3)
    user.open_tray(folder)
    find_cores(user)
    assert labels(user) == {"A1": "0", "A2": "3+", "A3": "2+", "B1": "3+", "B2": "", "B3": "0"}
    (tmp_path / "map.csv").write_text("p1,p1\np2,p2\n")
    user.choose_file(user.array.cores.map, tmp_path / "map.csv")
    assert "map has 2 × 2" in user.message and "grid 2 × 3" in user.message
    (tmp_path / "map.csv").write_text("p1,p1,p2\np3,p3,p4\n")
    user.answer_questions(yes=False)
    user.choose_file(user.array.cores.map, tmp_path / "map.csv")
    assert "Turn or flip" in user.message and user.review.array.case_map is None
    asked = user.answer_questions()
    user.choose_file(user.array.cores.map, tmp_path / "map.csv")
    assert (len(asked), user.review.array.warnings) == (1, ())
    assert [s.core.name for s in user.array.grid.squares.values() if s.is_discordant] == [
        "A1",
        "A2",
    ]
    assert {"Score map", "Tumour outline"} <= answers_on_show(user)

    user.read_as("Ann", blind=True)
    user.turn_to(user.array)
    read_cores(user, "03")
    assert (answers_on_show(user), user.pages_on_offer) == (set(), ["Array", "Tray", "Study"])
    assert [*labels(user).values()] == ["0", "3+", "", "", "", ""]
    assert user.headline == "2 of 5 cores signed off"
    assert "hidden" in user.array.current.result.text()
    user.click(user.dock.menu.button)
    assert not user.menu_items["Export…"].isEnabled()
    user.hit("Escape", QApplication.activePopupWidget())
    user.hit("Return", user.array.grid)
    assert user.message == "Choose a result first."
    user.click_core("A3")
    for digit in "230":
        user.press(digit, "k")
    assert "Slide" in user.pages_on_offer and "Cells" in answers_on_show(user)

    user.turn_to(user.tray)
    user.choose_folder(user.tray.export.start, tmp_path)
    user.settle()
    assert "5 of them signed off" in (tmp_path / "tma-wheresee.html").read_text("utf-8")

    user.read_as("Bo", blind=True)
    assert not user.study.compare.isVisible()
    user.turn_to(user.array)
    assert ({*labels(user).values()}, answers_on_show(user)) == ({""}, set())
    read_cores(user, "03130")

    user.read_as("")
    panel = user.study.consensus
    user.click(user.study.compare)
    user.settle()
    assert [each.name for each in panel.table.rows.items] == ["tma.tif A3"]
    user.click_row(panel.table, 0)
    assert user.session.core.name == "A3" and "Ann: 2+" in panel.about.text()
    user.set_final("2+", panel.form)
    user.click(panel.form.sign)
    assert "Without a consensus: 0" in panel.count.text()

    user.choose_file(user.study.table, tmp_path / "study.xlsx")
    cores, cases = pd.read_excel(tmp_path / "study.xlsx", [0, 1], dtype=str).values()
    cores = cores.set_index("core").drop("B2")
    assert [*cores["final_result"]] == ["0", "3+", "2+", "3+", "0"]
    assert [*cores.loc["A3", ["final_source", "signed_by", "case"]]] == [
        "consensus",
        "Ann and Bo",
        "p2",
    ]
    assert {*cores["reader_Bo_blind"]} == {"True"}
    assert [*cases["her2-breast_final_result"]] == ["3+", "2+", "3+", "0"]
    assert cases["her2-breast_final_discordant"][0] == "True"

    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)
    user.answer_questions(yes=False)
    user.choose_folder(user.study.agreement, tmp_path)
    user.settle()
    readers = json.loads((tmp_path / "agreement.json").read_text())["comparisons"][0]
    kappa = cohen_kappa_score(
        [0, 3, 2, 3, 0], [0, 3, 1, 3, 0], labels=range(4), weights="quadratic"
    )
    assert (readers["first"], readers["second"], readers["kappa"]) == (
        "Ann",
        "Bo",
        pytest.approx(kappa),
    )
    assert opened[0].fileName() == "agreement.html"


def test_correcting_the_cores(user, folder, tmp_path):
    laid = write_array(folder / "tma.tif", [["0", "3+"], ["2+", "0"]])
    user.open(folder / "tma.tif")
    # As signing on another page does.
    remember_reviewer("A. Name")
    find_cores(user)
    user.click_core("A1")
    assert user.array.current.form.value.name == "A. Name"
    panel = user.array.cores
    user.choose_from(panel.grid, "Turn clockwise")
    assert [*labels(user).values()] == ["2+", "0", "0", "3+"]
    user.press("u")
    user.choose_from(panel.grid, "Flip left for right")
    user.click_core("A1")
    user.hit("Down", user.array.grid)
    user.hit("Right", user.array.grid)
    assert user.session.core.name == "B2" and "Machine: 2+" in user.array.current.result.text()
    user.choose_from(panel.core, "Remove")
    assert labels(user)["B2"] == ""
    user.choose_from(panel.core, "Add")
    user.click_slide(*laid.centres["B1"])
    assert labels(user)["B2"] == "2+" and user.array.isVisible()
    x, y = laid.centres["B1"]
    user.type(user.array.current.form["comment"], "Folded")
    user.choose_from(panel.core, "Move")
    user.click_slide(x - 60, y + 40)
    assert user.array.current.form.value.comment == "Folded"
    assert user.session.core.box.centre == pytest.approx((x - 60, y + 40), abs=6)
    assert labels(user)["B2"] == "2+"
    user.answer_questions(name="A1")
    user.choose_from(panel.core, "Rename…")
    expected = {"A1": "2+", "A2": "0", "B1": "0", "B2": "3+"}
    assert labels(user) == expected

    export(tmp_path / "cores.geojson", user.findings, user.session.slide)
    user.choose_from(panel.grid, "This is no microarray")
    assert user.review.score_map is None
    user.choose_file(panel.load, tmp_path / "cores.geojson")
    assert labels(user) == expected

    user.click_core("A2")
    user.type(user.array.current.form["percent"], "40")
    user.press("3", on=user.array.grid)
    user.hit("Return", user.array.grid)
    user.click_core("A2")
    user.click(user.array.current.amend)
    said = user.array.current.form.value
    assert (said.result.score, said.percent) == ("3+", "40")


@pytest.fixture
def ki67(folder):
    nuclei = Nuclei(stained("0"), 0.23)
    return write_pyramid(folder / "ki67.tif", nuclei.painted(nuclei.some(0.2)), MPP)


def test_a_nuclear_marker_in_the_dock(user, ki67):
    user.open(ki67)
    user.choose_assay("Ki-67")
    tile = user.score(400, 400)
    assert user.tile_page.headline.title.text() == f"Ki-67 {tile.cells.positive:.0%}"
    assert not (
        tile.glimpses or user.tile_page.strip.isVisible() or user.tile_page.caption.isVisible()
    )
    user.open_details()
    assert "HER2 agent is not run" in user.details.notes.text()
    user.click(user.details.summary)
    user.click(user.scoring.slide)
    user.settle()
    assert user.standing == f"Slide: {user.headline.removeprefix('Ki-67 ')}"
    user.click(user.slide_page.to_hot_spot)
    user.settle()
    assert user.session.view.centre == pytest.approx(user.session.hot_spot.centre, abs=2)
    assert {"Cells", "Hot spot"} <= answers_on_show(user)
    user.show_cells()
    with user.sliding("weak", 1.2):
        pass
    assert user.findings.final == "low"
    user.show_cells(False)
    user.type(user.form["percent"], "35", then="Return")
    assert user.form.value.result.name == "high"


def test_a_blind_read_shows_no_answer_until_the_whole_tray_is_read(user, ki67, folder):
    write_pyramid(folder / "z.tif", reduced(stained("0"), 2), 0.46)
    user.read_as("Ann", blind=True)
    user.open_tray(folder)
    user.choose_assay("Ki-67")
    user.press("S")
    assert user.entry is None and "hidden" in user.message
    user.press("W")
    assert user.tray.table.rows.items[0].standing.score == "hidden"
    assert answers_on_show(user) == set() and user.standing == "Slide"
    user.turn_to(user.study)
    user.press("3")
    user.type_where_the_focus_is("5")
    user.hit("Return", user.study.reader.form["percent"])
    user.settle()
    signed = user.session.editor.review.signed
    assert (signed.score, signed.stained_percent, signed.by, signed.blind) == (
        "high",
        35,
        "Ann",
        True,
    )
    assert user.study.reader.advice.text().startswith("You signed it as high.")
    assert "Ann, blind" in user.details.summary.text()
    assert (answers_on_show(user), user.pages_on_offer) == (set(), ["Tray", "Study"])
    user.press("N")
    user.press("W")
    user.turn_to(user.study)
    user.press("0", "k")
    assert user.session.slide.name == "z.tif" and "Slide" in user.pages_on_offer
    user.turn_to(user.tray)
    user.click_row(user.tray.table, 0)
    user.hit("Return", user.tray.table)
    user.settle()
    user.turn_to(user.slide_page)
    assert "machine alone: intermediate" in user.page.headline.beside.text() and answers_on_show(
        user
    )


def test_a_scripts_result_is_put_into_a_viewer(viewer, ki67):
    with open_slide(ki67) as slide:
        result = score_slide(slide, assay="ki67")
        assert show_result(result, slide, viewer) is viewer
        assert viewer.layers[0].name == "ki67.tif"
        assert len(viewer.layers["Cells"].data) == result.cells.total
        assert tuple(viewer.layers["Cells"].scale) == pytest.approx((MPP, MPP))
        viewer.layers.clear()


def test_the_tray_brings_a_moved_slides_review_and_names_one_without_a_slide(user, folder):
    for name, score in (("a", "0"), ("b", "3+")):
        with open_slide(
            write_pyramid(folder / f"{name}.tif", reduced(stained(score), 2), 0.46)
        ) as slide:
            editor = scored_editor(slide)
            editor.set_final("1+")
            editor.close()
    (folder / "done").mkdir()
    (folder / "a.tif").rename(folder / "done/c.tif")
    (folder / "b.tif").unlink()
    user.open_tray(folder)
    user.settle()
    assert user.findings.final == "1+" and (folder / "done/c.tif.review.json").exists()
    user.turn_to(user.tray)
    assert user.tray.headline.why.text().endswith("Reviews whose slide is missing: b.tif.")


def test_a_damaged_sheet_is_named_though_no_slide_is_waiting(user, folder):
    path = write_pyramid(folder / "a.tif", stained("0"), 0.23)
    with open_slide(path) as slide:
        editor = scored_editor(slide)
        editor.sign_off("Name")
        editor.close()
    (folder / "wheresee-cases.csv").write_text("slide,case,assay\na.tif,1,\n")
    user.open_tray(folder)
    assert "needs a slide and an assay" in user.message
