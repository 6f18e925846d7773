import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
import shapely
import typer
from arrays import write_array
from images import stained, write_pyramid
from painted_nuclei import MPP, Nuclei
from pale_laboratory import SCORES, field, sign, write_slide
from typer.testing import CliRunner

import napari_wheresee
from napari_wheresee.cli import app
from napari_wheresee.slides.samples import synthetic_slide
from napari_wheresee.training.agent import adapting

ROOT = Path(__file__).resolve().parents[1]
PAGES = {
    path: path.read_text("utf-8")
    for pattern in ("README.md", "docs/**/*.md", "src/napari_wheresee/models/*/MODEL_CARD.md")
    for path in ROOT.glob(pattern)
}


@pytest.fixture
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("slides", "regions"):
        Path(folder).mkdir()
    shutil.copy(synthetic_slide(), "slides/a.tif")
    Path("regions/a.geojson").write_text(shapely.to_geojson(shapely.box(0, 0, 2048, 4096)))


@pytest.mark.parametrize("page", ["reference/command-line-and-python.md", "score-many-slides.md"])
def test_the_examples_run(workplace, capsys, page):
    text = PAGES[ROOT / "docs" / page]
    commands = re.findall(r"^    wheresee (.*)$", text, re.MULTILINE)
    # The cluster's own tests start workers.
    commands = [shlex.split(each) for each in commands if "--workers" not in each]
    assert len(commands) >= 2
    for command in commands:
        assert CliRunner().invoke(app, command, catch_exceptions=False).exit_code == 0
    exec(text.split("```python")[1].split("```")[0], {"__name__": "__main__"})
    assert "2+ " in capsys.readouterr().out.splitlines()[-1]


def test_a_study_runs_as_the_manual_has_it(workplace, capsys):
    nuclei = Nuclei(stained("0"), 0.23)
    write_pyramid("slides/b.tif", nuclei.painted(nuclei.some(0.2)), MPP)
    write_array("array.tif", [["0"] * 3] * 2, ["B2"])
    names = ("nuclear-markers", "microarrays", "study")
    text = "\n".join(PAGES[ROOT / f"docs/{name}.md"] for name in names)
    starts = {"map": "| | 1", "sheet": "| slide | case", "reference": "| slide | score"}
    for name, start in starts.items():
        (table,) = (each for each in text.split("\n\n") if each.startswith(start))
        heading, _, *rows = table.replace("*", "").splitlines()
        Path(f"{name}.csv").write_text("\n".join(row[1:-1] for row in (heading, *rows)))
    for command in re.findall(r"^    wheresee (.*)$", text, re.MULTILINE):
        assert CliRunner().invoke(app, shlex.split(command), catch_exceptions=False).exit_code == 0
    assert "reference and machine" in Path("agreement/agreement.html").read_text("utf-8")
    exec(PAGES[ROOT / "docs/notebook.md"].split("```python")[1].split("```")[0], {})
    assert capsys.readouterr().out.splitlines()[-1].startswith("Intermediate 0.")
    assert Path("ki67.png").stat().st_size > 5000 < Path("field.png").stat().st_size


def test_calibrating_runs_as_the_manual_has_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(adapting, "_CALIBRATION_TILES", 8)
    monkeypatch.setattr(adapting, "_FEW_IMAGES", 8)
    for name, score in SCORES.items():
        sign(write_slide(Path(f"slides/{name}.tif"), field(score, ord(name))), score)
    for number, score in enumerate(["0", "1+", "2+", "3+"] * 3):
        pixels = stained(score, 512 + number) if number else np.full((512, 512, 3), 240, np.uint8)
        write_slide(Path(f"patches/class_{score}/{number}.tif"), pixels, None)
    for command in re.findall(
        r"^    wheresee (.*)$", PAGES[ROOT / "docs/calibrate.md"], re.MULTILINE
    ):
        command = shlex.split(command) + ["--episodes", "8"] * command.startswith("adapt")
        assert CliRunner().invoke(app, command, catch_exceptions=False).exit_code == 0
    assert "12 slides or images" in Path("her2-ihc-40x.validation.html").read_text("utf-8")
    assert "adapted on 8 scored images" in Path("adapted/config.json").read_text("utf-8")


def test_every_command_and_flag_in_the_manual_exists():
    found = re.findall(r"\bwheresee ((?:captions )?[a-z]+)([^`\n]*)", "\n".join(PAGES.values()))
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
            assert (package / module).exists() or (ROOT / module).exists(), (page, module)
    assert PAGES.keys() <= linked, "the README must list every page"
