import shutil

import pytest
from reviews import profile, region, score_into, scored_patchwork, tile

from napari_wheresee import WhereSeeError, open_slide
from napari_wheresee.review.conclusion import Conclusion
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.open_points import Doubt, next_doubtful
from napari_wheresee.review.record import Controls
from napari_wheresee.review.region_list import named_regions
from napari_wheresee.review.to_do import questions_before_signing
from napari_wheresee.scoring.decision.corrections import Corrections
from napari_wheresee.scoring.results.wording import explanation


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return scored_patchwork(tmp_path_factory, "0+.3")


@pytest.fixture
def with_control(original, tmp_path):
    """A 0+ patient beside a 3+ control that has not been marked."""
    with open_slide(shutil.copytree(original, tmp_path / "case") / "a.tif") as slide:
        yield (editor := Editor(slide)), slide
        editor.close()


def mark_the_strong_piece(editor):
    editor.mark_control(lambda piece: piece.tiles[0].x > 2500)


def test_a_control_is_suggested_and_once_marked_is_scored_apart(with_control):
    editor, _ = with_control
    editor.set_controls(Controls.ADEQUATE)
    suggested, _ = editor.findings.reviewed.possible_controls
    assert (editor.findings.final, suggested.score, suggested.x > 2500) == (None, "3+", True)
    editor.set_final("3+")
    assert "may be a control" in questions_before_signing(editor.findings)[0]
    editor.undo()
    whole = editor.findings.reviewed.cells
    mark_the_strong_piece(editor)
    findings = editor.findings
    (control,) = findings.controls
    assert (findings.conclusion.name, findings.machine.score) == ("0+", "0")
    assert control.verdict == "Control 1 reads 3+, as it should."
    assert control.result.cells.total + findings.reviewed.cells.total == whole.total
    assert (findings.reviewed.possible_controls, questions_before_signing(findings)) == ((), [])
    editor.delete(named_regions(editor.findings)[0])
    assert editor.findings.reviewed.cells == whole


def test_a_control_that_reads_otherwise_is_asked_about_and_stays_on_record(with_control):
    editor, _ = with_control
    mark_the_strong_piece(editor)
    editor.expect_of_control(editor.review.control_pieces[0], "2+")
    editor.sign_off("Name")
    assert editor.review.signed.despite[0] == "Control 1 reads 3+, but should be 2+."


def test_a_control_holds_on_another_grid_and_outside_the_regions(with_control):
    editor, slide = with_control
    mark_the_strong_piece(editor)
    slide.pixel_size = (0.5, 0.5)
    findings = score_into(editor, slide).findings
    assert (findings.final, findings.controls[0].result.score) == ("0", "3+")
    editor.set_regions([region(0, 0, 2200, 1024)])
    findings = score_into(editor, slide).findings
    assert (findings.final, findings.controls[0].result.score) == ("0", "3+")


def test_only_a_piece_of_the_map_can_be_a_control(editor):
    with pytest.raises(WhereSeeError, match="no piece"):
        editor.mark_control(lambda piece: False)


def test_one_sentence_gives_the_reason_for_the_score(with_control):
    editor, _ = with_control
    mark_the_strong_piece(editor)
    count = editor.findings.reviewed.cells
    said = explanation(editor.findings.reviewed)
    assert said.startswith(f"Of {count.tumour:,} tumour cells, {count.positive:.1%} have faint")
    assert said.endswith("which is not over 10%.")


def test_the_final_results_of_the_breast_assay(editor):
    choices = Conclusion.choices(editor.findings.model.classes, editor.findings.assay)
    assert [each.name for each in choices] == ["0", "0+", "1+", "2+", "3+", "indeterminate"]


def test_inadequate_controls_make_the_result_indeterminate_whatever_was_chosen(editor):
    editor.set_final("3+")
    editor.set_controls(Controls.INADEQUATE)
    editor.sign_off("Name")
    result = editor.findings.conclusion
    assert (result.name, result.category, editor.review.signed.score) == (
        "indeterminate",
        None,
        None,
    )


def test_a_signed_result_is_not_provisional(editor):
    assert editor.findings.reviewed.provisional
    editor.sign_off("Name")
    result = editor.findings.reviewed
    assert (result.provisional, "rovisional" in " ".join(result.warnings)) == (False, False)


def test_a_negative_result_beside_undecided_strong_tiles_is_asked_about(editor):
    editor.set_final("1+")
    assert "Tiles that read 2+ or 3+ have not been decided: 1." in questions_before_signing(
        editor.findings
    )
    editor.exclude(tile(editor, 4))
    assert questions_before_signing(editor.findings) == ["The controls have not been assessed."]
    editor.set_controls(Controls.ADEQUATE)
    assert questions_before_signing(editor.findings) == []


@pytest.mark.parametrize("percent", [-1, 101, float("nan"), float("inf")])
def test_a_percentage_out_of_range_is_refused(editor, percent):
    with pytest.raises(WhereSeeError, match="0 to 100"):
        editor.set_percent(percent)


def test_an_overridden_tile_has_neither_the_machines_caption_nor_a_confidence(editor):
    editor.give_score(tile(editor, 4), "1+")
    entry = tile(editor, 4)
    assert (entry.caption, entry.confidence, editor.findings.reviewed.confidence) == (None,) * 3
    assert entry.machine.caption


def test_next_doubtful_goes_first_to_what_decides_and_where_the_readers_differ(editor):
    first = next_doubtful(editor.findings)
    assert (first.entry.number, first.doubt) == (4, Doubt.DECIDING)
    assert next_doubtful(editor.findings, [first.entry.id]).doubt is Doubt.LOW_LEAD
    editor.accept(first.entry)
    editor.correct("Move", Corrections(profile(faint=0, weak=0, partial=0.25, complete=0.5)))
    differing = next_doubtful(editor.findings)
    assert (differing.entry.number, differing.doubt) == (2, Doubt.DIFFERENCE)
