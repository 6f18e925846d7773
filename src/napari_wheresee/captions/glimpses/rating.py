"""The trained decoder of `decoder.py` in NumPy. It rates every caption that could be written."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from napari_wheresee.captions.config import PhraseConfig
from napari_wheresee.captions.glimpses.claims import CAPTIONS, Claim
from napari_wheresee.captions.glimpses.measures import Measures
from napari_wheresee.networks.layers import Attention, GRUCell, Linear, gelu, softmax
from napari_wheresee.networks.weights import Floats, Weights

_CANDIDATES = 8
# Every way in which a caption can start, the shorter first.
_STARTS = sorted({each[:end] for each in CAPTIONS for end in range(len(each) + 1)}, key=len)


class Candidate(NamedTuple):
    log_probability: float
    claims: tuple[Claim, ...]
    # Claims × glimpses.
    attention: Floats


def evidence_of(features: Floats, measures: Floats) -> Floats:
    """What the decoder reads of a glimpse: the agent's features and the measured stain."""
    return np.concatenate([features, np.log(measures + 0.03)], axis=-1, dtype=np.float32)


class CaptionRater:
    def __init__(self, config: PhraseConfig, feature_size: int, weights: Weights) -> None:
        read = feature_size + len(Measures._fields)
        size, hidden = config.embedding_size, config.hidden_size
        self._centre, self._spread = weights.take("centre", read), weights.take("spread", read)
        embed, phrase = weights["embed_glimpse"], weights["phrase"]
        self._embed = Linear(embed[0], read, size), Linear(embed[3], size, size)
        self._attention = Attention(weights["attention"], size, hidden, config.attention_size)
        self._phrase = (
            Linear(phrase[0], hidden + size + 1, size),
            Linear(phrase[2], size, len(Claim)),
        )
        of_claims = weights["embed_phrase"].take("weight", len(Claim), hidden)
        gru = GRUCell(weights["gru"], hidden, hidden)
        # The GRU remembers only what was said, so its states are the same for every tile.
        states = {_STARTS[0]: gru(of_claims[Claim.END], np.zeros(hidden, np.float32))}
        for start in _STARTS[1:]:
            states[start] = gru(of_claims[start[-1]], states[start[:-1]])
        self._states = np.array([*states.values()])
        self._queries = self._attention.query(self._states)
        self._steps = [[_STARTS.index(c[:end]) for end in range(len(c) + 1)] for c in CAPTIONS]
        self._said = np.zeros((len(CAPTIONS), len(_STARTS), len(Claim)), np.float32)
        for said, steps, caption in zip(self._said, self._steps, CAPTIONS, strict=True):
            said[steps, (*caption, Claim.END)] = 1

    def candidates(self, evidence: Floats) -> list[Candidate]:
        """The likeliest captions of one tile's glimpses, best first."""
        values = (evidence - self._centre) / self._spread
        for layer in self._embed:
            values = gelu(layer(values))
        energies = self._attention.energies(self._attention.key(values), self._queries)
        attention, share = softmax(energies), 8 * (expit(energies).mean(1, keepdims=True) - 0.5)
        inner = gelu(self._phrase[0](np.hstack([self._states, attention @ values, share])))
        chances = softmax(self._phrase[1](inner)).clip(np.finfo(np.float32).tiny)
        totals = np.tensordot(self._said, np.log(chances))
        return [
            Candidate(float(totals[index]), CAPTIONS[index], attention[self._steps[index][:-1]])
            for index in np.argsort(-totals, kind="stable")[:_CANDIDATES]
        ]
