import json
import shutil
from dataclasses import asdict, replace

import pytest
from reviews import stored

from napari_wheresee.cohort.worklist import Worklist
from napari_wheresee.review.adopting import up_to_date
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.matching import Fate
from napari_wheresee.review.record import Review
from napari_wheresee.review.stamp import SlideStamp
from napari_wheresee.review.storage.file import ReviewFile
from napari_wheresee.review.storage.places import tag_of
from napari_wheresee.review.storage.single_file import SingleFile, read_scores, write_scores
from napari_wheresee.scoring.decision.tiles import decide_tile
from napari_wheresee.study.agreement import agreement_of
from napari_wheresee.study.specimens import specimens_in


def holds(now, then):
    """Whether all that was stored is still there, whatever keys have been added."""
    if isinstance(then, dict):
        return all(holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return all(holds(*pair) for pair in zip(now, then, strict=True))
    return now == then


def is_as_then(tile, then):
    kept = {*then} - {"warnings", "reason", "portion", "cells"}
    now = json.loads(json.dumps(asdict(tile)))
    cells = {name: each for name, each in (then.get("cells") or {}).items() if name != "coarse"}
    same = holds(now, {name: then[name] for name in kept}) and holds(now["cells"], cells or None)
    return same and bool(tile.reason) == bool(then["reason"])


@pytest.mark.parametrize("version", [1, 2])
def test_all_of_an_older_review_is_in_the_migrated_one(frozen, tmp_path, version):
    path = frozen / f"review-v{version}.json"
    then, review = json.loads(path.read_bytes()), stored(path)
    (tmp_path / "a.tif").touch()
    ReviewFile(tmp_path / "a.tif", review.slide).save(review)
    assert stored(tmp_path / "a.tif.review.json") == review

    now = json.loads((tmp_path / "a.tif.review.json").read_bytes())
    assert holds(now["sign_offs"], then["sign_offs"])
    assert holds(now["review"], {k: then[k] for k in ("regions", "whole_slide", "rule", "comment")})
    write_scores(tmp_path / "scores.json", review)
    results = json.loads((tmp_path / "scores.json").read_bytes())
    assert holds(results["slide"], then["slide"])
    decided = [
        *(spot.result for spot in review.spots),
        *(decide_tile(t, review.score_map.basis) for t in review.score_map.tiles),
    ]
    for tile, was in zip(
        decided, [*(s["tile"] for s in then["spots"]), *then["score_map"]["tiles"]], strict=True
    ):
        assert is_as_then(tile, was)
    for note in then["notes"]:
        made = [each for each in now["review"]["decisions"] if each["place"]["box"] == note["box"]]
        said = [{"guided": {"basis": note["guided"]["basis"]}}] if note["guided"] else []
        said += [{"caption": note["caption"]}] * bool(note["caption"])
        if note["decision"]:
            said.insert(0, {k: v for k, v in note["decision"].items() if k != "verdict"})
        assert holds(made, said)
    guided = (each.guided.result for each in review.decisions if each.guided)
    before = (note["guided"]["tile"] for note in then["notes"] if note["guided"])
    assert all(is_as_then(*each) for each in zip(guided, before, strict=True))


def test_a_review_of_format_1_shows_what_it_showed(frozen):
    findings = Findings(stored(frozen / "review-v1.json"), "a")
    states = ["", "accepted", "excluded", "guided", "overridden"]
    assert [(e.number, e.state) for e in findings.entries] == list(enumerate(states, 1))
    assert (findings.machine.score, findings.reviewed.score, findings.final) == ("3+", "2+", "2+")
    assert (findings.coverage.pending, findings.displaced) == ([], [])
    assert findings.entries[4].caption == "Rewritten."
    assert findings.review.signed.review == findings.review.to_be_signed


def test_a_review_of_format_2_shows_what_it_showed(frozen):
    findings = Findings(stored(frozen / "review-v2.json"), "a")
    result = findings.machine
    assert (result.assay, result.score, result.cells.counted) == ("her2-gastric-resection", "3+", 1)
    assert "no_tumour" in [tile.reason_code for tile in result.tiles]
    assert (findings.reviewed.score, findings.review.final.score) == ("2+", "3+")


def test_a_review_of_format_3_opens_whole(frozen, tmp_path):
    path = frozen / "review-v3/a.tif.review.json"
    review = stored(path)
    findings = Findings(review, "a")
    assert [fate for _, fate in findings.fates] == [
        Fate.CUT_OUT,
        *[Fate.CARRIED_OVER] * 2,
        Fate.APPLIES,
    ]
    assert (findings.machine.score, findings.reviewed.score, findings.final) == ("3+", "2+", "1+")
    assert Findings(review.sign_offs[0].review, "a").basis.pixel_size == (0.46, 0.46)
    (tmp_path / "a.tif").touch()
    ReviewFile(tmp_path / "a.tif", review.slide).save(review)
    assert stored(tmp_path / "a.tif.review.json") == review


def test_a_review_with_cells_and_corrections_opens_whole(frozen, tmp_path):
    review = stored(frozen / "review-v3-cells/a.tif.review.json")
    findings = Findings(review, "a")
    assert [*findings.machine.cells.by_class.values()] == [13, 141, 12, 0]
    assert [*findings.reviewed.cells.by_class.values()] == [39, 87, 7, 0]
    assert review.signed.despite == (findings.controls[0].verdict,)
    assert (findings.conclusion.name, review.percent, review.case.block) == ("0+", 40, "A1")
    (shutil.copytree(frozen / "classifier-v1", tmp_path, dirs_exist_ok=True) / "a.tif").touch()
    assert Worklist(tmp_path).kept_classifier() == review.corrections.classifier.for_other_slides
    ReviewFile(tmp_path / "a.tif", review.slide).save(review)
    assert Findings(stored(tmp_path / "a.tif.review.json"), "a").reviewed == findings.reviewed


def test_scores_of_format_2_open_with_their_cells_and_profile(frozen):
    result = Findings(read_scores(frozen / "scores-v2/a.scores.json"), "a").reviewed
    assert ([*result.cells.by_class.values()], result.profile) == ([13, 142, 17, 151], "Clone 4B5")
    assert sum(len(tile.cell_table) for tile in result.tiles) == result.cells.total == 385


def test_an_exclusion_that_no_longer_counted_is_shown_and_changes_no_signed_score(frozen, tmp_path):
    content = json.loads((frozen / "review-v1.json").read_bytes())
    content["notes"].append(content["notes"][1] | {"box": [900, 900, 1020, 1020]})
    (tmp_path / "a.json").write_text(json.dumps(content))
    findings = Findings(stored(tmp_path / "a.json"), "a")
    assert (findings.reviewed.score, findings.coverage.pending) == ("2+", [])
    assert [(d.title, fate) for d, fate in findings.displaced] == [
        ("A former tile, excluded", Fate.NO_TILE)
    ]


@pytest.mark.parametrize("in_data_folder", [False, True])
def test_an_older_review_is_found_and_left_as_it_is_until_it_changes(slide, home, in_data_folder):
    beside = slide.path.with_name("a.tif.review.json")
    review, stamp = stored(beside), replace(SlideStamp.of(slide), content="")
    beside.unlink()
    shutil.rmtree(beside.with_suffix(".results"))
    older = home / f"data/reviews/{stamp.identity}-new.review.json" if in_data_folder else beside
    older.parent.mkdir(parents=True, exist_ok=True)
    review = replace(review, numbered=(), score_map=replace(review.score_map, tiles=()))
    content = SingleFile(slide=stamp, score_map=review.score_map).model_dump(mode="json")
    older.write_text(text := json.dumps(content | {"format_version": 2}))
    editor = Editor(slide)
    assert (editor.review, older.read_text()) == (review, text)
    editor.set_comment("Changed")
    editor.close()
    again = Editor(slide)
    assert (again.review, again.saving.warning) == (editor.review, None)
    assert json.loads(beside.read_bytes())["format_version"] == 6


def test_a_readers_review_of_an_array_opens_whole(frozen):
    path = frozen / "review-v3-array/a.tif.reader_readera_a57bb909.review.json"
    findings = Findings(stored(path), "a.tif")
    assert path.name == f"a.tif{tag_of(findings.review.reader)}.review.json"
    cores = [(c.name, c.case, c.score, c.cells.tumour) for c in findings.reviewed.cores]
    assert cores == [("A1", "p1", "low positive", 126), ("A2", "p1", "positive", 150)]
    signed, unsigned = map(findings.signed_core, findings.review.array.cores)
    assert (signed.by, signed.stained_percent, signed.blind, unsigned) == (
        "Reader A",
        4,
        True,
        None,
    )
    shared = Findings(Review(slide=findings.review.slide).with_results(findings.review), "a.tif")
    now = agreement_of([*specimens_in(shared, path, {"Reader A": findings})])
    then = json.loads((frozen / "agreement-v1.json").read_text("utf-8"))
    assert holds(now.model_dump(mode="json"), then)


def signed_by_other_rules(editor, slide, score):
    """As if the machine had suggested `score` then, and that had been signed."""
    editor.sign_off("A")
    editor.close()
    signed = replace(editor.review.signed, score=score, machine_score=score, reviewed_score=score)
    file = ReviewFile(slide.path, editor.review.slide)
    file.load()
    file.save(replace(editor.review, sign_offs=(signed,)))
    return Editor(slide)


@pytest.mark.parametrize("score", ["1+", None])
def test_a_signed_result_outlasts_new_rules_and_is_where_an_amendment_starts(editor, slide, score):
    assert editor.findings.final == "3+"
    editor = signed_by_other_rules(editor, slide, score)
    assert editor.findings.machine.score == editor.findings.reviewed.score == score
    for step in (editor.amend, editor.restore_signed):
        step()
        assert (editor.findings.reviewed.score, editor.findings.final) == ("3+", score)
    editor.close()


def test_a_plain_review_takes_the_results_of_a_newer_method_only(editor):
    def by_method(version, **changes):
        basis = editor.review.score_map.basis
        basis = replace(basis, method=replace(basis.method, version=version), **changes)
        return replace(editor.review, score_map=replace(editor.review.score_map, basis=basis))

    older, newer, resized = by_method(5), by_method(6), by_method(6, pixel_size=(0.3, 0.3))
    assert up_to_date(older, newer).score_map == newer.score_map
    assert (up_to_date(newer, older), up_to_date(older, resized)) == (newer, older)
