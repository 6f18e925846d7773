"""Cohen's kappa with quadratic weights, and its interval."""

import numpy as np
from numpy.typing import NDArray

RESAMPLES = 2000


def quadratic_kappa(confusion: NDArray) -> float | None:
    """Return the kappa of a confusion matrix, or None where it is undefined."""
    kappa = _kappas(np.asarray(confusion, float))
    return float(kappa) if np.isfinite(kappa) else None


def _kappas(confusions: NDArray) -> NDArray[np.float64]:
    weights, matrix = grades_apart(confusions.shape[-1]) ** 2, (-2, -1)
    by_chance = np.einsum("ij,...i,...j", weights, confusions.sum(-1), confusions.sum(-2))
    with np.errstate(all="ignore"):
        return np.asarray(
            1 - (weights * confusions).sum(matrix) * confusions.sum(matrix) / by_chance
        )


def grades_apart(count: int) -> NDArray[np.int64]:
    return np.abs(np.subtract.outer(np.arange(count), np.arange(count)))


def kappa_interval(by_case: NDArray) -> tuple[float, float] | None:
    """Return the 95% interval. `by_case` holds a confusion matrix for each case.

    A few cases seldom show the errors that more would, so resampling them alone is too sure. As in
    Clopper and Pearson's interval, each end is found with one more case that speaks for it.
    """
    by_case = by_case[by_case.any(axis=(1, 2))]
    if len(by_case) < 2 or (kappa := quadratic_kappa(by_case.sum(axis=0))) is None:
        return None
    rng, grades = np.random.default_rng(0), by_case.shape[-1]
    seen = np.tensordot(rng.exponential(size=(RESAMPLES, len(by_case))), by_case, 1)
    by_chance, agreeing = np.full((grades, grades), 1 / grades**2), np.eye(grades) / grades
    low, high = (
        np.nanpercentile(
            _kappas(seen + rng.gamma(case, by_case.sum() / len(by_case), seen.shape)), at
        )
        for case, at in ((by_chance, 2.5), (agreeing, 97.5))
    )
    return min(float(low), kappa), max(float(high), kappa)


def with_interval(value: float | None, interval: tuple[float, float] | None) -> str:
    """Return a kappa or an ICC with its interval, as pages show it."""
    if value is None:
        return "undefined"
    return f"{value:.2f}" + (" ({:.2f} to {:.2f})".format(*interval) if interval else "")
