"""`wheresee calibrate`, and its profile in use, on a simulated laboratory with weak DAB."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from arrays import write_array
from images import stained
from painted_nuclei import MPP as NUCLEI_MPP
from painted_nuclei import Nuclei
from pale_laboratory import SCORES, field, sign, write_slide, write_tray
from reviews import scored_editor
from typer.testing import CliRunner

from napari_wheresee import open_slide, score_slide, score_tile
from napari_wheresee.assays import DEFAULT
from napari_wheresee.assays.profile_in_force import profile_in_force
from napari_wheresee.assays.profiles import load_profile, save_profile
from napari_wheresee.calibration.scored_slide import ScoredSlide
from napari_wheresee.calibration.validation import Validation
from napari_wheresee.cli import app
from napari_wheresee.cohort.worklist import Worklist
from napari_wheresee.exporting.anonymous import anonymise
from napari_wheresee.models import method
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.record import Case
from napari_wheresee.review.reviewer import Reader
from napari_wheresee.review.signing import Judgement
from napari_wheresee.scoring.decision.corrections import Corrections
from napari_wheresee.scoring.slide import threads


def run(*arguments):
    return CliRunner().invoke(app, [*map(str, arguments)])


def calibrated(*arguments):
    done = run("calibrate", *arguments, "--out", "lab.json", "--json")
    assert done.exit_code == 0, done.exception
    return json.loads(done.stdout)


def refusal(*arguments):
    done = run("calibrate", *arguments)
    assert (done.exit_code, Path("lab.validation.html").exists()) == (1, False)
    return str(done.exception)


def write_labels(scores=SCORES):
    rows = (f"tray/{name}.tif,{score}\n" for name, score in scores.items())
    Path("labels.csv").write_text("path,score\n" + "".join(rows))
    return "labels.csv"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A signed tray with one more slide that is only scored, and the profile from it."""
    folder = tmp_path_factory.mktemp("laboratory")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WHERESEE_HOME", str(tmp_path_factory.mktemp("home")))
        patch.chdir(folder)
        tray = write_tray(Path("tray"))
        for name, score in SCORES.items():
            sign(tray / f"{name}.tif", score, antibody="4B5")
        with open_slide(write_slide(Path("tray/new.tif"), field("3+", 9))) as slide:
            scored_editor(slide).close()
        (folder / "found.json").write_text(json.dumps(calibrated("tray")))
    return folder


@pytest.fixture(autouse=True)
def workplace(original, tmp_path, monkeypatch):
    no_page = shutil.ignore_patterns("*.html")
    monkeypatch.chdir(shutil.copytree(original, tmp_path / "work", ignore=no_page))


@pytest.fixture
def no_pixels(monkeypatch):
    return lambda: monkeypatch.setattr(threads, "read_tiles", None)


def test_signed_slides_teach_it_and_the_figures_are_of_cases_left_out(original):
    found = json.loads(Path("found.json").read_text())
    rights = [found[stage]["agreement"]["right"] for stage in ("before", "after")]
    assert (rights, found["fitted"], found["doubt"]) == ([3, 6], "one offset", 1)
    assert (found["in_view"], found["sign_next"]) == (6, ["new.tif"])
    assert found["lacking"] == {"Positive": 17, "Negative": 19}
    assert found["after"]["concordance"]["Positive"]["interval"][0] == pytest.approx(0.44, abs=0.01)
    page = (original / "lab.validation.html").read_text("utf-8")
    assert "no approval" in page
    assert "lacks 17 positive and 19 negative" in page


def test_the_profile_scores_a_new_slide_and_is_the_machines_own_answer():
    with open_slide("tray/new.tif") as slide:
        before, after = score_slide(slide), score_slide(slide, profile="lab.json")
        assert (before.score, after.score, after.profile) == ("2+", "3+", "lab")
        assert score_tile(slide, 224, 224, profile="lab.json").score == "3+"
        editor = scored_editor(slide)
    editor.correct("Use", Corrections.named("lab.json", DEFAULT))
    assert (editor.findings.machine.score, editor.findings.is_reviewed) == ("3+", False)
    editor.close()
    with open_slide("tray/new.tif") as slide:
        assert scored_editor(slide).findings.reviewed.score == "3+"


