"""The caption that is shown: the likeliest that passes every check, or else the measurements."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from napari_wheresee.captions.glimpses.checks import fits_score, fits_stain
from napari_wheresee.captions.glimpses.claims import EXTENT, EXTENT_SHARES, WORDING, Claim
from napari_wheresee.captions.glimpses.measures import Measures
from napari_wheresee.captions.glimpses.rating import CaptionRater, evidence_of
from napari_wheresee.captions.phrases import Phrase, lit_by
from napari_wheresee.networks.weights import Floats

# Some sentence can always be found to pass; one less likely than this is not the model's view.
_LEAST_PROBABILITY = 0.02
_MEASURED = "Measured, as no generated caption fits both score and stain:"


class Written(NamedTuple):
    phrases: tuple[Phrase, ...]
    # Empty where the phrases give measurements instead.
    claims: tuple[Claim, ...]


def write_caption(
    rater: CaptionRater, features: Floats, measures: Sequence[Measures], score: str
) -> Written:
    for candidate in rater.candidates(evidence_of(features, np.array(measures))):
        if candidate.log_probability < math.log(_LEAST_PROBABILITY):
            break
        claims = candidate.claims
        attention = [tuple(weights.tolist()) for weights in candidate.attention]
        if fits_score(claims, score) and fits_stain(claims, attention, measures):
            return Written(tuple(map(_phrase, claims, attention)), claims)
    return Written(measured(measures), ())


def _phrase(claim: Claim, attention: tuple[float, ...]) -> Phrase:
    weights = np.array(attention)
    count = len(lit_by(attention))
    if claim in EXTENT:
        # "In most glimpses" must not light up a few.
        counts = np.arange(1, len(weights) + 1)
        fitting = counts[np.digitize(counts / len(weights), EXTENT_SHARES) == EXTENT.index(claim)]
        count = min(fitting, key=lambda each: abs(each - count), default=count)
    return Phrase(WORDING[claim], attention, tuple(sorted(np.argsort(-weights)[:count].tolist())))


def measured(measures: Sequence[Measures]) -> tuple[Phrase, ...]:
    """Numbers only: a word such as "intense" could contradict the score."""
    peaks, _, bodies, _ = np.array(measures).T
    count = len(measures)

    def of_highest(text: str, values: np.ndarray) -> Phrase:
        index = int(values.argmax())
        return Phrase(text.format(values[index]), tuple(np.eye(count)[index].tolist()), (index,))

    return (
        Phrase(_MEASURED, (1 / count,) * count, tuple(range(count))),
        of_highest("DAB density reaches {:.2f},", peaks),
        of_highest("and {:.2f} away from cell outlines.", bodies),
    )
