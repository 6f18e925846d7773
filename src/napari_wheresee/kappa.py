"""Cohen's kappa with quadratic weights, and its interval."""

import numpy as np
from numpy.typing import NDArray

_RESAMPLES = 2000


def quadratic_kappa(confusion: NDArray) -> float | None:
    """From a matrix, so that a bootstrap over cases is a sum of matrices. None if undefined."""
    weights = grades_apart(len(confusion)) ** 2
    by_chance = (weights * np.outer(confusion.sum(axis=1), confusion.sum(axis=0))).sum()
    if not by_chance:
        return None
    return float(1 - (weights * confusion).sum() * confusion.sum() / by_chance)


def grades_apart(count: int) -> NDArray[np.int64]:
    return np.abs(np.subtract.outer(np.arange(count), np.arange(count)))


def kappa_interval(by_case: NDArray) -> tuple[float, float] | None:
    """95%, by resampling cases. `by_case` holds a confusion matrix for each."""
    cases = len(by_case)
    draws = np.random.default_rng(0).multinomial(cases, np.full(cases, 1 / cases), _RESAMPLES)
    kappas = [k for k in map(quadratic_kappa, np.tensordot(draws, by_case, 1)) if k is not None]
    if cases < 2 or not kappas:
        return None
    low, high = np.percentile(kappas, (2.5, 97.5))
    return float(low), float(high)


def with_interval(value: float | None, interval: tuple[float, float] | None) -> str:
    """As pages show a kappa or an ICC."""
    if value is None:
        return "undefined"
    return f"{value:.2f}" + (" ({:.2f} to {:.2f})".format(*interval) if interval else "")
