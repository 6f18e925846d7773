from dataclasses import replace

import pytest
from drawn_cells import as_slide
from images import whole as whole_of
from reviews import MPP, region, score_into, tile

from napari_wheresee import WhereSeeError, load_model, score_tile
from napari_wheresee.review.decisions import Spot
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.open_points import next_doubtful
from napari_wheresee.review.record import Controls
from napari_wheresee.scoring.tile.guided import Guide


def test_the_summary_follows_decisions_and_undo_and_the_machines_stays(editor):
    editor.give_score(tile(editor, 4), "2+")
    editor.give_reason(tile(editor, 4), "incomplete")
    assert (editor.findings.reviewed.score, editor.findings.machine.score) == ("2+", "3+")
    decision = tile(editor, 4).decision
    assert (tile(editor, 4).state, decision.machine_score) == ("overridden", "3+")
    assert (decision.reason, decision.model_hash) == ("incomplete", load_model().hash)
    editor.exclude(tile(editor, 4))
    assert editor.findings.reviewed.score == "1+"
    assert editor.undo().tile == tile(editor, 4).id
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


def test_next_doubtful_goes_down_the_undecided(editor):
    editor.accept(tile(editor, 4))
    order, passed = sorted(editor.findings.entries[:3], key=lambda entry: -entry.doubt), []
    while found := next_doubtful(editor.findings, passed):
        passed.append(found.entry.id)
    assert passed == [entry.id for entry in order]


def test_a_second_exclude_gives_back_the_correction_and_its_reason(editor):
    editor.give_score(tile(editor, 4), "2+")
    editor.give_reason(tile(editor, 4), "incomplete")
    before = editor.review
    editor.exclude(tile(editor, 4))
    assert (tile(editor, 4).score, tile(editor, 4).decision.reason) == (None, "")
    editor.take_back_in(tile(editor, 4))
    assert editor.review == before


def test_each_action_is_one_command_that_says_what_it_was(editor, slide):
    editor.set_regions([replace(region(0, 0, 1024, 2048), every_cell=True)])
    score_into(editor, slide).accept(tile(editor, 1))
    editor.begin_scoring(True, drawn=[])
    editor.exclude(tile(editor, 4))
    editor.keep_spot(Spot(score_tile(slide, 600, 600), editor.findings.basis))
    editor.set_final("2+")
    last = editor.review
    undone = [(editor.undo().name, editor.findings.final) for _ in range(6)]
    assert undone == [
        ("Set the final result to 2+", "1+"),
        ("Score tile", "1+"),
        ("Exclude tile 4", "3+"),
        ("Score slide", "0"),
        ("Accept tile 1", "0"),
        ("Add to the regions", "3+"),
    ]
    assert [editor.redo().name for _ in range(6)] == [name for name, _ in reversed(undone)]
    assert editor.review == last
    editor.undo()
    editor.set_comment("Another way.")
    with pytest.raises(WhereSeeError, match="nothing to redo"):
        editor.redo()


def test_tiles_that_arrive_after_a_decision_stay_when_it_is_undone(editor, slide):
    whole, other = editor.review.score_map, Editor(as_slide(whole_of(slide), MPP))
    other.begin_scoring(whole_slide=True)
    other.keep_map(replace(whole, tiles=whole.tiles[:2]))
    other.accept(tile(other, 1))
    other.keep_map(whole)
    other.undo()
    assert other.review.score_map == whole
    other.undo()
    assert (other.review.score_map, other.earlier_map(whole.basis)) == (None, whole)


def test_a_signed_slide_is_locked_until_amend_and_keeps_what_was_signed(editor, slide):
    editor.give_score(tile(editor, 4), "2+")
    editor.set_comment("For ISH.")
    editor.set_final("1+")
    editor.set_controls(Controls.ADEQUATE)
    editor.sign_off("A. Name")
    locked, signed = editor.review, editor.review.signed
    assert (signed.score, signed.reviewed_score, signed.machine_score) == ("1+", "2+", "3+")
    assert (signed.by, signed.comment, signed.controls) == ("A. Name", "For ISH.", "adequate")
    assert (signed.model_name, signed.model_hash) == ("her2", load_model().hash)
    assert signed.at.tzinfo
    for change in (
        lambda: editor.accept(tile(editor, 1)),
        lambda: editor.set_regions([region(0, 0, 9, 9)]),
        lambda: editor.begin_scoring(True),
        lambda: editor.keep_spot(Spot(tile(editor, 1).machine, editor.findings.basis)),
        editor.undo,
    ):
        with pytest.raises(WhereSeeError, match="Press Amend"):
            change()
    editor.amend()
    editor.undo()
    assert editor.review == locked

    editor.amend()
    editor.accept(tile(editor, 2))
    assert (tile(editor, 4).decision.by != "A. Name", tile(editor, 2).decision.by) == (
        True,
        "A. Name",
    )
    slide.pixel_size = (0.5, 0.5)
    score_into(editor, slide).close()
    again = Editor(slide)
    again.restore_signed()
    assert again.review.to_be_signed == locked.to_be_signed
    again.set_amendment_reason("Scored at another pixel size by mistake.")
    again.sign_off("B. Name")
    assert [each.score for each in again.review.sign_offs] == ["1+", "1+"]


def test_tiles_keep_their_numbers(editor, slide):
    def numbers():
        return {entry.box[:2]: entry.number for entry in editor.findings.entries}

    before, basis = numbers(), editor.findings.basis
    editor.keep_spot(Spot(score_tile(slide, 600, 600), basis))
    editor.keep_spot(Spot(score_tile(slide, 700, 700), basis))
    editor.delete_spot(tile(editor, 5))
    editor.set_regions([region(1024, 0, 2048, 2048)])
    assert numbers() == {(1024, 0): 2, (1024, 1024): 4, (188, 188): 6}
    editor.set_regions([])
    editor.close()
    editor = Editor(slide)
    assert numbers() == before | {(188, 188): 6}


def test_a_guided_result_counts_until_its_tile_is_cut_anew(editor, slide):
    own = tile(editor, 4).machine
    editor.guide(tile(editor, 4), Guide(slide, own, None, load_model()).strike_out(0))
    assert (tile(editor, 4).state, tile(editor, 4).machine) == ("guided", own)
    assert len(editor.findings.reviewed.tiles[3].glimpses) == 5
    editor.give_score(tile(editor, 4), "2+")
    editor.set_regions([region(1024, 1024, 1200, 1200, include=False)])
    score_into(editor, slide)
    assert (tile(editor, 4).guided, tile(editor, 4).score) == (None, "2+")


def test_score_slide_keeps_to_the_regions_until_they_are_deleted(editor):
    editor.set_regions([region(0, 0, 1024, 2048)])
    assert (editor.findings.reviewed.score, editor.findings.reviewed.provisional) == ("0", False)
    editor.begin_scoring(whole_slide=True)
    assert (editor.findings.reviewed.score, editor.findings.reviewed.provisional) == ("0", False)
    editor.set_regions([])
    assert (editor.findings.reviewed.score, editor.findings.reviewed.provisional) == ("3+", True)


def test_a_single_tile_is_listed_but_does_not_count_twice(editor, slide):
    shares, basis = editor.findings.reviewed.shares, editor.findings.basis
    for centre in ((1400, 1400), (512, 512)):
        editor.keep_spot(Spot(score_tile(slide, *centre), basis))
    assert [entry.on_grid for entry in editor.findings.entries] == [True, True, True, True, False]
    assert editor.findings.reviewed.shares == pytest.approx(shares)
    assert editor.findings.entry_at(1500, 1500).number == 5
