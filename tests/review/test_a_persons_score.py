"""A person's score is no measurement, and what they wrote stays with what it was written on."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up import CLASSES, basis_for, count, measured, row
from reviews import scored_editor, tile

from napari_wheresee import WhereSeeError, open_slide
from napari_wheresee.exporting.export import export
from napari_wheresee.exporting.map_picture import MapPicture
from napari_wheresee.scoring.decision.groups import Scope
from napari_wheresee.scoring.decision.summary import summarise
from napari_wheresee.scoring.decision.tiles import decide_tile, give_score
from napari_wheresee.scoring.results.wording import as_area, size_of

HER2 = ["her2-breast", "her2-gastric-resection", "her2-gastric-biopsy"]


def with_first_scored(tiles, score, assay=None):
    basis = basis_for(assay)
    first, *rest = (decide_tile(each, basis) for each in tiles)
    first = give_score(first, score, basis) if score else first
    return summarise([first, *rest], Scope(basis, has_region=True))


@given(
    st.tuples(st.integers(20, 400), *[st.sampled_from([0, 3, 30, 300])] * 3),
    st.integers(0, 3),
    st.sampled_from(CLASSES),
    st.sampled_from(HER2),
)
def test_a_slide_of_one_tile_gets_its_score_and_keeps_its_figures(cells, agent, score, assay):
    tiles = [measured(count(*cells), agent)]
    before, after = (with_first_scored(tiles, each, assay) for each in (None, score))
    assert (after.score, after.cells) == (score, before.cells)
    assert (after.agent_score, after.count_score) == (before.agent_score, before.count_score)
    if score != before.score:
        assert "near_cut_off" not in after.warning_codes
        assert after.tiles[0].plausible == (score,)


@pytest.mark.parametrize(
    ("cells", "score", "reach"),
    [
        ((1000, 0, 0, 0), "3+", (1000, 101, 101, 101)),
        ((700, 250, 50, 0), "2+", (1000, 300, 101, 0)),
        ((500, 0, 450, 50), "1+", (1000, 500, 100, 0)),
        ((0, 0, 0, 1000), "2+", (1000, 1000, 1000, 100)),
    ],
)
def test_the_fewest_cells_are_moved(cells, score, reach):
    grade = max(at for at, each in enumerate(cells) if each > 100)
    assert with_first_scored([measured(count(*cells), grade)], score).evidence.counted == reach


def test_one_tile_does_not_make_a_slide_positive_but_leaves_that_open():
    result = with_first_scored(row((5, count(500, 0, 0, 0), 0)), "3+", "her2-gastric-resection")
    assert (result.score, result.cells.h_score, result.plausible[-1]) == ("0", 0, "3+")
    assert result.category == "Negative, equivocal or positive"


def test_a_focus_has_the_size_of_its_cells():
    tiles = row((1, count(480, 0, 0, 20), 2), (7, count(500, 0, 0, 0), 0))
    (focus,) = (result := with_first_scored(tiles, None)).foci
    assert (focus.score, focus.cells.tumour, focus.share) == ("3+", 20, 20 / 4000)
    assert focus.area_mm2 == pytest.approx(result.area_mm2 * 20 / 4000)
    assert size_of(focus) == "20 cells, 0.5% of tumour, 0.0089 mm²"
    assert as_area(focus.area_mm2 / 100) == "0.000089 mm²"


def test_the_map_keeps_the_measured_classes(editor):
    before = MapPicture(editor.findings).cells
    editor.give_score(tile(editor, 1), "3+")
    editor.give_score(tile(editor, 4), "0")
    assert np.array_equal(MapPicture(editor.findings).cells, before)


def test_the_report_of_a_real_crop_keeps_its_figures(data, tmp_path):
    (path := tmp_path / "a.png").write_bytes(
        (data / "her2-breast-crops/ihc40x-03.png").read_bytes()
    )
    with open_slide(path, 0.6) as slide:
        editor, tables = scored_editor(slide), []
        for name in ("before", "after"):
            page = export(tmp_path / f"{name}.html", editor.findings, slide)[0].read_text("utf-8")
            tables.append(
                re.findall(r'H-score \d+|<table class="counts">.*?</table>', page, re.S)[:2]
            )
            editor.give_score(tile(editor, 1), "3+")
    assert editor.findings.final == "3+" != editor.findings.machine.score
    assert tables[0] == tables[1] != []
    editor.close()


def test_a_reason_outlasts_another_score_and_k_keeps_the_persons(editor):
    editor.give_score(tile(editor, 4), "2+")
    editor.give_reason(tile(editor, 4), "incomplete")
    editor.give_score(tile(editor, 4), "1+")
    editor.exclude(tile(editor, 4))
    for _ in range(2):
        editor.accept(tile(editor, 4))
        assert (tile(editor, 4).score, tile(editor, 4).decision.reason) == ("1+", "incomplete")


def test_an_amendment_has_a_reason_and_not_the_old_comment(editor, slide, tmp_path):
    editor.set_final("2+")
    editor.set_comment("Equivocal, send ISH")
    editor.sign_off("A")
    editor.amend()
    editor.set_final("1+")
    with pytest.raises(WhereSeeError, match="reason for the amendment"):
        editor.sign_off("A")
    editor.set_amendment_reason("The strong glands are in situ.")
    editor.sign_off("A")
    assert [each.comment for each in editor.review.sign_offs] == ["Equivocal, send ISH", ""]
    page = export(tmp_path / "a.html", editor.findings, slide)[0].read_text("utf-8")
    assert "Amended: The strong glands are in situ." in page and "Comment: Equivocal" not in page
    editor.amend()
    assert editor.review.amendment_reason == ""
