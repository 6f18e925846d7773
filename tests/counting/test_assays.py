import re
from pathlib import Path

import numpy as np
import pytest

import napari_wheresee
from napari_wheresee import WhereSeeError, load_model, score_slide
from napari_wheresee.assays import ASSAYS, assay_for
from napari_wheresee.assays.assay import Reach
from napari_wheresee.assays.her2 import CLASSES
from napari_wheresee.cells.table import no_cells

BREAST, RESECTION, BIOPSY, *_ = ASSAYS.values()


@pytest.mark.parametrize(
    ("darkness", "width", "completeness", "breast", "gastric"),
    [
        (0.9, 2.5, 0.20, "0", "0"),
        (0.1, 0.7, 0.25, "1+", "1+"),
        (0.19, 1.0, 1.0, "1+", "1+"),
        (0.21, 1.0, 0.70, "2+", "2+"),
        (0.21, 1.0, 0.65, "1+", "2+"),
        (0.39, 1.0, 0.50, "1+", "2+"),
        (0.41, 1.0, 0.50, "2+", "2+"),
        (0.41, 1.0, 0.45, "1+", "2+"),
        (0.59, 3.0, 1.0, "2+", "2+"),
        (0.61, 2.5, 1.0, "3+", "3+"),
        (0.95, 1.0, 1.0, "2+", "2+"),
        (1.2, 2.1, 0.5, "2+", "3+"),
    ],
)
def test_a_cells_class_on_each_side_of_each_cut_off(darkness, width, completeness, breast, gastric):
    cell = no_cells(1)
    cell["darkness"], cell["width"], cell["completeness"] = darkness, width, completeness
    classes = [CLASSES[assay.cell_grades(cell)[0]] for assay in (BREAST, RESECTION, BIOPSY)]
    assert classes == [breast, gastric, gastric]
    cell["nucleus"] = darkness + 0.1
    assert BREAST.cell_grades(cell)[0] == 0


@pytest.mark.parametrize(
    ("cells", "clustered_up_to", "scores"),
    [
        ((100, 0, 0, 0), 0, "0 0 0"),
        ((90, 10, 0, 0), 1, "0 1+ 1+"),
        ((89, 11, 0, 0), 0, "1+ 1+ 0"),
        ((88, 6, 6, 0), 2, "1+ 1+ 2+"),
        ((80, 10, 10, 0), 2, "1+ 2+ 2+"),
        ((990, 0, 0, 10), 3, "2+ 0 3+"),
        ((995, 0, 0, 5), 0, "0 0 0"),
        ((91, 0, 0, 9), 0, "2+ 0 0"),
        ((90, 0, 0, 10), 3, "2+ 3+ 3+"),
        ((89, 0, 0, 11), 3, "3+ 3+ 3+"),
        ((89, 0, 0, 11), 2, "2+ 3+ 2+"),
    ],
)
def test_each_guidelines_rule(cells, clustered_up_to, scores):
    at_least = np.cumsum(cells[::-1])[::-1] / sum(cells)
    clustered = [grade <= clustered_up_to for grade in range(4)]
    given = [
        CLASSES[each.grade(Reach(at_least, clustered))] for each in (BREAST, RESECTION, BIOPSY)
    ]
    assert given == scores.split()


def test_her2_low_is_a_comment_and_no_category():
    assert [BREAST.category(score).split(":")[0] for score in CLASSES] == [
        *("Negative", "Negative", "Equivocal", "Positive")
    ]
    assert "HER2-low" in BREAST.comment("1+", None)
    assert "ultralow" in BREAST.comment("0", True)
    assert BREAST.comment("0", False) is BREAST.comment("3+", None) is None
    assert RESECTION.comment("1+", None) is None


def test_an_assay_must_exist_and_fit_the_model(sample, other_marker):
    assert assay_for("Her-2", CLASSES) is BREAST
    with pytest.raises(WhereSeeError, match="choose her2-breast, her2-gastric-resection"):
        score_slide(sample, assay="her2")
    with pytest.raises(WhereSeeError, match="this model scores Glo1"):
        score_slide(sample, load_model(other_marker), assay="her2-breast")
    other = score_slide(sample, load_model(other_marker))
    assert (other.score, other.assay, other.category, other.cells) == ("strong", None, None, None)


def test_the_manual_gives_every_cut_off_with_its_default():
    page = (Path(napari_wheresee.__file__).parents[2] / "docs/reference/method.md").read_text(
        "utf-8"
    )
    listed = re.findall(r"^\| `(\w+)` \| ([\d.]+)", page, re.MULTILINE)
    defaults = {each for assay in ASSAYS.values() for each in assay.cut_offs}
    assert {(name, float(value)) for name, value in listed} == defaults
