"""Strokes, the classifier and cut-offs, on a slide whose tiles are 0, 1+, 0 and 3+."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from reviews import over_tile, profile, score_into, tile

from napari_wheresee import WhereSeeError, load_model
from napari_wheresee.assays import ASSAYS
from napari_wheresee.cells.classifier import Classifier
from napari_wheresee.cells.table import places_of
from napari_wheresee.review.counted_cells import (
    deciding_of,
    has_cells,
    patients_cells,
    teach_classifier,
)
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.open_points import next_doubtful
from napari_wheresee.review.to_do import questions_before_signing
from napari_wheresee.scoring.decision.corrections import Corrections, Stroke
from napari_wheresee.scoring.score import score_slide

ACROSS_THE_STRONG = ((1200, 1500), (1900, 1560))


def cells_in(editor):
    return np.concatenate([cells for _, cells in patients_cells(editor.findings)])


def assert_figures_are_of_the_cells(editor):
    cells, count = cells_in(editor), editor.findings.reviewed.cells
    by_grade = Counter(cells["grade"][cells["tumour"]].tolist())
    assert (len(cells), [by_grade[g] for g in range(4)]) == (
        count.total,
        [*count.by_class.values()],
    )
    assert editor.findings.brief.cells.by_class == count.by_class


def learn(editor):
    editor.correct(
        "Learn", replace(editor.review.corrections, classifier=teach_classifier(editor.findings))
    )


def test_a_stroke_changes_the_cells_under_it_and_no_others(editor):
    before, machine = cells_in(editor), editor.findings.machine
    editor.brush(Stroke(((1200, 1500), (1900, 1500)), 80, False))
    x, y = places_of(before).T
    distance = np.hypot(x - x.clip(1200, 1900), y - 1500)
    after = cells_in(editor)["tumour"]
    assert before["tumour"][distance < 78].sum() > 50
    assert not after[distance < 78].any()
    assert np.array_equal(after[distance > 80], before["tumour"][distance > 80])
    assert editor.findings.machine == machine
    assert_figures_are_of_the_cells(editor)
    assert editor.undo().name == "Brush not tumour"
    assert editor.findings.reviewed == machine


def test_a_later_stroke_covers_an_earlier_one(editor):
    editor.brush(over_tile(1, 1, False))
    assert (editor.findings.reviewed.score, tile(editor, 4).shown.reason_code) == (
        "1+",
        "no_tumour",
    )
    assert (tile(editor, 4).shown.agent_score, editor.findings.reviewed.plausible) == (
        "3+",
        ("1+",),
    )
    assert next_doubtful(editor.findings)
    editor.brush(Stroke(ACROSS_THE_STRONG, 200, True))
    assert tile(editor, 4).score == "3+"
    assert_figures_are_of_the_cells(editor)


def test_a_stroke_over_no_cell_is_refused(editor):
    with pytest.raises(WhereSeeError, match="No counted cell"):
        editor.brush(Stroke(((-500, -500),), 20, True))
    assert not editor.review.corrections


def test_the_classifier_finds_cells_like_the_brushed_ones_and_cannot_hide_strong_ones(editor):
    editor.brush(Stroke(ACROSS_THE_STRONG, 60, False))
    editor.brush(Stroke(((150, 500), (900, 500)), 40, True))
    before = [tile(editor, number).machine.cells.tumour for number in (3, 4)]
    learn(editor)
    negative, strong = (tile(editor, number).machine.cells.tumour for number in (3, 4))
    assert (negative >= 0.95 * before[0], strong < 0.2 * before[1]) == (True, True)
    assert editor.findings.reviewed.foci
    assert_figures_are_of_the_cells(editor)


def test_a_classifier_of_another_finder_does_not_apply_and_says_so(editor):
    editor.brush(Stroke(ACROSS_THE_STRONG, 60, False))
    foreign = replace(teach_classifier(editor.findings), finder="0" * 64)
    editor.correct("Learn", Corrections(classifier=foreign))
    assert editor.findings.reviewed.cells == editor.findings.machine.cells
    assert "another cell finder" in questions_before_signing(editor.findings)[-1]


def test_nothing_is_learnt_without_strokes(editor):
    with pytest.raises(WhereSeeError, match="Brush over some counted cells"):
        teach_classifier(editor.findings)


@pytest.mark.parametrize("moved", [{"faint": 0.2}, {"intense": 1.4}, {"complete": 0.95}])
def test_moved_cut_offs_count_as_reading_the_slide_with_them_does(
    editor, slide, monkeypatch, moved
):
    editor.correct("Move", Corrections(profile(**moved)))
    assert editor.findings.reviewed.cells.by_class != editor.findings.machine.cells.by_class
    assert_figures_are_of_the_cells(editor)
    assay = ASSAYS["her2-breast"]
    monkeypatch.setattr(assay, "cut_offs", assay.cut_offs.model_copy(update=moved))
    read, recounted = score_slide(slide, load_model()), editor.findings.reviewed
    assert (recounted.count_score, recounted.cells.by_class) == (
        read.count_score,
        read.cells.by_class,
    )


def test_the_agent_disputes_a_negative_that_only_the_classifier_has_made(editor, monkeypatch):
    editor.brush(over_tile(1, 1, False))
    monkeypatch.setattr(Classifier, "tumour", lambda _, cells, size: cells["grade"] < 2)
    editor.correct("Learn", Corrections(classifier=teach_classifier(editor.findings)))
    assert tile(editor, 4).shown.reason_code == "readers_disagree"
    result = editor.findings.reviewed
    assert (result.count_score, result.agent_score, result.foci[0].score) == ("1+", "3+", "3+")
    assert any("readers disagree" in each for each in questions_before_signing(editor.findings))
    first = next_doubtful(editor.findings)
    assert (first.entry.number, "disagree" in first.doubt.value) == (4, True)


@pytest.mark.parametrize(("number", "score"), [(4, "1+"), (1, "2+"), (2, "1+")])
def test_a_tiles_score_changes_its_cells_as_it_does_its_count(editor, number, score):
    editor.brush(Stroke(ACROSS_THE_STRONG, 60, False))
    editor.give_score(tile(editor, number), score)
    assert_figures_are_of_the_cells(editor)


def test_corrections_come_back_without_the_slide_being_read(editor, slide):
    editor.brush(Stroke(ACROSS_THE_STRONG, 60, False))
    learn(editor)
    editor.correct("Move", replace(editor.review.corrections, profile=profile("A", faint=0.15)))
    editor.close()
    again = Editor(slide)
    assert (again.review, again.findings.reviewed) == (editor.review, editor.findings.reviewed)
    assert cells_in(again).tobytes() == cells_in(editor).tobytes()
    again.close()


@pytest.mark.parametrize("spoil", [lambda data: data[: len(data) // 2], lambda _: b"", None])
def test_lost_cells_are_named_and_scoring_again_brings_the_corrections_back(editor, slide, spoil):
    editor.brush(over_tile(1, 1, False))
    editor.close()
    for file in slide.path.parent.glob("*.results/*.npz"):
        file.write_bytes(spoil(file.read_bytes())) if spoil else file.unlink()
    again = Editor(slide)
    assert (has_cells(again.findings), again.findings.reviewed.score) == (False, "3+")
    assert "cells are not stored (4)" in again.findings.reviewed.warnings[0]
    score_into(again, slide).close()
    last = Editor(slide)
    assert (last.findings.reviewed, last.saving.warning) == (editor.findings.reviewed, None)
    last.close()


def test_the_deciding_cells_are_the_few_stained_or_those_beside_the_cut_off(editor):
    title, cells = deciding_of(editor.findings, 10)
    assert title == "The cells nearest the cut-off for 3+"
    assert (cells["grade"] == 3).tolist() == [True, False] * 5
    editor.exclude(tile(editor, 4))
    editor.brush(Stroke(((1024, 0), (2048, 0), (2048, 1024)), 800, False))
    assert editor.findings.reviewed.score == "0"
    title, cells = deciding_of(editor.findings, 1000)
    count = editor.findings.reviewed.cells
    assert (title, len(cells)) == ("The stained tumour cells", count.tumour - count.by_class["0"])


def test_only_an_untouched_slide_starts_with_the_usual_profile(editor, slide):
    usual = Corrections(profile("A", faint=0.15))
    assert editor.start_with(usual) is None
    editor.close()
    slide.path.with_name("a.tif.review.json").unlink()
    fresh = Editor(slide)
    assert (fresh.start_with(usual), fresh.review.corrections) == ("the profile A", usual)
    fresh.close()
