"""A decision stays with its place and its assay when the tiles change."""

from dataclasses import replace

import pytest
from reviews import MPP, region, score_into, scored_editor, tile, write_patchwork

from napari_wheresee import load_model, open_slide
from napari_wheresee.exporting.export import export
from napari_wheresee.models.method import Choice
from napari_wheresee.review.decisions import Spot
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.matching import Fate
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.scoring.score import read_tile_at
from napari_wheresee.scoring.slide.filling import start_map


def fates(editor):
    return [fate for _, fate in editor.findings.fates]


def rescored(editor, slide, mpp):
    slide.pixel_size = (mpp, mpp)
    return score_into(editor, slide).findings


def single(editor, slide, x, y):
    model = load_model()
    spot = Spot(
        read_tile_at(slide, x, y, model), Basis.of(slide, model.config, model.hash, model.method)
    )
    editor.keep_spot(spot)
    return editor.findings.entry_of(spot.tile.id)


@pytest.mark.parametrize("mpp", [0.457, 0.464, 0.6])
def test_an_excluded_tile_stays_out_at_another_pixel_size(editor, slide, mpp):
    editor.exclude(tile(editor, 4))
    findings = rescored(editor, slide, mpp)
    assert fates(editor) == [Fate.CUT_OUT]
    assert findings.tiles.area.area == 3 * 1024**2
    assert findings.reviewed.cells.by_class["3+"] < 5
    editor.withdraw(editor.review.decisions[0])
    assert score_into(editor, slide).findings.reviewed.score == "3+"


def test_a_score_follows_its_place_to_a_grid_that_is_nearly_the_same(editor, slide):
    editor.give_score(tile(editor, 4), "2+")
    findings = rescored(editor, slide, 0.457)
    assert (findings.machine.score, findings.reviewed.score) == ("3+", "2+")
    assert (fates(editor), findings.entry_at(1536, 1536).score) == ([Fate.CARRIED_OVER], "2+")
    assert "carried over" in findings.reviewed.warnings[0]
    rescored(editor, slide, MPP)
    assert (fates(editor), tile(editor, 4).score) == ([Fate.APPLIES], "2+")


@pytest.mark.parametrize("width", [109, 700])
def test_a_score_for_a_strip_is_not_one_for_the_whole_tile(editor, slide, tmp_path, width):
    editor.set_regions([region(1024 + width, 1024, 2048, 2048, include=False)])
    editor.give_score(tile(score_into(editor, slide), 4), "0")
    editor.give_reason(tile(editor, 4), "only an edge")
    assert editor.findings.reviewed.score == "1+"
    editor.set_regions([])
    assert (editor.findings.reviewed.score, fates(editor)) == ("3+", [Fate.NO_TILE])
    report = export(tmp_path / "a.html", editor.findings, slide)[0].read_text("utf-8")
    for words in ("1 decision does not count", "Tile 4, scored 0", "only an edge"):
        assert words in report
    editor.undo()
    assert editor.findings.reviewed.score == "1+"


def test_an_excluded_strip_stays_out_and_the_rest_of_its_tile_counts(editor, slide):
    editor.set_regions([region(1200, 1024, 2048, 2048, include=False)])
    editor.exclude(tile(score_into(editor, slide), 4))
    editor.set_regions([])
    assert score_into(editor, slide).findings.reviewed.score == "3+"
    assert editor.findings.tiles.part_of(tile(editor, 4)).bounds == (1200, 1024, 2048, 2048)
    editor.exclude(tile(editor, 4))
    assert (tile(editor, 4).state, editor.findings.reviewed.score) == ("excluded", "1+")


def test_decisions_wait_for_their_own_marker_and_assay(editor, slide):
    her2 = load_model()
    other = replace(her2, config=her2.config.model_copy(update={"marker": "CLDN18"}), hash="other")
    editor.give_score(tile(editor, 4), "0")
    editor.exclude(tile(editor, 2))
    score_into(editor, slide, other)
    assert [entry.state for entry in editor.findings.entries] == [""] * 4
    assert fates(editor) == [Fate.OTHER_ASSAY] * 2
    editor.give_score(tile(editor, 4), "1+")
    score_into(editor, slide, her2.choosing(Choice("her2-gastric-biopsy")))
    assert fates(editor) == [Fate.OTHER_ASSAY, Fate.APPLIES, Fate.OTHER_ASSAY]
    score_into(editor, slide, her2.choosing(Choice(cells=False)))
    assert (tile(editor, 4).score, tile(editor, 2).state) == ("0", "excluded")


def test_the_old_map_stays_until_the_new_one_is_whole(editor, slide):
    old, model = editor.review.score_map, load_model().choosing(Choice(cells=False))
    editor.begin_scoring(True)
    editor.keep_map(begun := start_map(slide, model))
    editor.close()
    editor = Editor(slide)
    assert (editor.review.score_map, editor.earlier_map(begun.basis)) == (old, begun)
    editor.begin_scoring(True)
    assert score_into(editor, slide, model).findings.machine.cells is None
    editor.undo()
    assert editor.review.score_map == old


def test_a_control_that_was_excluded_as_a_single_tile_stays_out(tmp_path):
    with open_slide(write_patchwork(tmp_path / "a.tif", "0.3")) as slide:
        editor = Editor(slide)
        single(editor, slide, 512, 512)
        editor.exclude(single(editor, slide, 2550, 512))
        slide.pixel_size = (0.464, 0.464)
        single(editor, slide, 512, 512)
        assert single(editor, slide, 2550, 512).state == "excluded"
        assert editor.findings.reviewed.score == "0"
        assert score_into(editor, slide).findings.reviewed.score == "0"


def test_a_score_for_a_single_tile_that_does_not_count_is_said_not_to(editor, slide):
    editor.give_score(single(editor, slide, 1300, 1536), "0")
    assert (fates(editor), editor.findings.lapsed) == ([Fate.SINGLE_TILE], 1)
    assert editor.findings.reviewed.score == "3+"


def test_bare_glass_is_not_kept(tmp_path):
    with open_slide(write_patchwork(tmp_path / "a.tif", "0..")) as slide:
        editor = scored_editor(slide)
        before = editor.review
        assert (single(editor, slide, 2400, 512), editor.review) == (None, before)
