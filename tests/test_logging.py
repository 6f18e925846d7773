import sys

import pytest
from typer.testing import CliRunner

from napari_wheresee import cli
from napari_wheresee.slides.samples import synthetic_slide


def test_steps_go_to_the_log_and_with_verbose_to_the_console(home):
    quiet, verbose = (
        CliRunner().invoke(cli.app, ["info", str(synthetic_slide()), "--json", *flag])
        for flag in ([], ["--verbose"])
    )
    assert (quiet.stdout, quiet.stderr) == (verbose.stdout, "")
    assert verbose.stderr.startswith("Opened")
    assert (home / "data/wheresee.log").read_text("utf-8").count("Opened") == 2


@pytest.mark.parametrize("broken", ["napari_wheresee.slides.tiff._source", "json.dumps"])
def test_an_unexpected_error_is_one_sentence_and_keeps_its_traceback(
    home, monkeypatch, capsys, broken
):
    def fail(*_):
        raise NameError("a fault of ours")

    monkeypatch.setattr(sys, "argv", ["wheresee", "info", str(synthetic_slide()), "--json"])
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match="1"):
        patch.setattr(broken, fail)
        cli.main()
    (said,) = capsys.readouterr().err.splitlines()
    assert ("unexpected error" in said, "wheresee.log" in said, "corrupt" in said) == (
        True,
        True,
        False,
    )
    assert "raise NameError" in (home / "data/wheresee.log").read_text("utf-8")
