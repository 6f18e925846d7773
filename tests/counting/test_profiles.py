import json
import shutil

import pytest
from reviews import profile, write_patchwork
from typer.testing import CliRunner

from napari_wheresee import WhereSeeError, open_slide, score_cohort, score_slide, score_tile
from napari_wheresee.assays import ASSAYS
from napari_wheresee.assays.profiles import load_profile, save_profile, saved_profiles
from napari_wheresee.cli import app
from napari_wheresee.scoring.slide import threads

BREAST = ASSAYS["her2-breast"]
STRICT = profile("Clone 4B5", intense=1.5)


def test_a_cut_off_pushes_along_those_that_it_passes():
    moved = BREAST.cut_offs.moved("weak", 0.5)
    assert (moved.faint, moved.weak, moved.moderate, moved.intense) == (0, 0.5, 0.5, 0.6)


@pytest.mark.parametrize("name", ["Clone 4B5", "../a/b: 1.5", "Färbung 2.json"])
def test_a_profile_is_found_by_its_name_and_its_file(name, home):
    path = save_profile(saved := profile(name, faint=0.1))
    assert (path.parent, [*saved_profiles()]) == (home / "data/profiles", [name])
    assert load_profile(name.upper(), BREAST) == load_profile(path, BREAST) == saved


def test_a_profile_of_format_1_opens(frozen):
    expected = profile("Clone 4B5", faint=0.1, intense=0.55)
    assert load_profile(frozen / "profile-v1.json", BREAST) == expected


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_profile_as_notepad_saves_it_is_the_same(frozen, tmp_path, encoding):
    original = frozen / "profile-v1.json"
    (tmp_path / "a.json").write_text(original.read_text("utf-8"), encoding, newline="\r\n")
    assert load_profile(tmp_path / "a.json", BREAST) == load_profile(original, BREAST)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"cut_offs": {"weak": 0.9}}, "must rise"),
        ({"cut_offs": {"week": 0.1}}, "week"),
        ({"cut_offs": {"complete": 70}}, "complete"),
        ({"marker": "ER"}, "for ER, not for HER2"),
        ({"format_version": 3}, "format version 3"),
    ],
)
def test_a_bad_profile_is_refused_with_its_cause(frozen, tmp_path, change, cause):
    content = json.loads((frozen / "profile-v1.json").read_bytes()) | change
    (tmp_path / "a.json").write_text(json.dumps(content))
    with pytest.raises(WhereSeeError, match=cause):
        load_profile(tmp_path / "a.json", BREAST)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return write_patchwork(tmp_path_factory.mktemp("strong") / "a.tif", "3")


def test_the_command_line_and_python_take_a_profile_and_the_report_names_it(original, tmp_path):
    save_profile(STRICT)
    slide, out = shutil.copy(original, tmp_path), str(tmp_path / "out")
    done = CliRunner().invoke(
        app, ["score", slide, "--profile", STRICT.name, "--json", "--out", out]
    )
    result = json.loads(done.stdout)
    assert (result["score"], result["profile"]) == ("2+", STRICT.name)
    assert result["method"]["settings"] == STRICT.cut_offs
    CliRunner().invoke(app, ["export", slide, str(tmp_path / "a.html"), "--results", out])
    assert "the profile Clone 4B5" in (tmp_path / "a.html").read_text("utf-8")
    with open_slide(slide) as opened:
        assert score_slide(opened, profile=STRICT.name).cells.shares == result["cells"]["shares"]
        assert score_tile(opened, 512, 512, profile=STRICT.name).score == "2+"


def test_another_profile_classes_the_stored_cells_without_reading_them_again(
    original, tmp_path, monkeypatch
):
    (first,) = score_cohort(original, tmp_path)
    monkeypatch.setattr(threads, "read_tiles", None)
    (second,) = score_cohort(original, tmp_path, profile=save_profile(STRICT))
    (third,) = score_cohort(original, tmp_path)
    assert [each.result.score for each in (first, second, third)] == ["3+", "2+", "3+"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [(["Other"], "Saved profiles: Clone 4B5"), ([STRICT.name, "--no-cells"], "needs the count")],
)
def test_a_profile_that_cannot_be_used_stops_the_command(original, options, cause):
    save_profile(STRICT)
    done = CliRunner().invoke(app, ["score", str(original), "--profile", *options])
    assert (done.exit_code, cause in str(done.exception)) == (1, True)
