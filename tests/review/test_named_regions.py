import json
import shutil
from dataclasses import replace

import pytest
from reviews import region, score_into, scored_editor, write_patchwork

from napari_wheresee import open_slide, read_regions
from napari_wheresee.exporting.anonymous import anonymise
from napari_wheresee.exporting.export import export
from napari_wheresee.geometry.regions import RegionClass
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.region_list import listed_regions, named_regions
from napari_wheresee.review.to_do import for_slide

# Of the fixture's slide.
STRONG, LEFT = region(1000, 1000, 2048, 2048), region(0, 0, 990, 2048)


def rows(editor):
    return [(each.name, each.class_name, each.score) for each in named_regions(editor.findings)]


def row(editor, name):
    return next(each for each in listed_regions(editor.findings) if each.name.startswith(name))


@pytest.mark.parametrize("kind", RegionClass)
def test_only_invasive_tumour_counts_and_each_region_has_its_own_score(editor, slide, kind):
    editor.set_regions([STRONG.classed(kind)])
    result, (own,) = score_into(editor, slide).findings.reviewed, named_regions(editor.findings)
    assert (result.score == "3+", bool(result.cells.by_class["3+"])) == (kind.counts,) * 2
    assert result.provisional == (kind is not RegionClass.INVASIVE)
    assert own.score == ("" if kind is RegionClass.ARTEFACT else "3+")
    # Once it is scored, only its tissue counts.
    assert 0.6 < own.area_mm2 / (1048 * 0.46e-3) ** 2 < (1.01 if not own.score else 0.9)
    assert bool(editor.findings.controls) == (kind is RegionClass.CONTROL)


def test_a_clone_changes_no_figure_of_the_slide_and_has_its_share(editor, slide):
    before = editor.findings.reviewed.cells
    editor.set_regions([STRONG.classed(RegionClass.CLONE)])
    assert (editor.findings.coverage.pending, editor.findings.has_unscored_regions) == ([], True)
    assert "Score the regions that have no score yet." in [
        e.text for e in for_slide(editor.findings)
    ]
    clone = row(score_into(editor, slide), "Clone 1")
    assert editor.findings.reviewed.cells == before
    assert clone.share == pytest.approx(before.shares["3+"], abs=0.03)


@pytest.mark.parametrize("kind", [each for each in RegionClass if each != RegionClass.INVASIVE])
def test_only_a_tumours_outline_answers_whether_a_piece_is_a_control(tmp_path, kind):
    with open_slide(write_patchwork(tmp_path / "a.tif", "1.3")) as slide:
        editor = Editor(slide)
        editor.set_regions([region(100, 100, 400, 400).classed(kind)])
        result = score_into(editor, slide).findings.reviewed
        editor.close()
    assert (result.score, result.possible_controls[0].score) == (None, "3+")


def test_an_anonymous_report_of_exported_tiles_still_asks_it(tmp_path):
    with open_slide(write_patchwork(tmp_path / "a.tif", "1.3")) as slide:
        editor = scored_editor(slide)
        (path,) = export(tmp_path / "a.geojson", editor.findings, slide)
        editor.set_regions(read_regions(path, slide))
        result = anonymise(score_into(editor, slide).findings).reviewed
        editor.close()
    assert (result.score, result.provisional) == (None, True)


@pytest.mark.parametrize("name", ["a.geojson", "a.xml"])
def test_exported_tiles_do_not_answer_it_however_often_they_come_back(tmp_path, name):
    with open_slide(write_patchwork(tmp_path / "a.tif", "1.3")) as slide:
        editor = scored_editor(slide)
        for _ in range(2):
            (path,) = export(tmp_path / name, editor.findings, slide)
            editor.set_regions(read_regions(path, slide))
            result = score_into(editor, slide).findings.reviewed
            assert (result.score, result.provisional) == (None, True)
            assert (bool(editor.review.regions), result.possible_controls[0].score) == (True, "3+")
        editor.close()