def test_only_a_trusted_profile_overrules_the_agents_first_reading():
    profile, ranges = load_profile("lab.json", DEFAULT), []
    with open_slide(write_slide(Path("paler.tif"), field("3+", 9, 0.3))) as slide:
        for doubt, cases in ((0.5, 20), (0.5, 19), (1, 20)):
            calibration = replace(profile.calibration, doubt=doubt, cases=cases)
            saved = save_profile(replace(profile, calibration=calibration))
            ranges.append((result := score_slide(slide, profile=saved)).plausible)
    assert (result.agent_score, result.score) == ("2+", "3+")
    assert ranges == [("3+",), ("2+", "3+"), ("2+", "3+")]


@pytest.mark.parametrize(
    ("pixels", "mpp", "assay", "cause"),
    [
        (field, 0.5, None, "the pixel size is 0.5"),
        (lambda *of: (255 * (field(*of) / 255) ** 2.5).astype("u1"), 0.46, None, "density is"),
        (field, 0.46, "her2-gastric-biopsy", "for the assay her2-breast"),
    ],
)
def test_a_slide_unlike_the_laboratorys_gets_the_defaults_and_the_reason(pixels, mpp, assay, cause):
    with open_slide(write_slide(Path("other.tif"), pixels("2+", 9), mpp)) as slide:
        default, result = (score_slide(slide, assay=assay, profile=p) for p in (None, "lab.json"))
    assert (result.plausible, result.cells, result.profile) == (
        default.plausible,
        default.cells,
        None,
    )
    assert (result.warning_codes[0], cause in result.warnings[0]) == ("unlike_profile", True)


def test_another_antibody_gets_the_defaults_also_in_an_anonymous_export():
    with open_slide("tray/new.tif") as slide:
        editor = scored_editor(slide)
    editor.correct("Use", Corrections.named("lab.json", DEFAULT))
    for antibody, score in (("4b 5", "3+"), ("CB11", "2+")):
        editor.set_case(Case(antibody=antibody))
        assert editor.findings.reviewed.score == anonymise(editor.findings).reviewed.score == score
    assert "another antibody" in editor.findings.reviewed.warnings[0]


def test_a_new_release_sets_the_profile_aside_and_calibrates_on_its_own_readings(monkeypatch):
    monkeypatch.setattr(method, "VERSION", method.VERSION + 1)
    signed = {path: path.read_bytes() for path in Path("tray").glob("*.json")}
    with open_slide("tray/new.tif") as slide:
        assert "calibrate again" in score_slide(slide, profile="lab.json").warnings[0]
        calibrated("tray")
        assert score_slide(slide, profile="lab.json").score == "3+"
    assert signed == {path: path.read_bytes() for path in Path("tray").glob("*.json")} != {}


def test_a_table_of_scored_slides_needs_no_pixel_and_a_wrong_label_is_doubted(no_pixels):
    no_pixels()
    hostile = Path("tray/a.tif").rename("tray/a&amp;b.tif").stem
    for review in Path("tray").glob("a.tif*"):
        review.rename(review.with_name(review.name.replace("a.tif", f"{hostile}.tif")))
    scores = {name: score for name, score in SCORES.items() if name != "a"}
    found = calibrated(write_labels(scores | {"new": "3+", hostile: "3+"}))
    assert (found["doubted"], found["in_view"]) == ([f"tray/{hostile}.tif"], 0)
    page = Path("lab.validation.html").read_text("utf-8")
    assert (page.count("data:image/jpeg"), "a&amp;amp;b.tif" in page) == (1, True)


def test_folders_of_scores_are_read_once_by_evaluate_and_calibrate(no_pixels):
    for name, score in SCORES.items():
        Path(f"set/class_{score}").mkdir(parents=True, exist_ok=True)
        shutil.copy(f"tray/{name}.tif", f"set/class_{score}")
    first = run("evaluate", "set", "--json").stdout
    no_pixels()
    assert run("evaluate", "set", "--json").stdout == first
    found = calibrated("set")
    assert found["before"]["agreement"]["confusion"] == json.loads(first)["agent"]["confusion"]
    write_slide(Path("set/class_0/a.tif"), field("0", 20))
    assert run("evaluate", "set").exit_code == 1, "a changed image must be read again"


def test_blind_readers_count_in_full_and_unusable_slides_are_named():
    for name, scores in {"g": ("2+", "2+"), "h": ("2+", "3+"), "i": (None,)}.items():
        path = write_slide(Path(f"tray/{name}.tif"), field("2+", ord(name)))
        for reader, score in zip("AB", scores, strict=False):
            sign(path, score, Reader(reader, True))
    Path("tray/j.tif").write_bytes(b"no slide")
    found = calibrated("tray")
    assert (found["images"], found["in_view"]) == (7, 6)
    assert [*found["left_out"]] == ["h.tif", "i.tif", "j.tif"]
    assert "readers disagree" in found["left_out"]["h.tif"]


