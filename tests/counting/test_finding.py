import cv2
import numpy as np
import pytest
from drawn_cells import GLASS, as_slide
from images import AREAS, stained
from PIL import Image
from scipy.spatial import KDTree

from napari_wheresee import load_model, score_slide, score_tile
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.scoring.tile.counting import count_cells
from napari_wheresee.scoring.tile.task import Task
from napari_wheresee.tissue.stains import DAB, HAEMATOXYLIN, UNMIX, optical_density, to_pixels


def places_in(slide, *boxes):
    model = load_model()
    tables = [count_cells(slide, Task(Box(*box)), model.finder, model.assay)[0] for box in boxes]
    cells = np.concatenate(tables)
    return np.column_stack([cells["x"], cells["y"]])


@pytest.mark.parametrize("mpp", [0.23, 0.37, 0.9])
@pytest.mark.parametrize("cut", [(0.5, 0.5), (0.313, 0.771)])
def test_each_cell_is_counted_once_wherever_the_borders_fall(mpp, cut):
    pixels = cv2.resize(stained("2+", 1200), None, None, 0.23 / mpp, 0.23 / mpp, cv2.INTER_AREA)
    slide, side = as_slide(pixels, mpp), len(pixels)
    x, y = (round(side * share) for share in cut)
    whole = places_in(slide, (0, 0, side, side))
    spans = [((0, at), (at, side - at)) for at in (x, y)]
    parts = places_in(slide, *((a, b, w, h) for a, w in spans[0] for b, h in spans[1]))
    assert len(whole) > 200
    assert len(np.unique(parts.round(2), axis=0)) == len(parts)
    # Whether a very faint nucleus counts depends on the tumour farther around it.
    assert len({*map(tuple, parts.round(2))} ^ {*map(tuple, whole.round(2))}) <= 0.02 * len(whole)


def pale(pixels):
    counterstain, dab = np.moveaxis((optical_density(pixels, GLASS) @ UNMIX)[..., :2], 2, 0)
    density = 0.35 * counterstain[..., None] * HAEMATOXYLIN + dab[..., None] * DAB
    return to_pixels(density.clip(0).astype(np.float32), GLASS)


@pytest.mark.parametrize("score", ["0", "2+", "3+"])
@pytest.mark.parametrize(
    ("mpp", "stated", "restain"),
    [
        (0.1, 0.1, np.array),
        (1.2, 1.2, np.array),
        (0.5, 0.7, np.array),
        (0.5, 0.5, pale),
    ],
)
def test_much_the_same_tumour_is_found_in_other_conditions(score, mpp, stated, restain):
    def tumour_in(pixels, mpp):
        return score_slide(as_slide(pixels, mpp)).cells.tumour

    pixels = stained(score, 1000)
    changed = cv2.resize(restain(pixels), None, None, 0.23 / mpp, 0.23 / mpp, cv2.INTER_AREA)
    assert tumour_in(changed, stated) == pytest.approx(tumour_in(pixels, 0.23), rel=0.35)


@pytest.mark.parametrize(
    ("score", "answers"), [("0", ("0", None)), ("1+", ("1+",)), ("2+", ("2+",)), ("3+", ("3+",))]
)
def test_a_size_stated_too_fine_loses_cells_but_gives_no_wrong_score(score, answers):
    pixels = cv2.resize(stained(score, 1000), None, None, 0.46, 0.46, cv2.INTER_AREA)
    assert score_slide(as_slide(pixels, 0.3)).score in answers


def test_each_area_of_the_sample_is_counted_in_its_class(sample):
    for score, centre in AREAS.items():
        tile = score_tile(sample, *centre)
        assert (tile.agent_score, tile.count_score) == (score, score)
        assert tile.cells.shares[score] > 0.6
        assert len(tile.cell_table) == tile.cells.total > tile.cells.tumour > 300
        assert tile.cell_table["tumour"].sum() == tile.cells.tumour


def test_real_nuclei_are_found_where_they_were_marked(data):
    right, seen = [], []
    for name in (f"ki67-{number}" for number in range(1, 5)):
        slide = as_slide(np.asarray(Image.open(data / f"nuclei/ki67/{name}.jpg")), 0.25)
        found = places_in(slide, slide.bounds)
        marked = np.loadtxt(data / f"nuclei/ki67/points/{name}.csv", delimiter=",", skiprows=1)
        right.append(np.mean(KDTree(marked[:, :2]).query(found)[0] * 0.25 < 5))
        seen.append(np.mean(KDTree(found).query(marked[:, :2])[0] * 0.25 < 5))
    assert np.mean(right) > 0.8
    assert np.mean(seen) > 0.85
