"""The band in which a laboratory's control usually reads, from its earlier slides."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Self

from pydantic import Field, FiniteFloat

FEWEST = 5
# Later slides do not move the band, or it would follow a slow drift.
MOST = 20
# The chance that a sound control passes the outer limits, and the inner ones.
_BEYOND_OUTER, _BEYOND_INNER = 0.02, 0.14
# No control is steadier than this share of its density, and this density.
_LEAST_SHARE, _LEAST_SPREAD = 0.03, 0.01


@dataclass(frozen=True)
class Band:
    """A control's usual densities. `inner` and `outer` are distances from the mean."""

    mean: FiniteFloat
    inner: Annotated[FiniteFloat, Field(gt=0)]
    outer: Annotated[FiniteFloat, Field(gt=0)]
    # The density on the slide before.
    previous: FiniteFloat

    @classmethod
    def of(cls, sound: Sequence[float], previous: float) -> Self | None:
        """Return the limits for the next control, which are wider while there are few."""
        from scipy.special import stdtrit  # slow to import

        if (count := len(first := sound[:MOST])) < FEWEST:
            return None
        mean = statistics.fmean(first)
        spread = max(statistics.stdev(first), _LEAST_SHARE * mean, _LEAST_SPREAD)
        inner, outer = (
            float(stdtrit(count - 1, 1 - chance / 2)) * spread * math.sqrt(1 + 1 / count)
            for chance in (_BEYOND_INNER, _BEYOND_OUTER)
        )
        return cls(mean, inner, outer, previous)

    def side(self, density: float) -> int:
        """Return -1 for a control that is too pale, 1 for one that is too dark, and else 0.

        As in Westgard's rules, it passes an outer limit, or an inner one twice in a row.
        """
        side = 1 if density > self.mean else -1
        now, before = (side * (each - self.mean) for each in (density, self.previous))
        return side * (now > self.outer or min(now, before) > self.inner)
