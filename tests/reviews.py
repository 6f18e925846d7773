"""Slides with several kinds of tissue, and reviews of them."""

import json

import numpy as np
import pytest
import shapely
from images import reduced, stained, write_pyramid

from napari_wheresee import load_model, open_slide
from napari_wheresee.assays.cut_offs import Profile
from napari_wheresee.assays.her2 import MembraneCutOffs
from napari_wheresee.geometry.regions import regions_from
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.own_scores import scoring_plan
from napari_wheresee.review.reviewer import SHARED
from napari_wheresee.review.stamp import SlideStamp
from napari_wheresee.review.storage.file import read_review
from napari_wheresee.scoring.decision.corrections import Stroke
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.scoring.slide.filling import fill, start_map

# At this pixel size a tile is 1024 pixels wide.
MPP, TILE, GLASS = 0.46, 1024, (240, 239, 243)


def write_patchwork(path, *rows):
    """A tile for each character: a grade from 0 to 3, a plus for 0+, or a dot for glass."""
    kinds = {".": np.full((TILE, TILE, 3), GLASS, np.uint8)}
    for grade in set("".join(rows)) - {".", "+"}:
        kinds[grade] = reduced(stained(grade + "+" * (grade != "0")), 2)
    if "+" in "".join(rows):
        kinds["+"] = reduced(stained("0"), 2)
        kinds["+"][350:670, 350:670] = reduced(stained("1+", 640), 2)
    image = np.vstack([np.hstack([kinds[each] for each in row]) for row in rows])
    path.parent.mkdir(parents=True, exist_ok=True)
    return write_pyramid(path, image, MPP, tile=(256, 256), compression="jpeg")


def region(left, top, right, bottom, include=True, name=""):
    return regions_from(shapely.box(left, top, right, bottom), include, name)[0]


def over_tile(column, row, tumour):
    """A stroke that covers all of one tile of a patchwork, and little else."""
    ends = [(x, y) for y in range(32, TILE, 48) for x in (32, TILE - 32)]
    ends += [(32, TILE - 32), (32, 32), (TILE - 32, 32), (TILE - 32, TILE - 32)]
    return Stroke(tuple((x + column * TILE, y + row * TILE) for x, y in ends), 46, tumour)


def profile(name="", **cut_offs):
    return Profile(name, "HER2", MembraneCutOffs(**cut_offs).model_dump())


def score_into(editor, slide, model=None):
    model = model or load_model()
    basis = Basis.of(slide, model.config, model.hash, model.method)
    start = start_map(slide, model, editor.earlier_map(basis))
    for regions in scoring_plan(editor.review, start):
        start = fill(start, slide, model, regions)
    editor.keep_map(start)
    return editor


def scored_editor(slide, reader=SHARED):
    return score_into(Editor(slide, reader), slide)


def scored_patchwork(tmp_path_factory, *rows):
    """A folder with a.tif and its review, for a fixture that outlasts one test."""
    folder = tmp_path_factory.mktemp("scored")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WHERESEE_HOME", str(tmp_path_factory.mktemp("home")))
        with open_slide(write_patchwork(folder / "a.tif", *rows)) as slide:
            scored_editor(slide).close()
    return folder


def tile(editor, number):
    return next(entry for entry in editor.findings.entries if entry.number == number)


def stored(path):
    """The review in a file, whatever its slide."""
    return read_review(path, SlideStamp(**json.loads(path.read_bytes())["slide"])).review


def assert_as_then(now, then, skipped=()):
    """Every figure of an older release's JSON is there still. Its doubts were worded otherwise."""
    if isinstance(then, dict):
        for key in then.keys() - {"confidence", "warnings", *skipped}:
            assert_as_then(now[key], then[key], skipped)
    elif isinstance(then, list):
        for each in zip(now, then, strict=True):
            assert_as_then(*each, skipped)
    else:
        assert now == (pytest.approx(then) if isinstance(then, float) else then)
