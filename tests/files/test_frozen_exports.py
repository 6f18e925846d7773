"""An export of an earlier release is known as ours, and today's keeps all that it held."""

import gzip
import json
import shutil

import openpyxl
import pytest
from typer.testing import CliRunner

from napari_wheresee.cli import app


@pytest.fixture
def tray(frozen, tmp_path):
    return shutil.copytree(frozen / "signed-tray-v3", tmp_path / "tray")


def layout_of(path):
    """The names of its columns or members."""
    if path.suffix == ".xlsx":
        return [(s.title, cell.value) for s in openpyxl.load_workbook(path) for cell in s[1]]
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
        if ".geojson" in path.name:
            collection = json.load(file)
            return [*collection, *collection["features"][-1]["properties"]["measurements"]]
        return file.readline().strip().split(",")


@pytest.mark.parametrize(
    "names",
    [
        ("tables-v1.tiles.csv", "tables-v1.glimpses.csv"),
        ("cells-v1.csv.gz", "cells-v1.tumour.csv"),
        ("cells-v1.geojson.gz",),
        ("study-v1.csv", "study-v1.cases.csv"),
        ("study-v1.xlsx",),
    ],
)
def test_an_earlier_export_is_replaced_by_one_with_the_same_layout(frozen, tray, tmp_path, names):
    copies = [tmp_path / name for name in names]
    for copy in copies:
        shutil.copy(frozen / copy.name, copy)
    written = [copy.stat().st_ino for copy in copies]
    source = ["table", tray] if "study" in names[0] else ["export", tray / "coarse.tif"]
    assert CliRunner().invoke(app, [*map(str, (*source, copies[0]))]).exit_code == 0
    for copy, earlier in zip(copies, written, strict=True):
        then, now = layout_of(frozen / copy.name), layout_of(copy)
        assert copy.stat().st_ino != earlier
        assert [name for name in now if name in then] == then
