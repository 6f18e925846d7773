"""What is not DAB: the colour and evenness of the light, black pigment, haze and other dyes."""

import cv2
import numpy as np
import pytest
from drawn_cells import GLASS, as_slide
from images import reduced, stained
from painted_nuclei import Nuclei

from napari_wheresee import open_slide, score_slide
from napari_wheresee.tissue.light import light_loss
from napari_wheresee.tissue.pigment import without_pigment
from napari_wheresee.tissue.stains import DAB, UNMIX, darkness, optical_density, to_pixels

MPP = 0.46
FAST_RED, AEC = np.float32([0.21, 0.85, 0.48]), np.float32([0.27, 0.72, 0.66])


def field(score, side=1600):
    return reduced(stained(score, side), 2)


def from_centre(pixels):
    """The squared distance, which is 1 at the middle of each side."""
    across = np.square(np.linspace(-1, 1, len(pixels)))
    return np.add.outer(across, across)[..., None]


def vignetted(pixels):
    return np.uint8(pixels * (1 - 0.2 * from_centre(pixels)))


def under_a_warm_lamp(pixels):
    return np.uint8(pixels * np.array([1, 0.8, 0.65]))


def through_an_eyepiece(pixels):
    inside = cv2.GaussianBlur(np.float32(from_centre(pixels) < 0.95), (0, 0), 3)[..., None]
    return np.uint8(vignetted(pixels) * inside + 4 * (1 - inside))


def with_carbon(pixels):
    rng, grains = np.random.default_rng(0), np.zeros(pixels.shape[:2], np.float32)
    for clump in rng.uniform(0, len(pixels), (40, 2)):
        for x, y in (clump + rng.normal(0, 4, (7, 2))).astype(int).tolist():
            cv2.circle(grains, (x, y), int(rng.integers(2, 4)), 1.2, -1)
    return np.uint8(pixels * 10 ** -cv2.GaussianBlur(grains, (0, 0), 0.8)[..., None])


def with_chromogen(pixels, colour):
    density = optical_density(pixels, GLASS)
    return to_pixels(density + (density @ UNMIX[:, 1:2]).clip(0) * (colour - DAB), GLASS)


FLAWS = [vignetted, under_a_warm_lamp, through_an_eyepiece, with_carbon]


@pytest.mark.parametrize("flaw", FLAWS)
def test_an_unstained_tumour_stays_negative(flaw):
    slide = as_slide(flaw(field("0")), MPP)
    her2, er = score_slide(slide), score_slide(slide, assay="er")
    assert (her2.score, her2.ultralow, er.category) == ("0", False, "Negative")


@pytest.mark.parametrize("flaw", FLAWS)
@pytest.mark.parametrize("score", ["2+", "3+"])
def test_a_stained_tumour_keeps_its_score(score, flaw):
    assert score_slide(as_slide(flaw(field(score)), MPP)).score == score


@pytest.mark.parametrize("flaw", FLAWS)
def test_a_tumour_near_a_cut_off_gains_no_other_score(flaw):
    clean, flawed = (score_slide(as_slide(each(field("1+")), MPP)) for each in (np.copy, flaw))
    assert "1+" in flawed.plausible
    assert {*flawed.plausible} <= {*clean.plausible} == {"1+", "2+"}


def test_dark_corners_lose_no_tumour_cells():
    even, uneven = (score_slide(as_slide(each(field("2+")), MPP)) for each in (np.copy, vignetted))
    assert uneven.cells.tumour == pytest.approx(even.cells.tumour, rel=0.05)
    assert uneven.cells.h_score == pytest.approx(even.cells.h_score, abs=10)


@pytest.mark.parametrize("score", ["0", "3+"])
def test_tissue_beside_glass_is_not_taken_for_uneven_light(score):
    pixels = field(score).copy()
    assert light_loss(pixels) is None
    pixels[:, 400:] = GLASS
    assert light_loss(pixels) is None


def test_black_with_a_brown_rim_is_dab_and_stays():
    disc = cv2.GaussianBlur(cv2.circle(np.zeros((64, 64)), (32, 32), 14, 1, -1), (0, 0), 1.5)
    dab, carbon = (
        to_pixels(np.float32(disc[..., None] * each), GLASS) for each in (6 * DAB, [2] * 3)
    )
    assert np.array_equal(without_pigment(dab, GLASS, 0.5), dab)
    assert darkness(optical_density(without_pigment(carbon, GLASS, 0.5), GLASS)).max() < 0.1


def test_a_brown_haze_is_no_stained_membrane():
    density = optical_density(field("0"), GLASS)
    haze = 0.28 * (darkness(density) / 0.05).clip(0, 1)[..., None] * DAB
    assert score_slide(as_slide(to_pixels(density + haze, GLASS), MPP)).cells.positive < 0.01


def test_a_red_chromogen_is_given_as_the_reason():
    nuclei = Nuclei(stained("0"), 0.23)
    of_nuclei = with_chromogen(nuclei.painted(nuclei.some(0.5), 0.9), AEC)
    assert "chromogen is red" in score_slide(as_slide(of_nuclei, 0.5), assay="ki67").reason
    refused = score_slide(as_slide(with_chromogen(field("3+"), FAST_RED), MPP))
    assert (refused.score, "DAB" in refused.reason) == (None, True)


def scored(data, name, assay=None):
    with open_slide(data / f"faults/open/{name}.jpg", 0.4 if assay == "ki67" else 0.5) as slide:
        return score_slide(slide, assay=assay)


@pytest.mark.parametrize(
    "name", ["carbon-neg-40", "carbon-gland-40", "cast-neg", "vignette-neg", "eyepiece-neg"]
)
def test_real_negative_tissue_stays_negative(data, name):
    her2, er = scored(data, name), scored(data, name, "er")
    assert (her2.score, her2.ultralow, er.category) == ("0", False, "Negative")


def test_real_tissue_under_a_haze_is_not_ultralow(data):
    result = scored(data, "haze-neg")
    assert (result.score, result.ultralow) == ("0", False)


@pytest.mark.parametrize(
    ("name", "assay", "cause"),
    [
        ("exchanged-ki", "ki67", "Red and blue seem to be exchanged"),
        ("aec-ki", "ki67", "not DAB"),
        ("red-three", None, "not DAB"),
    ],
)
def test_other_colours_on_real_tissue_get_their_true_reason(data, name, assay, cause):
    assert cause in scored(data, name, assay).reason


def test_real_nuclei_are_counted_alike_in_uneven_light(data):
    base, uneven = (scored(data, f"{name}-ki", "ki67") for name in ("base", "vignette"))
    assert uneven.cells.tumour == pytest.approx(base.cells.tumour, rel=0.1)
    assert uneven.cells.percent == pytest.approx(47, abs=4)


def test_cores_beside_a_black_border_are_scored(data):
    with open_slide(data / "faults/open/tma-black-border.jpg", 1) as slide:
        scores = {core.name: core.score for core in score_slide(slide, tma=True).cores}
    assert [scores[name] for name in ("A1", "B1", "C1")] == ["0"] * 3
