import numpy as np
import pytest
from drawn_cells import ACROSS, NUCLEUS, RADIUS, TURN, line, one_cell

from napari_wheresee.assays import ASSAYS
from napari_wheresee.cells.table import no_cells

GASTRIC = ASSAYS["her2-gastric-resection"]


@pytest.mark.parametrize("mpp", [0.1, 0.25, 0.5, 0.8])
@pytest.mark.parametrize("width", [1.0, 2.1, 3.0])
def test_a_ring_is_measured_at_any_pixel_size(width, mpp):
    (cell,) = one_cell(0.5 * line(RADIUS - 8, width), mpp)
    assert cell["completeness"] == 1
    assert cell["width"] == pytest.approx(width, abs=0.35)
    assert cell["darkness"] == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("share", [0.3, 0.5, 0.8])
def test_completeness_is_the_share_of_the_way_around(share):
    (cell,) = one_cell(0.4 * line(RADIUS - 8, 1.2) * (share > TURN))
    assert cell["completeness"] == pytest.approx(share, abs=0.08)


def test_a_faint_hairline_and_a_black_band_are_both_membranes():
    assert GASTRIC.cell_grades(one_cell(0.13 * line(RADIUS - 8, 0.7))) == [1]
    black = 1.8 * line(RADIUS - 8, 3.5) + 0.5 * (RADIUS < 8) * ~NUCLEUS
    assert ASSAYS["her2-breast"].cell_grades(one_cell(black)) == [3]


def granules():
    places = np.random.default_rng(0).uniform(-9, 9, (14, 2))
    return sum(1.2 * (np.hypot(ACROSS - x, ACROSS.T - y) < 0.7) for x, y in places)


@pytest.mark.parametrize(
    ("dab", "tissue"),
    [
        pytest.param(0.8 * (RADIUS < 10) * ~NUCLEUS, True, id="cytoplasm"),
        pytest.param(0.8 * ~NUCLEUS, True, id="a sheet of cytoplasm"),
        pytest.param(1.0 * NUCLEUS, True, id="nucleus"),
        pytest.param(granules(), True, id="pigment"),
        pytest.param(0.9 * (ACROSS > 6), True, id="secretion"),
        pytest.param(0.9 * line(ACROSS - 5, 1.5), ACROSS < 6.5, id="edge"),
    ],
)
def test_other_brown_is_no_membrane(dab, tissue):
    assert GASTRIC.cell_grades(one_cell(dab, tissue=tissue)) == [0]


def test_cytoplasm_and_nucleus_are_measured_apart():
    (cell,) = one_cell(0.5 * ~NUCLEUS + 0.2 * NUCLEUS)
    assert (cell["cytoplasm"], cell["nucleus"]) == pytest.approx((0.5, 0.2), abs=0.04)


def test_two_million_cells_take_under_200_megabytes():
    assert no_cells(2_000_000).nbytes < 200e6
