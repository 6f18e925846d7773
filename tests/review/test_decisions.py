from dataclasses import replace

import pytest
from reviews import region, score_into

from napari_wheresee import WhereSeeError, load_model, score_tile
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.record import Spot
from napari_wheresee.scoring.guided import Guide
from napari_wheresee.training.agent.from_reviews import reviewed_tiles
from napari_wheresee.training.evaluation.predictions import predict


@pytest.fixture
def editor(slide):
    editor = Editor(slide)
    yield editor
    editor.close()


def tile(editor, number):
    return editor.findings.entries[number - 1]


def test_the_summary_follows_decisions_and_undo_and_the_machines_stays(editor):
    editor.give_score(tile(editor, 4), "2+")
    editor.give_reason(tile(editor, 4), "incomplete")
    assert (editor.findings.reviewed.score, editor.findings.machine.score) == ("2+", "3+")
    decision = tile(editor, 4).decision
    assert (decision.verdict, decision.machine_score) == ("overridden", "3+")
    assert (decision.reason, decision.model_hash) == ("incomplete", load_model().hash)
    editor.exclude(tile(editor, 4))
    assert editor.findings.reviewed.score == "1+"
    assert editor.undo() == tile(editor, 4).box
    assert tile(editor, 4).decision == decision
    editor.undo(), editor.undo()
    assert editor.findings.reviewed == editor.findings.machine
    with pytest.raises(WhereSeeError, match="nothing to undo"):
        editor.undo()


def test_excluding_every_tile_leaves_no_score(editor):
    for entry in editor.findings.entries:
        editor.exclude(entry)
    assert (editor.findings.reviewed.score, editor.findings.reviewed.reason) == (
        None,
        "Every scored tile has been excluded.",
    )


def test_next_doubtful_goes_down_the_undecided_and_round(editor):
    order = sorted(editor.findings.entries, key=lambda entry: -entry.doubt)
    editor.accept(order[1])
    found = [editor.findings.next_doubtful(None)]
    for _ in range(3):
        found.append(editor.findings.next_doubtful(found[-1]))
    assert [entry.number for entry in found] == [order[i].number for i in (0, 2, 3, 0)]


def test_a_sign_off_keeps_both_answers_and_any_change_reopens_it(editor):
    editor.give_score(tile(editor, 4), "2+")
    editor.set_comment("For ISH.")
    editor.sign_off("1+", "adequate", "A. Name")
    signed = editor.review.signed
    assert (signed.score, signed.reviewed_score, signed.machine_score) == ("1+", "2+", "3+")
    assert (signed.by, signed.comment, signed.controls) == ("A. Name", "For ISH.", "adequate")
    assert (signed.model_name, signed.model_hash) == ("her2", load_model().hash)
    assert signed.at.tzinfo

    editor.give_score(tile(editor, 4), "2+")
    editor.keep_map(editor.review.score_map)
    assert editor.review.signed == signed
    for change in (lambda: editor.accept(tile(editor, 1)), editor.undo):
        change()
        assert editor.review.signed is None
        editor.sign_off("2+", "adequate", "A. Name")
    assert replace(editor.review.sign_offs[0], reopened_at=None) == signed
    assert tile(editor, 4).decision.by != "A. Name"
    editor.accept(tile(editor, 2))
    assert tile(editor, 2).decision.by == "A. Name"


def test_a_guided_result_counts_until_its_tile_is_cut_anew(editor, slide):
    own = tile(editor, 4).machine
    editor.guide(tile(editor, 4), Guide(slide, own, None, load_model()).strike_out(0))
    assert (tile(editor, 4).state, tile(editor, 4).machine) == ("guided", own)
    assert len(editor.findings.reviewed.tiles[3].glimpses) == 5
    editor.give_score(tile(editor, 4), "2+")
    editor.set_regions([region(1024, 1024, 1200, 1200, include=False)])
    score_into(editor, slide)
    assert (tile(editor, 4).guided, tile(editor, 4).score) == (None, "2+")


def test_score_slide_sets_tumour_regions_aside_until_one_is_drawn(editor):
    editor.set_regions([region(0, 0, 1024, 2048)])
    assert (editor.findings.reviewed.score, editor.findings.reviewed.provisional) == ("0", False)
    editor.set_whole_slide(True)
    assert (editor.findings.reviewed.score, editor.findings.reviewed.provisional) == ("3+", True)
    editor.set_regions([region(0, 0, 2048, 1024)])
    assert editor.findings.reviewed.score == "1+"


def test_a_single_tile_is_listed_but_does_not_count_twice(editor, slide):
    shares, basis = editor.findings.reviewed.shares, editor.findings.basis
    for centre in ((1400, 1400), (512, 512)):
        editor.keep_spot(Spot(score_tile(slide, *centre), basis))
    assert [entry.on_grid for entry in editor.findings.entries] == [False, True, True, True, True]
    assert editor.findings.reviewed.shares == pytest.approx(shares)
    assert editor.findings.entry_at(1500, 1500).number == 1


def test_only_decided_tiles_that_regions_leave_whole_are_trained_on(editor, slide):
    editor.accept(tile(editor, 1))
    editor.give_score(tile(editor, 2), "2+")
    editor.exclude(tile(editor, 3))
    editor.accept(tile(editor, 4))
    editor.set_regions([region(1024, 1024, 1600, 1600, include=False)])
    score_into(editor, slide)
    found = reviewed_tiles(slide.path, editor.findings, load_model().config)
    assert [(each.label, each.region[:2]) for each in found] == [("0", (0, 0)), ("2+", (1024, 0))]
    editor.set_regions([region(0, 0, 1400, 1024)])
    score_into(editor, slide)
    found = reviewed_tiles(slide.path, editor.findings, load_model().config)
    assert [each.label for each in found] == ["0"]


def test_agreement_before_adapting_rests_on_the_answers_that_were_reviewed(editor, slide):
    overhanging = score_tile(slide, 1800, 1700)
    editor.keep_spot(Spot(overhanging, editor.review.score_map.basis))
    editor.accept(tile(editor, 1))
    found = reviewed_tiles(slide.path, editor.findings, load_model().config)
    (answer,) = predict(found, load_model(), lambda *_: None)
    assert answer.confidence == pytest.approx(max(overhanging.probabilities.values()), abs=1e-4)