def test_a_control_is_marked_after_a_region_was_scored_and_keeps_what_it_should_read(tmp_path):
    with open_slide(write_patchwork(tmp_path / "a.tif", "1.3")) as slide:
        editor = Editor(slide)
        editor.set_regions([region(0, 0, 1024, 1024)])
        editor.give_class(row(score_into(editor, slide), "Other piece"), RegionClass.CONTROL)
        (control,) = score_into(editor, slide).findings.controls
        assert (editor.findings.reviewed.score, control.is_sound) == ("1+", True)
        editor.expect_of_control(control.piece, "2+")
        editor.rename(row(editor, "Control 1"), "Tonsil")
        editor.sign_off("A")
        editor.close()
        again = Editor(slide)
        assert again.findings.controls[0].verdict == "Control 1 reads 3+, but should be 2+."
        assert rows(again)[1] == ("Tonsil", "Control", "3+")
        (page,) = export(tmp_path / "a.html", again.findings, slide, anonymous=True)
        text = page.read_text("utf-8")
        assert ("Tonsil" in text, "but should be 2+" in text) == (False, True)
        again.close()


def test_a_piece_and_a_marked_control_can_be_given_any_class(tmp_path):
    with open_slide(write_patchwork(tmp_path / "a.tif", "1.3")) as slide:
        editor = scored_editor(slide)
        strong = next(each for each in listed_regions(editor.findings) if each.score == "3+")
        editor.give_class(strong, RegionClass.CONTROL)
        assert (rows(editor), editor.review.regions) == ([("Control 1", "Control", "3+")], ())
        editor.give_class(row(editor, "Control 1"), RegionClass.IN_SITU)
        assert rows(score_into(editor, slide)) == [("In situ 1", "In situ", "3+")]
        assert (editor.findings.reviewed.score, editor.findings.controls) == ("1+", [])
        editor.close()


@pytest.mark.parametrize("way", ["a.geojson", "a.xml", "through QuPath"])
@pytest.mark.parametrize("kinds", [[*RegionClass], *([each] for each in RegionClass)])
def test_classes_and_names_travel_out_and_back(editor, slide, tmp_path, way, kinds):
    drawn = [
        region(300 * at, 0, 300 * at + 200, 200, name=f"Mine {at}" * (at % 2)).classed(kind)
        for at, kind in enumerate(kinds)
    ]
    drawn = [replace(each, for_ish=each.include, every_cell=each.kind == "clone") for each in drawn]
    editor.set_regions(drawn)
    (path,) = export(tmp_path / (way if "." in way else "a.geojson"), editor.findings, slide)
    if way == "through QuPath":
        # It keeps nothing but the objects.
        path.write_text(json.dumps(json.loads(path.read_bytes())["features"]))
    back = read_regions(path, slide)
    assert [replace(each, rings=own.rings) for each, own in zip(back, drawn, strict=True)] == drawn


def test_a_review_of_format_5_opens_whole(frozen, tmp_path):
    with open_slide(shutil.copytree(frozen / "review-v5", tmp_path / "tray") / "a.tif") as slide:
        editor = Editor(slide)
        editor.close()
    assert rows(editor) == [
        ("Tumour 1", "Invasive tumour", "3+"),
        ("Edge", "Clone", "3+"),
        ("Control 1", "Control", "3+"),
    ]
    findings, (_, clone, _) = editor.findings, editor.review.regions
    assert (clone.for_ish, findings.controls[0].piece.expected, findings.final) == (
        True,
        "2+",
        "3+",
    )
    assert [(bool(e.measured), e.grade, e.is_removed) for e in editor.review.corrections.cells] == [
        (False, 0, False),
        (False, None, True),
        (True, None, False),
    ]
    assert findings.reviewed.cells.by_class["0"] == findings.machine.cells.by_class["0"] + 1


def test_an_older_reviews_regions_keep_their_use(editor, slide):
    editor.set_regions([LEFT, replace(STRONG, include=False, name="Fold")])
    score_into(editor, slide).close()
    path = slide.path.with_name("a.tif.review.json")
    text = path.read_text("utf-8")
    assert '"kind"' not in text
    path.write_text(
        text.replace('"format_version":5', '"format_version":4').replace(',"cells":[]', "")
    )
    editor.reload()
    assert rows(editor) == [("Tumour 1", "Invasive tumour", "0"), ("Fold", "Left out", "")]
