"""The caption that is shown: the likeliest that passes every check, or else the measurements."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from napari_wheresee.captions.glimpses.checks import fits_score, fits_stain
from napari_wheresee.captions.glimpses.claims import WORDING, Claim
from napari_wheresee.captions.glimpses.decoder import PhraseDecoder, evidence_of
from napari_wheresee.captions.glimpses.measures import Measures
from napari_wheresee.captions.phrases import Phrase

# Some sentence can always be found to pass; one less likely than this is not the model's view.
_LEAST_PROBABILITY = 0.02
_MEASURED = "Measured, as no generated caption fits both score and stain:"


class Written(NamedTuple):
    phrases: tuple[Phrase, ...]
    # Empty where the phrases give measurements instead.
    claims: tuple[Claim, ...]


def write_caption(
    decoder: PhraseDecoder, features: Tensor, measures: Sequence[Measures], score: str
) -> Written:
    for candidate in decoder.candidates(evidence_of(features, torch.tensor(measures))):
        if candidate.log_probability < math.log(_LEAST_PROBABILITY):
            break
        claims = tuple(map(Claim, candidate.tokens))
        attention = [tuple(weights.tolist()) for weights in candidate.attention]
        if fits_score(claims, score) and fits_stain(claims, attention, measures):
            return Written(tuple(map(Phrase, map(WORDING.__getitem__, claims), attention)), claims)
    return Written(_measured(measures), ())


def _measured(measures: Sequence[Measures]) -> tuple[Phrase, ...]:
    """Numbers only: a word such as "intense" could contradict the score."""
    peaks, _, bodies, _ = np.array(measures).T

    def highest(values: np.ndarray) -> tuple[float, ...]:
        return tuple(np.eye(len(values))[values.argmax()].tolist())

    return (
        Phrase(_MEASURED, (1 / len(measures),) * len(measures)),
        Phrase(f"DAB density reaches {peaks.max():.2f},", highest(peaks)),
        Phrase(f"and {bodies.max():.2f} away from cell outlines.", highest(bodies)),
    )
