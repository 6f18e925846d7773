import cv2
import numpy as np
import pytest
from arrays import GLASS, array_of, enlarged_overview, rightly_named, round_core
from images import reduced, stained
from PIL import Image

from napari_wheresee import open_slide
from napari_wheresee.microarray.finding import find_cores

MPP = 4


@pytest.fixture(scope="module")
def cores():
    """About 0.6 mm across."""
    return [round_core(reduced(stained(score), 10), 160) for score in ("0", "1+", "2+", "3+")]


def found(pixels):
    return find_cores(open_slide(pixels, MPP))


@pytest.mark.parametrize(
    ("rows", "columns", "choices"),
    [
        (3, 3, {"degrees": 5, "missing": ["B2"]}),
        (10, 12, {"degrees": -5, "missing": 0.1, "breaks": 0.15}),
        (4, 6, {"degrees": 2, "pitch": 0.92, "jitter": 0.02}),
        (4, 4, {"pitch": 3, "missing": ["A1", "D4"]}),
        (1, 5, {"degrees": 3}),
        (4, 1, {}),
        (2, 2, {"degrees": -4}),
        (1, 1, {}),
    ],
)
def test_every_core_gets_its_name(cores, rows, columns, choices):
    laid = array_of(cores, rows, columns, **choices)
    array = found(laid.pixels)
    assert array.shape == (rows, columns)
    assert [core.name for core in array.present] == rightly_named(array, laid) == [*laid.centres]
    assert array.doubts == ()


def test_rows_may_be_further_apart_than_columns(cores):
    row = array_of(cores, 1, 5, jitter=0).pixels
    assert found(np.vstack([row] * 4)).shape == (4, 5)


def test_cores_that_touch_say_so_and_share_no_tissue(cores):
    array = found(array_of(cores, 2, 2, pitch=0.9, jitter=0).pixels)
    first, second, *_ = map(array.outline_of, array.cores)
    assert all(core.touches for core in array.cores)
    assert first.distance(second) > 4
    assert not any(core.touches for core in found(array_of(cores, 2, 2).pixels).cores)


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"missing": ["B1", "B2", "B3", "B4"]}, "the gap after row A is not counted"),
        ({"missing": ["A2", "A3", "A4"]}, "row A has a single core"),
        ({"degrees": 25}, "turned by 25°"),
        (
            {"missing": ["A3", "A4", "B1", "B3", "B4", "C1", "C3", "D1", "D2", "E1", "E2", "E4"]},
            "places are empty",
        ),
    ],
)
def test_a_doubtful_grid_says_so(cores, choices, cause):
    doubts = found(array_of(cores, 5, 4, jitter=0.01, **choices).pixels).doubts
    assert any(each.startswith("The grid is doubtful") and cause in each for each in doubts)


@pytest.mark.parametrize("glass", [0, 90, 300])
def test_a_gap_between_sectors_is_no_column_and_no_doubt(cores, glass):
    block = array_of(cores, 5, 3, jitter=0, pitch=1.1).pixels
    array = found(np.hstack([block, np.full((len(block), glass, 3), GLASS, "u1"), block]))
    assert (array.shape, len(array.present), array.doubts) == ((5, 6), 30, ())


def test_sectors_that_are_out_of_line_are_doubtful(cores):
    block = np.pad(
        array_of(cores, 5, 3, jitter=0, pitch=1.1).pixels, ((0, 80), (0, 0), (0, 0)), "edge"
    )
    assert "column 4 is out of line" in found(np.hstack([block, np.roll(block, 80, 0)])).doubts[0]


def test_dust_and_the_edge_of_a_cover_glass_add_no_line(cores):
    laid, grain = array_of(cores, 6, 6, jitter=0.02), np.tile(cores[3][45:115, 45:115], (30, 1, 1))
    pixels = np.pad(laid.pixels, ((450, 0), (0, 400), (0, 0)), "edge")
    pixels[:, -100:-30] = grain[: len(pixels)]
    pixels[60:160, 480:580] = round_core(cores[3], 100)
    pixels[300:380, 850:930] = round_core(cores[3], 80)
    array = found(pixels)
    assert (array.shape, len(array.present), array.doubts) == ((6, 6), 36, ())


@pytest.mark.parametrize(
    ("name", "shape"),
    [("158870", (13, 22)), ("ABC_101_1_009_1", (12, 14)), ("ABC_106_1_010_1", (12, 17))],
)
def test_real_arrays_with_a_bubble_dust_and_an_edge(data, name, shape):
    pixels, centres = enlarged_overview(data / f"microarrays/{name}.png", data)
    array = found(pixels)
    under = {core.name for at in centres if (core := array.core_at(*at)) and not core.is_missing}
    assert (array.shape, len(under) >= 0.98 * len(centres)) == (shape, True)


def test_a_large_piece_beside_the_grid_is_left_out_and_said_to_be(cores):
    pixels = np.pad(array_of(cores, 4, 4).pixels, ((0, 0), (700, 0), (0, 0)), "edge")
    pixels[100:700, 30:630] = np.tile(reduced(stained("3+", 1000), 10), (6, 6, 1))
    array = found(pixels)
    assert (array.shape, array.doubts) == (
        (4, 4),
        ("The grid is doubtful: a piece as large as a core lies outside it, and is not scored.",),
    )


def test_bare_glass_has_no_cores():
    assert found(np.full((900, 900, 3), GLASS, np.uint8)) is None


def test_arrays_of_real_cores(data):
    images = (
        np.asarray(Image.open(path).reduce(8)) for path in sorted(data.glob("her2-cores/*.jpg"))
    )
    real = [cv2.resize(each, (342, 342), interpolation=cv2.INTER_AREA) for each in images]
    for seed, (rows, columns, degrees) in enumerate([(3, 3, 5), (6, 8, -3), (10, 12, 4)]):
        laid = array_of(real, rows, columns, degrees, 0.1, 1.05, seed=seed)
        assert rightly_named(found(laid.pixels), laid) == [*laid.centres]
