import json
import shutil
from dataclasses import replace

import pandas as pd
import pytest
import shapely
from arrays import MPP, drawn_array, write_array
from reviews import profile, region
from typer.testing import CliRunner

from napari_wheresee import WhereSeeError, load_model, open_slide, score_cohort, score_slide
from napari_wheresee.assays.profiles import save_profile
from napari_wheresee.cli import app
from napari_wheresee.cohort.worklist import Worklist
from napari_wheresee.exporting.export import FORMATS, export
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.microarray.cores import CaseMap
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.record import Controls
from napari_wheresee.review.reviewer import Reader
from napari_wheresee.review.signing import Judgement
from napari_wheresee.scoring.decision.corrections import Corrections
from napari_wheresee.scoring.slide.filling import fill, start_map
from napari_wheresee.study.gathering import specimens_of

SCORES = [["0", "3+", "2+"], ["3+", "0", "0"]]
EXPECTED = {"A1": "0", "A2": "3+", "A3": "2+", "B1": "3+", "B2": None, "B3": "0"}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    path = tmp_path_factory.mktemp("array") / "tma.tif"
    return path, write_array(path, SCORES, ["B2"], degrees=4, pitch=1.1)


@pytest.fixture
def path(original, tmp_path):
    (tmp_path / "map.csv").write_text("p1,p1,p2\np3,p3,p4\n")
    return shutil.copy(original[0], tmp_path / "tma.tif")


def run(*arguments):
    return CliRunner().invoke(app, [*map(str, arguments)])


def test_each_core_scores_as_it_does_alone(path):
    with open_slide(path) as slide:
        result = score_slide(slide, tma=True)
    assert (result.score, result.cells, result.reason_code) == (None, None, "microarray")
    assert {core.name: core.score for core in result.cores} == EXPECTED
    for core in (each for each in result.cores if each.score):
        alone = score_slide(open_slide(drawn_array([[core.score]]).pixels, MPP))
        assert alone.score == core.score
        assert core.cells.tumour == pytest.approx(alone.cells.tumour, rel=0.06)


def test_the_command_line_with_a_map(path, tmp_path):
    command = ("score", path, "--tma-map", tmp_path / "map.csv", "--out", tmp_path / "o")
    found = json.loads(run(*command, "--json").stdout)
    cores = {core["name"]: core for core in found["cores"]}
    assert found["score"] is None
    assert {"name", "case", *Box._fields, "score", "reason", "cells"} <= cores["A1"].keys()
    assert (cores["B2"]["case"], cores["B2"]["reason_code"]) == ("p3", "core_missing")
    first, _, third, _ = found["cases"]
    assert (
        first["cells"]["tumour"] == cores["A1"]["cells"]["tumour"] + cores["A2"]["cells"]["tumour"]
    )
    assert (first["highest_core"], first["highest"], first["discordant"]) == ("A2", "3+", True)
    assert (third["cores"], third["score"], third["discordant"]) == (["B1", "B2"], "3+", False)
    cells = pd.read_csv(tmp_path / "o/tma.cells.csv.gz")
    assert cells.groupby("core")["tumour"].sum()["A3"] == cores["A3"]["cells"]["tumour"]
    assert "Case p1: 3+; highest core A2, 3+; discordant." in run(*command).stdout
    assert score_cohort(path, tmp_path / "o", tma_map=tmp_path / "map.csv")[0].reused
    # Once it has no map, it can be scored as one slide again.
    score_cohort(path, tmp_path / "o", tma=True)
    assert score_cohort(path, tmp_path / "o")[0].result.score == "3+"


def test_a_map_that_does_not_fit_scores_nothing(path, tmp_path):
    (tmp_path / "map.csv").write_text("p1,p1\np3,p3\n")
    done = run("score", path, "--tma-map", tmp_path / "map.csv")
    assert (done.exit_code, done.stdout) == (1, "")
    assert "map has 2 × 2" in done.stderr and "grid 2 × 3" in done.stderr


def test_the_agent_alone(path):
    (outcome,) = score_cohort(path, tma=True, cells=False)
    assert {core.name: core.score for core in outcome.result.cores} == EXPECTED


def test_workers_give_the_same_cores(path):
    near, far = (score_cohort(path, tma=True, assay="er", workers=w)[0].result for w in (None, 1))
    assert near.cores == far.cores and near.cores[0].category == "Negative"


