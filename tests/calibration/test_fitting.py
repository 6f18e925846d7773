"""The fit itself, on made-up slides whose margins are known."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from napari_wheresee import WhereSeeError
from napari_wheresee.assays import ASSAYS
from napari_wheresee.assays.calibration import Trait
from napari_wheresee.calibration.fitting import Fitting, check_enough
from napari_wheresee.calibration.offsets import Freedom
from napari_wheresee.calibration.response import TRIED, Response
from napari_wheresee.calibration.scored_slide import KnownSlide
from napari_wheresee.scoring.decision.doubt import Imaging
from napari_wheresee.scoring.decision.evidence import share_margin

BREAST, KI67 = ASSAYS["her2-breast"], ASSAYS["ki67"]
BOUNDARIES = np.array([0.5, 1.5, 2.5])


def known(number, score, margins, **more):
    slide = KnownSlide(str(number), Path(), str(number), score, None, **more)
    traits = {Trait.PIXEL_SIZE: 0.25}
    return slide, Response(margins, [set()] * len(TRIED), Imaging(), 5000, traits, "")


def laboratory(cases, offsets=0, noise=0.05, seed=0, **more):
    """One offset moves a slide by one grade, and the readers are short by `offsets`."""
    rng, found = np.random.default_rng(seed), []
    for number in range(cases):
        read = number % 4 + rng.uniform(-0.4, 0.4) + rng.normal(0, noise)
        margins = read - BOUNDARIES - offsets + np.array(TRIED)[:, None]
        found.append(known(number, BREAST.scores[number % 4], margins, **more))
    return found


def relabelled(found, places, score):
    return [(replace(s, score=score) if at in places else s, r) for at, (s, r) in enumerate(found)]


def fitted(found, assay=BREAST):
    return Fitting(found, assay, "").whole


@pytest.mark.parametrize(
    ("cases", "offsets", "freedom"),
    [
        (40, (0, 0, 0), Freedom.NONE),
        (6, (0.9, 0.9, 0.9), Freedom.OFFSET),
        (40, (-0.7, -0.7, -0.7), Freedom.OFFSET),
        (20, (0.6, 0, -0.6), Freedom.SLOPE),
        (60, (0.3, -0.5, 0.3), Freedom.EACH),
    ],
)
def test_it_frees_only_what_the_laboratory_needs(cases, offsets, freedom):
    fit, calibration = fitted(laboratory(cases, np.array(offsets)))
    assert (fit.freedom, calibration.offsets) == (freedom, pytest.approx(offsets, abs=0.25))


def test_few_cases_get_no_slope_however_plain_it_is():
    assert len({*fitted(laboratory(11, np.array([0.6, 0, -0.6])))[1].offsets}) == 1


def test_ranges_narrow_with_the_cases_and_five_buy_no_certainty():
    doubts = [fitted(laboratory(cases, 0.9, noise=0))[1].doubt for cases in (5, 8, 16, 60)]
    assert doubts == [1, 1, 0.7, 0.5]


def test_cases_signed_with_the_answer_in_view_count_for_less():
    assert fitted(laboratory(16, 0.9, noise=0, is_blind=False))[1].doubt == 1


def test_many_images_of_few_cases_count_as_those_cases():
    found = [(replace(s, case=str(at % 5)), r) for at, (s, r) in enumerate(laboratory(60, noise=0))]
    assert (fitted(found)[1].cases, fitted(found)[1].doubt) == (5, 1)


def test_readers_that_often_miss_get_wider_ranges():
    assert fitted(laboratory(60, noise=0.8))[1].doubt > 1


def test_one_wrong_label_in_ten_hardly_moves_the_fit():
    right = laboratory(20, 0.9)
    wrong = relabelled(right, (3, 7), "0")
    assert fitted(wrong)[1].offsets == pytest.approx(fitted(right)[1].offsets, abs=0.1)


@pytest.mark.parametrize("cases", [9, 60])
def test_a_cases_own_label_has_no_say_in_the_profile_that_checks_it(cases):
    found = laboratory(cases, 0.9, noise=0.3)
    others = Fitting(relabelled(found, [3], "2+"), BREAST, "")
    assert others.without("3") == Fitting(relabelled(found, [3], "0"), BREAST, "").without("3")
    assert others.without("3").cases < cases


def test_percentages_of_one_category_teach_an_offset():
    def counted(share):
        cut_offs = KI67.turning_points
        return np.array([[share_margin(share, c) + 0.3 * (t - 1) for c in cut_offs] for t in TRIED])

    shares = enumerate((0.08, 0.12, 0.15, 0.2, 0.24, 0.28))
    found = [known(n, "intermediate", counted(share), percent=100 * share) for n, share in shares]
    check_enough([slide for slide, _ in found])
    assert fitted(found, KI67)[1].offsets == pytest.approx((1,), abs=0.15)


def test_too_few_cases_or_a_single_score_are_refused():
    slides = [slide for slide, _ in laboratory(8)]
    with pytest.raises(WhereSeeError, match="needs 5 or more cases, and found 4"):
        check_enough([replace(each, case=each.score) for each in slides])
    with pytest.raises(WhereSeeError, match=r"All 8 cases have the score 2\+"):
        check_enough([replace(each, score="2+") for each in slides])


@pytest.mark.parametrize("assay", ASSAYS.values())
def test_any_offsets_give_usable_cut_offs_and_none_give_the_defaults(assay):
    usual = assay.cut_offs
    assert usual.shifted((0,) * usual.freedoms) == usual
    for offsets in np.random.default_rng(0).uniform(-3, 3, (50, usual.freedoms)):
        assert (usual.shifted(offsets.tolist()).weak < usual.weak) or offsets[:2][-1] < 0.01
