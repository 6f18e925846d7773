import pytest
from drawn_cells import as_slide
from images import reduced, stained, write_pyramid
from reviews import profile, scored_editor, tile

from napari_wheresee import open_slide, score_slide
from napari_wheresee.assays import ASSAYS
from napari_wheresee.cells import measuring
from napari_wheresee.review.counted_cells import patients_cells
from napari_wheresee.review.editor import Editor
from napari_wheresee.scoring.cases import case_result
from napari_wheresee.scoring.corrections import Corrections, Stroke
from napari_wheresee.scoring.count import Count, SampledCount
from napari_wheresee.scoring.joining import joined
from napari_wheresee.scoring.results import SlideResult
from napari_wheresee.scoring.wording import explanation

BREAST, MPP = ASSAYS["her2-breast"], 0.92


def count(grade, cells=200, coarse=True):
    by_class = {name: cells * (at == grade) for at, name in enumerate(BREAST.classes)}
    clustered = tuple(at <= grade for at in range(4))
    return Count(cells, by_class, (cells,) * 4, clustered, coarse=coarse)


@pytest.mark.parametrize(
    ("grade", "agent", "if_coarse", "if_fine"),
    [
        (0, 1, "1+", "0"),
        (1, 2, "2+", "1+"),
        (2, 3, "2+", "2+"),
        (1, 0, "1+", "1+"),
        (2, 1, "2+", "2+"),
        (0, 2, None, None),
    ],
)
def test_the_agent_raises_only_a_negative_count_of_a_coarse_image(grade, agent, if_coarse, if_fine):
    coarse, fine = (joined(count(grade, coarse=each), agent, BREAST) for each in (True, False))
    assert (coarse.score, fine.score) == (if_coarse, if_fine)
    assert coarse.count_score == BREAST.classes[grade]
    assert ("coarse images" in " ".join(coarse.warnings)) == (if_coarse != if_fine)


@pytest.fixture
def raised(tmp_path, monkeypatch):
    """A coarse 1+ in which the count finds no membrane."""
    monkeypatch.setattr(measuring, "_LEAST_RIDGE", 1.9)
    with open_slide(write_pyramid(tmp_path / "a.tif", reduced(stained("1+"), 4), MPP)) as slide:
        yield slide


def test_a_raised_score_is_explained_and_its_caption_agrees(raised):
    result = score_slide(raised)
    assert (result.score, result.count_score, result.ultralow) == ("1+", "0", None)
    assert "agent's 1+ is taken. The count gives 0. Of " in explanation(result)
    assert result.tiles[0].caption.startswith("Faint")
    assert score_slide(as_slide(reduced(stained("1+"), 2), MPP / 2)).score == "0"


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


@pytest.mark.parametrize("sampled", [False, True])
def test_pooling_a_case_does_not_take_a_raised_score_back(sampled):
    def part(cells, score):
        cells = SampledCount.of(cells, 3 * cells.represented, [(0, 1)] * 5) if sampled else cells
        return SlideResult("", score, guideline_score=score, cells=cells)

    parts = {"A1": part(count(1), "2+"), "A2": part(count(0), "0")}
    case = case_result("A", parts, BREAST.scores, BREAST)
    assert (case.score, case.cells.by_class["2+"]) == ("2+", 0)


def test_a_case_of_a_nuclear_marker_is_pooled_though_it_is_coarse():
    assay = ASSAYS["ki67"]
    by_class = dict.fromkeys(assay.classes, 200)
    cells = Count(
        200 * len(by_class), by_class, (200,) * len(by_class), (True,) * len(by_class), coarse=True
    )
    score = joined(cells, None, assay).score
    part = SlideResult("", score, guideline_score=score, count_score=score, cells=cells)
    assert case_result("A", {"A1": part, "A2": part}, assay.scores, assay).score == score
