"""How well two series of percentages agree."""

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel
from scipy.stats import f

_FEWEST = 3


class Percentages(BaseModel):
    count: int
    # ICC(A,1): two-way, absolute agreement, of single readings. Null where nothing varies.
    icc: float | None
    icc_interval: tuple[float, float] | None
    # Bland and Altman's: the mean of the second less the first, and its 95% limits.
    mean_difference: float
    limits_of_agreement: tuple[float, float]
    pairs: list[tuple[float, float]]


def percentages(pairs: list[tuple[float, float]]) -> Percentages | None:
    if len(pairs) < _FEWEST:
        return None
    differences = np.diff(pairs, axis=1)
    mean, spread = float(differences.mean()), 1.96 * float(differences.std(ddof=1))
    icc, interval = intraclass_correlation(np.array(pairs))
    return Percentages(
        count=len(pairs),
        icc=icc,
        icc_interval=interval,
        mean_difference=mean,
        limits_of_agreement=(mean - spread, mean + spread),
        pairs=pairs,
    )


def intraclass_correlation(
    ratings: NDArray[np.float64],
) -> tuple[float | None, tuple[float, float] | None]:
    """Return ICC(A,1) of specimens × raters, with McGraw and Wong's (1996) 95% interval."""
    n, k = ratings.shape
    of_rows, of_raters = ratings.mean(axis=1, keepdims=True), ratings.mean(axis=0)
    rows, raters = k * of_rows.var(ddof=1), n * of_raters.var(ddof=1)
    error = np.square(ratings - of_rows - of_raters + ratings.mean()).sum() / ((n - 1) * (k - 1))
    with np.errstate(all="ignore"):
        icc = (rows - error) / (rows + (k - 1) * error + k * (raters - error) / n)
        a = k * icc / (n * (1 - icc))
        b = 1 + a * (n - 1)
        freedom = (a * raters + b * error) ** 2 / (
            (a * raters) ** 2 / (k - 1) + (b * error) ** 2 / ((n - 1) * (k - 1))
        )
        lower, upper = f.ppf(0.975, n - 1, freedom), f.ppf(0.975, freedom, n - 1)
        rest = k * raters + (k * n - k - n) * error
        low = n * (rows - lower * error) / (lower * rest + n * rows)
        high = n * (upper * rows - error) / (rest + n * upper * rows)
    if np.ptp(ratings) == 0 or not np.isfinite(icc):
        return None, None
    return float(icc), (float(low), float(high)) if np.isfinite([low, high]).all() else None
