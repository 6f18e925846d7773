import numpy as np
import pandas as pd
import pingouin
import pytest
from sklearn.metrics import cohen_kappa_score, confusion_matrix

from napari_wheresee.study.statistics import intraclass_correlation, percentages
from napari_wheresee.training.evaluation.kappa import kappa_interval, quadratic_kappa


@pytest.mark.parametrize("seed", range(5))
def test_kappa_is_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    first = rng.choice([0, 1, 3], 40)
    second = (first + rng.integers(-1, 2, 40)).clip(0, 3)
    theirs = cohen_kappa_score(first, second, labels=range(4), weights="quadratic")
    assert quadratic_kappa(confusion_matrix(first, second, labels=range(4))) == pytest.approx(
        theirs
    )


def test_more_cores_of_the_same_cases_do_not_narrow_kappas_interval():
    by_case = np.zeros((30, 2, 2), int)
    by_case[range(30), [0, 1] * 15, [0, 1] * 12 + [1, 0] * 3] = 1
    low, high = kappa_interval(by_case)
    assert low < quadratic_kappa(by_case.sum(axis=0)) < high
    assert kappa_interval(4 * by_case) == pytest.approx((low, high))


def test_six_agreeing_cases_prove_little():
    low, high = kappa_interval(np.array([np.diag(np.eye(4)[each]) for each in (0, 0, 1, 2, 3, 3)]))
    assert low < 0.6 and high == 1


@pytest.mark.parametrize("shares", [(0.25,) * 4, (0.6, 0.2, 0.1, 0.1)])
@pytest.mark.parametrize("noise", [0.15, 0.4, 1])
def test_kappas_interval_covers_the_truth_with_ten_cases(shares, noise, monkeypatch):
    """Two readers see one hidden strength of staining, each with an error of their own."""
    monkeypatch.setattr("napari_wheresee.training.evaluation.kappa.RESAMPLES", 400)
    rng = np.random.default_rng(0)
    seen = rng.normal(size=100_000) + rng.normal(0, noise, (2, 100_000))
    first, second = np.digitize(seen, np.quantile(seen, np.cumsum(shares)[:-1]))
    cases = np.eye(16)[4 * first + second].reshape(-1, 4, 4)
    truth = quadratic_kappa(cases.sum(axis=0))
    intervals = filter(None, map(kappa_interval, cases[:4000].reshape(-1, 10, 4, 4)))
    assert np.mean([low <= truth <= high for low, high in intervals]) >= 0.93


@pytest.mark.parametrize(("count", "bias", "noise"), [(5, 0, 3), (30, 10, 8), (200, -4, 25)])
def test_the_icc_and_its_interval_are_pingouins(count, bias, noise):
    rng = np.random.default_rng(count)
    ratings = rng.uniform(0, 100, (count, 1)) + rng.normal((0, bias), noise, (count, 2))
    long = pd.DataFrame(ratings).reset_index().melt("index", var_name="rater")
    theirs = pingouin.intraclass_corr(long, "index", "rater", "value").iloc[1]
    icc, interval = intraclass_correlation(ratings)
    assert icc == pytest.approx(theirs["ICC"])
    assert interval == pytest.approx(theirs.iloc[-1], abs=0.0051)


def test_bland_altman():
    found = percentages([(10, 12), (20, 24), (50, 56)])
    assert found.mean_difference == 4
    assert found.limits_of_agreement == pytest.approx((4 - 1.96 * 2, 4 + 1.96 * 2))


def test_what_cannot_be_worked_out_is_left_empty():
    assert percentages([(1, 2), (3, 4)]) is None
    assert percentages([(5, 5)] * 3).icc is None
    same = percentages([(1, 1), (2, 2), (9, 9)])
    assert (same.icc, same.icc_interval) == (pytest.approx(1), None)
