"""The trained decoder, an attention GRU. Of each kind it picks the likeliest claim that fits.

It reads only measurements and the agent's probabilities, so one decoder serves every HER2 model.
`recipes/bundled_training/captions` defines and trains it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from napari_wheresee.captions.tiles import checks
from napari_wheresee.captions.tiles.claims import KINDS, Claim
from napari_wheresee.captions.tiles.facts import FIGURES, Facts, Nearby
from napari_wheresee.captions.tiles.measures import Measures
from napari_wheresee.networks.graph import Graph
from napari_wheresee.networks.weights import Floats

_QUANTILES = (0, 1 / 3, 2 / 3, 1)


class Observed(NamedTuple):
    """What a caption is written from. Without `facts`, it is of the glimpses alone."""

    measures: Sequence[Measures]
    chances: Sequence[float]
    facts: Facts | None = None

    @property
    def agent_grade(self) -> int:
        return int(np.argmax(self.chances))

    @property
    def inputs(self) -> list[Floats]:
        """The decoder's three inputs: for each glimpse, for all of them, and for the count."""
        measures, facts = np.log(np.add(self.measures, 0.03)), self.facts
        nearby = facts.nearby if facts else np.zeros((len(Nearby._fields), len(measures)))
        ranked = np.sort(measures, axis=0)[[round(q * (len(measures) - 1)) for q in _QUANTILES]]
        parts = (
            np.hstack([measures, np.log1p(nearby).T]),
            [bool(facts), *self.chances, *ranked.ravel()],
            facts.figures if facts else np.zeros(FIGURES),
        )
        return [np.asarray(each, np.float32) for each in parts]


def choose_claims(decoder: Graph, seen: Observed) -> dict[str, tuple[Claim, tuple[float, ...]]]:
    """Return each kind's claim with its attention to the glimpses. It is silent if none fits."""
    if seen.facts:
        fitting = checks.claims_that_fit_the_count(seen.facts)
    else:
        fitting = checks.claims_that_fit_the_glimpses(seen.measures, seen.agent_grade)
    allowed = np.zeros((len(KINDS), len(Claim)), np.float32)
    for row, claims in zip(allowed, KINDS.values(), strict=True):
        row[[*fitting.intersection(claims)] or Claim.SILENT] = 1
    chosen, _, attention = decoder.run(*(each[None] for each in (*seen.inputs, allowed)))
    rows = zip(KINDS, chosen[0].tolist(), attention[0].tolist(), strict=True)
    return {kind: (Claim(claim), tuple(weights)) for kind, claim, weights in rows}
