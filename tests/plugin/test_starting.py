"""Every command of the manual that opens a window."""

import shutil

import napari
import pytest
from images import stained, write_pyramid
from manual import commands_in
from typer.testing import CliRunner

from napari_wheresee.cli import app


@pytest.mark.parametrize("command", commands_in(with_window=True), ids=" ".join)
def test_the_manuals_command_opens_the_dock(command, absent_user, request, home, monkeypatch):
    monkeypatch.chdir(home.parent)
    (slides := home.parent / "slides").mkdir()
    write_pyramid(slides / "a.tif", stained("3+"), 0.23)
    shutil.copytree(request.getfixturevalue("other_marker"), "glo1")
    if "--case" in command:
        shutil.copytree(request.getfixturevalue("drawn_case"), home / "data" / "synthetic-case")
    monkeypatch.setattr(napari, "run", lambda: None)
    assert CliRunner().invoke(app, command, catch_exceptions=False).exit_code == 0

    user = absent_user
    user.start_napari(viewer=napari.current_viewer())
    user.wait_until(lambda: user.session)
    user.settle()
    if command == ["demo"]:
        assert user.answer().score == "3+"
    assert user.dock.state.model.config.marker == ("Glo1" if "--model" in command else "HER2")
