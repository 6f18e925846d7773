import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import shapely
import typer
from arrays import write_array
from images import stained, write_pyramid
from manual import PAGES, ROOT, commands_in, write_table
from painted_nuclei import MPP, Nuclei
from pale_laboratory import SCORES, field, sign, write_slide
from tiny_bags import write_encoder, write_reports
from typer.testing import CliRunner

import napari_wheresee
from napari_wheresee.cli import app
from napari_wheresee.slides.samples import synthetic_slide
from napari_wheresee.training.agent import adapting

# What keeps a long command short.
BRIEFLY = {
    "adapt": ["--episodes", "8"],
    "train": ["--episodes", "4", "--workers", "0"],
    "captions train": ["--encoder", "encoder", "--epochs", "1", "--augmentations", "0"],
}
OF_SLIDES = ("README", "commands", "inputs", "score-many-slides", "nuclear-markers", "microarrays")


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*pages):
    for command in commands_in(*pages):
        more = BRIEFLY.get(command[0]) or BRIEFLY.get(" ".join(command[:2]), [])
        assert CliRunner().invoke(app, command + more, catch_exceptions=False).exit_code == 0


def write_patches(count, has_glass=False):
    for number, score in enumerate(["0", "1+", "2+", "3+"] * count):
        pixels = stained(score, 512 + number)
        pixels = np.full_like(pixels, 240) if has_glass and not number else pixels
        write_slide(Path(f"patches/class_{score}/{number}.tif"), pixels, None)


def test_every_page_with_a_command_is_run():
    """The case's is run with the case's tests, and those that open a window with the dock's."""
    with_commands = {page.stem for page in PAGES if commands_in(page.stem)}
    assert with_commands == {*OF_SLIDES, "study", "calibrate", "training", "cases"}


def test_scoring_and_a_study_run_as_the_manual_has_them(capsys):
    for folder in ("slides", "regions"):
        Path(folder).mkdir()
    shutil.copy(synthetic_slide(), "slides/a.tif")
    nuclei = Nuclei(stained("0"), 0.23)
    write_pyramid("slides/b.tif", nuclei.painted(nuclei.some(0.2)), MPP)
    for name in "ab":
        Path(f"regions/{name}.geojson").write_text(
            shapely.to_geojson(shapely.box(0, 0, 2048, 4096))
        )
    write_array("array.tif", [["0"] * 3] * 2, ["B2"])
    write_table("docs/microarrays.md", "| | 1", "map.csv")
    write_table("docs/study.md", "| slide | case", "sheet.csv")
    write_table("docs/study.md", "| slide | score", "reference.csv")

    run(*OF_SLIDES)
    example = PAGES[ROOT / "docs/reference/commands.md"].split("```python")[1].split("```")[0]
    exec(example, {"__name__": "__main__"})
    assert "a.tif 2+ " in capsys.readouterr().out
    assert Path("a.png").stat().st_size > 5000
    run("study")
    assert "reference and machine" in Path("agreement/agreement.html").read_text("utf-8")


def test_calibrating_runs_as_the_manual_has_it():
    for name, score in SCORES.items():
        sign(write_slide(Path(f"slides/{name}.tif"), field(score, ord(name))), score)
    write_patches(3, has_glass=True)
    run("calibrate")
    assert "12 slides or images" in Path("her2-ihc-40x.validation.html").read_text("utf-8")
    assert f"{len(SCORES)} slides or images" in Path("our-her2.validation.html").read_text("utf-8")


def test_adapting_takes_part_of_a_large_set_and_passes_over_bare_glass(monkeypatch):
    monkeypatch.setattr(adapting, "CALIBRATION_TILES", 8)
    monkeypatch.setattr(adapting, "FEW_IMAGES", 8)
    write_patches(3, has_glass=True)
    command = ["adapt", "patches", "--mpp", "0.25", "--out", "adapted", *BRIEFLY["adapt"]]
    assert CliRunner().invoke(app, command, catch_exceptions=False).exit_code == 0
    assert "adapted on 8 scored images" in Path("adapted/config.json").read_text("utf-8")


def test_training_runs_as_the_manual_has_it(monkeypatch):
    monkeypatch.setattr(adapting, "CALIBRATION_TILES", 8)
    write_patches(2)
    Path("patches").rename("images")
    rows = [f"{path},{path.parent.name},0.25" for path in sorted(Path("images").rglob("*.tif"))]
    Path("labels.csv").write_text("\n".join(["path,score,mpp", *rows]))
    Path("encoder").mkdir()
    write_encoder(Path("encoder"))
    write_reports(Path(), 10)
    Path("captions.csv").rename("reports.csv")
    Path("patches_captions").rename("patches")
    run("training")
    assert "adapted on 8 scored images" in Path("our-her2/config.json").read_text("utf-8")
    assert Path("glo1/config.json").exists() and Path("gastric/captioner.json").exists()


def test_every_command_and_flag_in_the_manual_exists():
    found = re.findall(
        r"\bwheresee ((?:captions )?[a-z]+)((?:[^`\n]|`(?= \| `--).*)*)", "\n".join(PAGES.values())
    )
    assert len(found) > 30
    for name, rest in found:
        command = typer.main.get_command(app)
        for word in name.split():
            command = command.commands[word]
        known = {flag for each in command.params for flag in each.opts}
        assert set(re.findall(r"--[a-z-]+", rest)) <= known, name


def anchors_in(text):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_and_named_modules_exist():
    package, linked = Path(napari_wheresee.__file__).parent, {ROOT / "README.md"}
    for page, text in PAGES.items():
        for link, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            target = (page.parent / link).resolve() if link else page
            assert target.exists(), (page, link)
            assert not anchor or anchor in anchors_in(PAGES[target]), (page, link, anchor)
            if page == ROOT / "README.md":
                linked.add(target)
        for module in re.findall(r"`([a-z_/]+\.py)`", text):
            assert any((at / module).exists() for at in (package, ROOT, ROOT / "benchmarks")), (
                page,
                module,
            )
    assert PAGES.keys() <= linked, "the README must list every page"
