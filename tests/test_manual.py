import re
import shlex
import shutil
from pathlib import Path

import pytest
import shapely
import typer
from typer.testing import CliRunner

import napari_wheresee
from napari_wheresee.cli import app
from napari_wheresee.samples import synthetic_slide

ROOT = Path(__file__).parents[1]
PAGES = {
    path.name: path.read_text("utf-8") for path in (ROOT / "README.md", *ROOT.glob("docs/*.md"))
}


@pytest.fixture
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("slides", "regions"):
        Path(folder).mkdir()
    shutil.copy(synthetic_slide(), "slides/a.tif")
    Path("regions/a.geojson").write_text(shapely.to_geojson(shapely.box(0, 0, 2048, 4096)))


@pytest.mark.parametrize("page", ["command-line-and-python.md", "cohorts.md"])
def test_the_examples_run(workplace, capsys, page):
    commands = re.findall(r"^    wheresee (.*)$", PAGES[page], re.MULTILINE)
    # The cluster's own tests start workers.
    commands = [shlex.split(each) for each in commands if "--workers" not in each]
    assert len(commands) >= 2
    for command in commands:
        assert CliRunner().invoke(app, command, catch_exceptions=False).exit_code == 0
    exec(PAGES[page].split("```python")[1].split("```")[0], {"__name__": "__main__"})
    assert "2+ " in capsys.readouterr().out.splitlines()[-1]


def test_every_command_and_flag_in_the_manual_exists():
    found = re.findall(r"\bwheresee ((?:captions )?[a-z]+)([^`\n]*)", "\n".join(PAGES.values()))
    assert len(found) > 30
    for name, rest in found:
        command = typer.main.get_command(app)
        for word in name.split():
            command = command.commands[word]
        known = {flag for each in command.params for flag in each.opts}
        assert set(re.findall(r"--[a-z-]+", rest)) <= known, name


def test_links_and_named_modules_exist():
    for name, text in PAGES.items():
        folder = ROOT if name == "README.md" else ROOT / "docs"
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            assert (folder / target).exists(), (name, target)
            headings = re.findall(r"^#+ (.*)", PAGES.get(Path(target or name).name, ""), re.M)
            slugs = {heading.lower().replace(" ", "-") for heading in headings}
            assert not anchor or anchor.removesuffix("-1") in slugs, (name, anchor)
        for module in re.findall(r"`([a-z_/]+\.py)`", text):
            package = Path(napari_wheresee.__file__).parent
            assert (package / module).exists() or (ROOT / module).exists(), (name, module)