def test_each_signed_core_of_an_array_is_a_case():
    Path("arrays").mkdir()
    write_array("arrays/a.tif", scores := [["0", "2+", "3+"], ["3+", "0", "2+"]])
    assert run("score", "arrays", "--tma", "--out", "results").exit_code == 0
    with open_slide("arrays/a.tif") as slide:
        editor = Editor(slide)
    editor.adopt(Worklist(Path("arrays")).results.of(slide.path, editor.review.slide))
    for core, score in zip(editor.review.array.cores[:5], scores[0] + scores[1], strict=False):
        editor.sign_core(core, "Name", Judgement(score))
    editor.close()
    found = calibrated("arrays")
    assert (found["cases"], found["before"]["agreement"]["right"]) == (5, 5)
    assert found["answers"][0]["name"] == "a.tif, core A1"


def test_a_persons_scores_of_tiles_are_not_taken_for_evidence():
    with open_slide("tray/new.tif") as slide:
        editor = scored_editor(slide)
    editor.give_score(editor.findings.entries[0], "0")
    assert ScoredSlide.of(editor.findings).result().score == "2+"


@pytest.mark.parametrize(
    ("scores", "cause"),
    [(dict.fromkeys(SCORES, "2+"), "have the score 2+"), ({"a": "0", "b": "3+"}, "found 2")],
)
def test_unfit_labels_get_a_message_and_no_profile(scores, cause):
    assert cause in refusal(write_labels(scores), "--out", "new.json")
    assert not Path("new.json").exists()


def test_nothing_but_a_profile_is_replaced():
    assert "is no profile" in refusal("tray", "--out", "found.json")
    Path("noted.validation.html").write_text("My notes")
    assert "holds something else" in refusal("tray", "--out", "noted.json")
    assert "must end in .json" in refusal("tray", "--out", "tray/a.tif")
    write_slide(Path("unsigned/a.tif"), field("0", 30))
    assert "No slide in unsigned is signed" in refusal("unsigned", "--out", "new.json")


def test_percentages_teach_it_faint_nuclei():
    nuclei, rows = Nuclei(stained("0", 1024), 0.23), ["slide;Score"]
    for percent in (10, 20, 35, 50, 70):
        pixels = nuclei.painted(nuclei.some(percent / 100), 0.11)
        rows.append(f"{write_slide(Path(f'{percent}.tif'), pixels, NUCLEI_MPP)};{percent},0 %")
    Path("ki67.csv").write_text("\n".join(rows))
    found = calibrated("ki67.csv", "--assay", "ki67")
    assert found["after"]["mean_error"] < 5 < 15 < found["before"]["mean_error"]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("path,percent\ntray/a.tif,0.25\ntray/b.tif,0.5", "write 25% as 25"),
        ("path,score,percent\ntray/a.tif,low,40", "40% is high, not 'low'"),
        ("path,percent\ntray/a.tif,n/a", "neither a score nor a percentage"),
        ("path,score\ntray/a.tif,25", "'25' is none of low"),
        ("path,score\ntray/a.tif,250%", "not between 0 and 100"),
    ],
)
def test_a_doubtful_percentage_is_refused_with_its_cause(table, cause):
    Path("ki67.csv").write_text(table)
    assert cause in refusal("ki67.csv", "--assay", "ki67", "--out", "new.json")


def test_the_profile_in_force_of_format_1_is_found(frozen, home):
    save_profile(saved := load_profile("lab.json", DEFAULT))
    (folder := home / "data/profiles/in-force").mkdir()
    shutil.copy(frozen / "profile-in-force-v1.json", folder / "her2.json")
    assert profile_in_force(DEFAULT) == saved


def test_a_profile_of_format_2_and_a_validation_of_format_1_open(frozen):
    calibration = load_profile(frozen / "profile-v2.json", DEFAULT).calibration
    assert (calibration.cases, calibration.antibodies, len(calibration.usual)) == (6, ("4b5",), 3)
    stored = json.loads((frozen / "validation-v1.json").read_bytes())
    assert json.loads(Validation.model_validate(stored).model_dump_json()) == stored
