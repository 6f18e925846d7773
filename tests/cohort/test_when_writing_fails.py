"""A table that is open in Excel, a full disk and a kill."""

import logging
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from napari_wheresee import score_cohort
from napari_wheresee.cli import app
from napari_wheresee.common.files import clear_scratch, replacing
from napari_wheresee.common.logs import log_file, log_to_file


def test_a_locked_table_is_said_once_and_written_under_another_name(folder, tmp_path, monkeypatch):
    out, usual = tmp_path / "o", Path.replace
    score_cohort(folder / "case 2", out)

    def locked(self, target):
        if target.name == "cohort.csv":
            raise PermissionError(13, "Permission denied")
        return usual(self, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", locked)
        done = CliRunner().invoke(app, ["score", str(folder), "--out", str(out)])
    assert (done.exit_code, done.stderr.count("Cannot write")) == (1, 1)
    assert "3 of 3 slides done" in done.stderr and "cohort.new.csv" in done.stderr
    assert [*pd.read_csv(out / "cohort.new.csv")["status"]] == ["scored"] * 3
    assert all(each.reused for each in score_cohort(folder, out))
    assert (len(pd.read_csv(out / "cohort.csv")), (out / "cohort.new.csv").exists()) == (3, False)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="it needs a device that is always full")
def test_a_log_on_a_full_disk_prints_nothing(capsys):
    log_file().parent.mkdir(parents=True)
    log_file().symlink_to("/dev/full")
    log_to_file()
    logging.getLogger("napari_wheresee").info("A step.")
    log_file().unlink()
    log_to_file()
    assert capsys.readouterr().err == ""


def test_what_a_killed_writer_left_is_cleared_and_a_living_ones_is_not(tmp_path):
    killed = (
        "import os, pathlib, sys; from napari_wheresee.common.files import replacing\n"
        "with replacing(pathlib.Path(sys.argv[1])) as scratch: scratch.touch(); os._exit(9)"
    )
    out = tmp_path / "o"
    subprocess.run([sys.executable, "-c", killed, out / "a.json"], check=False)
    assert len([*out.iterdir()]) == 1
    with replacing(out / "b.csv") as scratch:
        scratch.touch()
        clear_scratch(out)
    assert [each.name for each in out.iterdir()] == ["b.csv"]
