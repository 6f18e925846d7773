"""The gaps that part a grid into sectors, measured between its cores."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from napari_wheresee.microarray.cores import Microarray

# In usual steps.
_LEAST_GAP = 1.3


class Step(NamedTuple):
    """From one row or column that has a core to the next, in the grid's usual steps."""

    before: int
    after: int
    along: float
    sideways: float
    # How many cores it was measured on.
    pairs: int

    @property
    def is_gap(self) -> bool:
        return self.along >= _LEAST_GAP


def steps_of(array: Microarray, axis: int) -> list[Step]:
    """Return the steps between the rows for `axis` 0, and between the columns for 1."""
    centres = {(c.place[axis], c.place[1 - axis]): complex(*c.box.centre) for c in array.present}
    lines = [*pairwise(sorted({line for line, _ in centres}))]
    links = [
        np.array(
            [
                centres[b, at] - c
                for (line, at), c in centres.items()
                if line == a and (b, at) in centres
            ]
        )
        for a, b in lines
    ]
    medians = [complex(np.median(e.real), np.median(e.imag)) if len(e) else None for e in links]
    known = sorted(filter(None, medians), key=abs)
    usual = known[(len(known) - 1) // 2] if known else 1
    return [
        Step(a, b, (step := median / usual if median else b - a).real, abs(step.imag), len(own))
        for (a, b), median, own in zip(lines, medians, links, strict=True)
    ]
