import json
from dataclasses import asdict, replace

import numpy as np
import pytest
from arrays import MPP, drawn_array
from images import stained
from reviews import profile

from napari_wheresee import (
    WhereSeeError,
    draw_result,
    open_review,
    open_slide,
    score_slide,
    score_tile,
    to_frame,
)
from napari_wheresee.assays.profiles import save_profile


@pytest.mark.parametrize(
    "convert",
    [
        lambda pixels: pixels,
        lambda pixels: pixels.astype(np.int64),
        lambda pixels: pixels.astype(np.uint16) * 257,
        lambda pixels: pixels / 255,
        lambda pixels: np.dstack([pixels, np.full(pixels.shape[:2], 255, np.uint8)]),
    ],
)
def test_an_array_is_scored(convert):
    assert score_slide(open_slide(convert(stained("3+", 1024)), mpp=0.23)).score == "3+"


def test_an_array_that_cannot_be_scored_says_why():
    assert "pixel size" in score_slide(open_slide(stained("3+", 512))).reason
    for shape in ((3, 64, 64), (64, 64), (0, 0, 3)):
        with pytest.raises(WhereSeeError, match="Cannot open the array"):
            open_slide(np.zeros(shape, np.uint8), 0.5)


def test_the_cells_of_a_frame_are_those_of_the_figures():
    slide, strict = open_slide(stained("3+"), 0.23), save_profile(profile("x", intense=1.4))
    for result in (score_slide(slide, profile=strict), score_tile(slide, 900, 900)):
        cells = to_frame(result, "cells")
        assert len(cells) == result.cells.total
        assert cells.query("tumour")["class"].value_counts().to_dict() == result.cells.by_class
        assert [*to_frame(result)["score"]] == [result.score]
        assert to_frame(result, "cores").empty


def test_a_microarray_as_a_frame_and_a_picture():
    slide = open_slide(drawn_array([["0", "3+"]]).pixels, MPP)
    result = score_slide(slide, tma=True)
    cores = to_frame(result, "cores").set_index("core")
    assert cores["machine_result"].to_dict() == {"A1": "0", "A2": "3+"}
    assert to_frame(result, "cells").groupby("core").size().equals(cores["machine_cells"])
    assert [each.get_text() for each in draw_result(result, slide).axes[0].texts] == [
        "A1\n0",
        "A2\n3+",
    ]
    with pytest.raises(WhereSeeError, match="whole result"):
        to_frame(result.cores[0])


def test_a_stored_result_is_opened_and_drawn(study, sample):
    result = open_review("slides/a-ki67.tif")
    assert (result.score, result.category, result.final) == (None, "Intermediate", None)
    with open_slide("slides/a-ki67.tif") as slide:
        figure = draw_result(result, slide)
    (axes,) = figure.axes
    assert axes.get_title().startswith("Ki-67: intermediate, ")
    assert len(axes.collections[0].get_offsets()) == len(to_frame(result.machine, "cells"))
    assert figure._repr_png_().startswith(b"\x89PNG")
    with pytest.raises(WhereSeeError, match="another size"):
        draw_result(result, sample)


def test_a_result_still_turns_into_json_as_a_dataclass(sample):
    tile = score_tile(sample, 3072, 3072)
    assert json.loads(json.dumps(asdict(tile)))["score"] == "3+"
    assert len(replace(tile, x=0).cell_table) == tile.cells.total
    assert json.loads(json.dumps(asdict(score_slide(sample))))["tiles"][0]["score"] == "0"