def qupath_cores(path, laid, names, missing=()):
    features = [
        {
            "type": "Feature",
            "geometry": shapely.geometry.mapping(shapely.Point(centre).buffer(400)),
            "properties": {
                "objectType": "tmaCore",
                "name": name,
                "isMissing": name in missing,
                "metadata": {"Case ID": f"case {name}"},
            },
        }
        for centre, name in zip(laid.centres.values(), names, strict=True)
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


def test_qupaths_cores_keep_their_names_and_cases(path, original, tmp_path):
    names = ["A-3", "A-2", "A-1", "B-3", "1-B"]
    regions = qupath_cores(tmp_path / "a.geojson", original[1], names, ["A-2"])
    cores = score_cohort(path, tma=True, regions=regions)[0].result.cores
    found = [(core.name, core.case, core.score) for core in cores]
    assert found[:3] == [
        ("A1", "case A-1", "2+"),
        ("A2", "case A-2", None),
        ("A3", "case A-3", "0"),
    ]
    qupath_cores(regions, original[1], [*"vwxyz"])
    result = score_cohort(path, tma=True, regions=regions)[0].result
    assert {c.name: c.score for c in result.cores} == {n: s for n, s in EXPECTED.items() if s}
    assert "named from the top left" in result.warnings[0]


def score_rest(editor, slide):
    model, review = load_model(), editor.review
    start = start_map(slide, model, review.score_map, review.array or True)
    editor.keep_map(fill(start, slide, model, review.regions))


@pytest.fixture
def slide(path):
    with open_slide(path) as opened:
        yield opened


@pytest.fixture
def editor(slide):
    editor = Editor(slide)
    score_rest(editor, slide)
    yield editor
    editor.close()


def change(editor, how):
    editor.set_array("Change", how(editor.review.array), editor.findings.basis)


def scores(editor):
    return {core.name: core.score for core in editor.findings.reviewed.cores}


def test_only_a_core_that_has_moved_is_scored_again(editor, slide):
    change(editor, lambda array: array.flipped())
    assert (editor.findings.coverage.pending, scores(editor)["A3"]) == ([], "0")
    core = editor.review.array.cores[0]
    change(editor, lambda array: array.resized(core, 0.8))
    assert editor.findings.result_of(core).reason_code == "unfinished"
    assert scores(editor)["B3"] == "3+"
    score_rest(editor, slide)
    assert scores(editor)["A1"] == "2+"
    editor.undo()
    editor.undo()
    assert scores(editor) == EXPECTED


def test_a_signature_stays_with_its_tissue_and_locks_it(editor, slide):
    core = editor.review.array.cores[1]
    editor.sign_core(core, "A", Judgement("2+"))
    change(editor, lambda array: array.turned())
    renamed = editor.review.array.core_at(*core.box.centre)
    assert (renamed.name, editor.findings.signed_core(renamed).score) == ("B2", "2+")
    own = next(e for e in editor.findings.entries if editor.findings.core_of(e.machine) == renamed)
    for refused in (
        lambda: change(editor, lambda array: array.removed(renamed)),
        lambda: editor.exclude(own),
        lambda: editor.set_regions([region(0, 0, 1000, 1000)]),
        lambda: editor.correct("Move", Corrections(profile(intense=1.5))),
        lambda: change(editor, lambda _: None),
    ):
        with pytest.raises(WhereSeeError, match=r"signed off \(B2\)"):
            refused()
    with pytest.raises(WhereSeeError, match="signed off by core"):
        editor.sign_off("A")
    editor.amend_core(renamed)
    editor.exclude(own)
    editor.close()
    reopened = Editor(slide)
    assert reopened.review == editor.review
    assert reopened.findings.signatures_of(renamed)[0].reopened_at
    reopened.close()


def test_every_export_holds_the_cores(editor, slide, tmp_path):
    editor.sign_core(editor.review.array.cores[0], "<b>A</b>", Judgement("1+"))
    for suffix in FORMATS:
        export(tmp_path / f"out{suffix}", editor.findings, slide)
    assert "&lt;b&gt;A&lt;/b&gt;" in (tmp_path / "out.html").read_text("utf-8")
    assert {*pd.read_csv(tmp_path / "out.csv")["core"]} == EXPECTED.keys() - {"B2"}
    features = json.loads((tmp_path / "out.geojson").read_bytes())["features"]
    kinds = {each["properties"]["name"]: each["properties"]["objectType"] for each in features}
    assert {kinds[name] for name in EXPECTED} == {"annotation"}
    again = score_cohort(slide.path, tma=True, regions=tmp_path / "out.geojson")[0].result
    assert {core.name: core.score for core in again.cores} == EXPECTED


def test_each_core_names_the_profile_that_it_was_counted_with(path):
    with open_slide(path) as slide:
        result = score_slide(
            slide, tma=True, profile=save_profile(replace(profile(intense=1.5), name="Ours"))
        )
    counted = [core for core in result.cores if core.score]
    assert {(each.profile, each.method.settings["intense"]) for each in counted} == {("Ours", 1.5)}


def test_a_consensus_that_is_refused_changes_nothing(editor, slide):
    before, core = editor.review, replace(editor.review.array.cores[1], is_missing=True)
    with pytest.raises(WhereSeeError, match="is missing"):
        editor.sign_again("A and B", Judgement("2+"), Controls.ADEQUATE, core)
    assert editor.review == before
    editor.close()
    assert Editor(slide).review == before


def test_a_signed_core_changes_its_case_only_by_way_of_forgetting_the_map(editor):
    cases = CaseMap(2, 3, {name: f"p{name}" for name in EXPECTED})
    change(editor, lambda array: replace(array, case_map=cases))
    editor.sign_core(editor.review.array.cores[0], "A", Judgement("1+"))
    with pytest.raises(WhereSeeError, match=r"\(A1\) to other cases"):
        change(editor, lambda array: array.flipped())
    change(editor, lambda array: replace(array, case_map=None).flipped())
    change(editor, lambda array: replace(array, case_map=cases))
    assert editor.findings.signed_core(editor.review.array.cores[2]).score == "1+"


def test_the_table_says_what_has_changed_since_cores_were_signed(editor, slide):
    change(editor, lambda array: replace(array, case_map=CaseMap(2, 3, {"A1": "p", "A2": "p"})))
    ann, (first, second, *_) = Editor(slide, Reader("Ann")), editor.review.array.cores
    for core, score in ((first, "0"), (second, "3+")):
        ann.sign_core(core, "Ann", Judgement(score))
    ann.close()
    change(editor, lambda array: array.removed(second))
    score_rest(editor, slide)
    editor.sign_core(first, "B", Judgement("0"))
    editor.set_controls(Controls.INADEQUATE)
    tray = Worklist(slide.path.parent)
    kept, removed, *_ = specimens_of(tray.folder, [slide.path], tray.results)
    assert (kept.final.score, removed.final) == ("0", None)
    assert "inadequate after" in " ".join(kept.problems)
    assert "A2 was removed after readers" in " ".join(removed.problems)
