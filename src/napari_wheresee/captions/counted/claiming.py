"""The trained decoder of `decoder.py` in NumPy. It rates a tile's claims, kind by kind."""

from collections.abc import Callable

import numpy as np

from napari_wheresee.captions.config import PhraseConfig
from napari_wheresee.captions.counted.claims import DARKNESS, Claim
from napari_wheresee.captions.counted.facts import (
    NEIGHBOUR_FIGURES,
    Arrangement,
    Facts,
    Nearby,
    Staining,
)
from napari_wheresee.networks.layers import Attention, GRUCell, Linear, gelu, softmax
from napari_wheresee.networks.weights import Floats, Weights

_OF_CELLS = len(Arrangement._fields) + len(Staining._fields) + len(DARKNESS) - 1
# The agent's many features are narrowed, or they would drown the few numbers of cells.
NARROWED = 16
# What torch's layer norm adds to a variance.
_EPSILON = 1e-5

# Given the claim before: the next one's logits, and its attention to each glimpse.
NextClaim = Callable[[Claim], tuple[Floats, Floats]]


def figures_read_by(config: PhraseConfig) -> int:
    """Version 3 added those of the neighbours, at the end."""
    return _OF_CELLS + NEIGHBOUR_FIGURES * (config.format_version > 2)


def figures_of(facts: Facts) -> tuple[Floats, Floats]:
    """Those of the tile, and of each glimpse. Roots and logarithms bring them to a like scale."""
    *shares, crowded, tumour = facts.arrangement
    of_tile = [*np.sqrt([*shares, *facts.staining, *facts.at_least]), *np.log1p([crowded, tumour])]
    of_tile += facts.neighbours.figures
    return np.array(of_tile, np.float32), np.log(np.stack(facts.nearby, 1) + 1e-3)


class ClaimRater:
    def __init__(self, config: PhraseConfig, feature_size: int, weights: Weights) -> None:
        size, hidden, phrase = config.embedding_size, config.hidden_size, weights["phrase"]
        figures = figures_read_by(config)
        self._centre, self._spread = (weights.take(name, figures) for name in ("centre", "spread"))
        self._gain, self._shift = (
            weights["narrow"][0].take(name, feature_size) for name in ("weight", "bias")
        )
        self._narrow = Linear(weights["narrow"][2], feature_size, NARROWED)
        read = NARROWED + len(Nearby._fields)
        self._embed_glimpse = Linear(weights["embed_glimpse"][0], read, size)
        self._embed_tile = Linear(weights["embed_tile"][0], figures, hidden)
        self._of_claims = weights["embed_phrase"].take("weight", len(Claim), hidden)
        self._gru = GRUCell(weights["gru"], hidden, hidden)
        self._attention = Attention(weights["attention"], size, hidden, config.attention_size)
        self._phrase = (
            Linear(phrase[0], 2 * hidden + size, size),
            Linear(phrase[2], size, len(Claim)),
        )

    def start(self, features: Floats, of_tile: Floats, of_glimpses: Floats) -> NextClaim:
        centred = features - features.mean(axis=1, keepdims=True)
        normal = centred / np.sqrt(features.var(axis=1, keepdims=True) + _EPSILON)
        narrowed = self._narrow(normal * self._gain + self._shift)
        glimpses = gelu(self._embed_glimpse(np.hstack([narrowed, of_glimpses / 3])))
        known = of_tile[: len(self._centre)]
        hidden = tile = gelu(self._embed_tile((known - self._centre) / self._spread))
        keys = self._attention.key(glimpses)

        def after(previous: Claim) -> tuple[Floats, Floats]:
            nonlocal hidden
            hidden = self._gru(self._of_claims[previous], hidden)
            attention = softmax(self._attention.energies(keys, self._attention.query(hidden)))
            inner = self._phrase[0](np.concatenate([hidden, tile, attention @ glimpses]))
            return self._phrase[1](gelu(inner)), attention

        return after
