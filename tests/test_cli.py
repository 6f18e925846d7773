import json
import os
import subprocess
import sys
import uuid
from pathlib import Path

import numpy as np
import pytest
import vendor_files
from images import stained, write_pyramid
from PIL import Image, ImageColor
from typer.testing import CliRunner

from napari_wheresee.cli import app
from napari_wheresee.drawing.palette import glimpse_colour
from napari_wheresee.slides.samples import synthetic_slide

SAMPLE = str(synthetic_slide())


def invoke(*arguments):
    return CliRunner().invoke(app, [str(each) for each in arguments], catch_exceptions=False)


def run(*arguments, **options):
    """The installed command, without a display."""
    hidden = {"DISPLAY", "WAYLAND_DISPLAY"}
    environment = {k: v for k, v in os.environ.items() if k not in hidden}
    command = [Path(sys.executable).with_name("wheresee"), *arguments]
    environment["QT_QPA_PLATFORM"] = "offscreen"
    return subprocess.run(command, env=environment, capture_output=True, text=True, **options)


def test_info():
    levels = [[4096, 4096], [1024, 1024], [256, 256]]
    expected = {"width": 4096, "height": 4096, "mpp": pytest.approx(0.23), "levels": levels}
    expected |= {"scenes": [], "notes": []}
    assert json.loads(invoke("info", SAMPLE, "--json").stdout) == expected
    assert "0.23 µm per pixel" in invoke("info", SAMPLE).stdout


def test_score_prints_the_fixed_keys():
    result = json.loads(invoke("score", SAMPLE, "--tile", "1024,3072", "--json").stdout)
    (tile,) = result["tiles"]
    assert (result["path"], result["score"], result["reason"]) == (SAMPLE, "2+", None)
    assert (result["confidence"], result["caption"]) == (
        tile["score_probabilities"]["2+"],
        tile["caption"],
    )
    assert [tile[key] for key in ("x", "y", "width", "height")] == [0, 2048, 2048, 2048]
    assert (tile["score"], tile["reason"]) == ("2+", None)
    assert [set(glimpse) for glimpse in tile["glimpses"]] == [{"x", "y"}] * 6


def test_an_unknown_pixel_size_is_a_result_that_asks_for_it(tmp_path):
    path = write_pyramid(tmp_path / "a.tif", stained("3+", 900))
    asked = invoke("score", path, "--tile", "450,450", "--json")
    assert asked.exit_code == 0
    assert json.loads(asked.stdout)["score"] is None
    assert "--mpp" in json.loads(asked.stdout)["reason"]
    assert json.loads(invoke("score", path, "--mpp", 0.23, "--json").stdout)["score"] == "3+"


def test_a_bad_file_gets_one_sentence_and_the_others_are_scored(tmp_path):
    (tmp_path / "bad.svs").write_bytes(b"II*\0" + bytes(range(200)))
    done = run("score", tmp_path / "bad.svs", SAMPLE, "--json")
    assert done.returncode == 1
    assert json.loads(done.stdout)["score"] == "3+"
    (line,) = done.stderr.splitlines()
    assert line.startswith(f"Cannot open {tmp_path / 'bad.svs'}: ")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["score", SAMPLE, "--tile", "5"], "--tile takes X,Y"),
        (["score", SAMPLE, "--model", "nowhere"], "config.json: no such file"),
        (["view"], "there is no display"),
    ],
)
def test_bad_arguments_name_their_cause(arguments, cause):
    done = run(*arguments)
    assert done.returncode == 1
    assert cause in done.stderr
    assert "Traceback" not in done.stderr


def test_demo_without_a_display_prints_and_draws(tmp_path):
    done = run("demo", cwd=tmp_path)
    assert ": 3+ " in done.stdout
    drawn = np.asarray(Image.open(tmp_path / "wheresee-demo.png"))
    for step in range(1, 7):
        assert (drawn == ImageColor.getrgb(glimpse_colour(step))).all(axis=2).sum() > 300


def has_shape_of(now, then):
    """Keys may have been added."""
    if isinstance(then, dict):
        return all(has_shape_of(now[key], value) for key, value in then.items())
    return type(now) is type(then)


def test_geojson_follows_qupaths_rules_and_the_frozen_sample(tmp_path, frozen):
    invoke("score", SAMPLE, SAMPLE, "--tile", "3072,3072", "--out", tmp_path / "out")
    written = json.loads((tmp_path / "out/synthetic-her2.geojson").read_text())
    assert (tmp_path / "out/synthetic-her2-2.geojson").exists()
    earlier = json.loads((frozen / "results-v1.geojson").read_text())
    for pair in zip(written["features"], earlier["features"], strict=True):
        assert has_shape_of(*pair)
    assert len({uuid.UUID(feature["id"]) for feature in written["features"]}) == 7
    tile = written["features"][0]
    corners = [[2048, 2048], [4096, 2048], [4096, 4096], [2048, 4096], [2048, 2048]]
    assert tile["geometry"]["coordinates"] == [corners]
    assert tile["properties"]["classification"] == {"name": "3+", "color": [230, 0, 138]}


def test_geojson_counts_from_the_scanned_area(tmp_path):
    path = vendor_files.leica(tmp_path, stained("3+", 1024), offset=(1280, 1024))
    invoke("score", path, "--tile", "1792,1536", "--out", tmp_path)
    tile = json.loads((tmp_path / "slide.geojson").read_text())["features"][0]
    assert np.mean(tile["geometry"]["coordinates"][0][:4], axis=0).tolist() == [512, 512]
