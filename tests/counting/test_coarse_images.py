import pytest
from images import reduced, stained, write_pyramid
from reviews import profile, scored_editor, tile

from napari_wheresee import open_slide, score_slide
from napari_wheresee.cells import measuring
from napari_wheresee.review.counted_cells import patients_cells
from napari_wheresee.review.editor import Editor
from napari_wheresee.scoring.decision.corrections import Corrections, Stroke
from napari_wheresee.scoring.results.wording import explanation

MPP = 0.92


@pytest.fixture
def raised(tmp_path, monkeypatch):
    """A coarse 1+ in which the count finds no membrane."""
    monkeypatch.setattr(measuring, "LEAST_RIDGE", 1.9)
    with open_slide(write_pyramid(tmp_path / "a.tif", reduced(stained("1+"), 4), MPP)) as slide:
        yield slide


def test_a_raised_score_is_explained_and_its_caption_agrees(raised):
    result = score_slide(raised)
    assert (result.score, result.count_score, result.ultralow) == ("1+", "0", None)
    assert explanation(result).startswith("The count gives 0. Of ")
    assert result.plausible[:2] == ("0", "1+")
    assert result.tiles[0].caption.startswith("Faint")


def test_accepting_a_raised_score_changes_no_figure_and_a_person_can_lower_it(raised):
    editor = scored_editor(raised)
    before = editor.findings.reviewed.cells
    editor.accept(tile(editor, 1))
    assert (editor.findings.reviewed.score, editor.findings.reviewed.cells) == ("1+", before)
    assert not any(cells["grade"].any() for _, cells in patients_cells(editor.findings))
    editor.give_score(tile(editor, 1), "0")
    assert editor.findings.reviewed.score == "0"


def test_a_raised_score_outlasts_storing_and_correcting(raised):
    scored_editor(raised).close()
    editor = Editor(raised)
    assert editor.findings.reviewed.score == "1+"
    editor.correct("Cut-offs", Corrections(profile=profile(weak=0.25)))
    editor.brush(Stroke(((100, 100), (200, 200)), 60, False))
    assert editor.findings.reviewed.cells.tumour < score_slide(raised).cells.tumour
    assert editor.findings.reviewed.score == "1+"
