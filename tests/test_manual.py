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
