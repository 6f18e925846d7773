"""The word-by-word captioner of version 1 model folders. Nothing trains or checks it any more."""

import re

import numpy as np

from napari_wheresee.captions.config import LegacyCaptions
from napari_wheresee.networks.layers import Attention, GRUCell, Linear, softmax
from napari_wheresee.networks.weights import Arrays, Floats, Weights

# One token starts a caption and ends it.
_BOUNDARY = 0
_LONGEST_CAPTION = 50


class LegacyCaptioner:
    def __init__(
        self, config: LegacyCaptions, feature_size: int, classes: int, arrays: Arrays
    ) -> None:
        self.arrays, self._vocabulary, weights = arrays, config.vocabulary, Weights(arrays)
        words, size, hidden = len(config.vocabulary), config.embedding_size, config.hidden_size
        self._embed_patch = Linear(weights["embed_patch"][0], feature_size, size)
        self._of_words = weights["embed_word"].take("weight", words, size)
        self._of_scores = weights["embed_score"].take("weight", classes, hidden)
        self._begin = Linear(weights["begin"], size, hidden)
        self._attention = Attention(weights, size, hidden + size, config.attention_size)
        self._gru = GRUCell(weights["gru"], 2 * size, hidden)
        self._word = Linear(weights["word"], hidden, words)
        # Which words were ever written for a tile of each score.
        self._sayable = weights.take("sayable", classes, words) > 0
        weights.check_all_taken()

    def describe(self, features: Floats, score: int) -> str:
        """The caption of one tile's glimpses, in words that go with its score."""
        patches, attention = self._embed_patch(features).clip(0), self._attention
        hidden = np.tanh(self._begin(patches.mean(axis=0)) + self._of_scores[score])
        keys, token, words = attention.key(patches), _BOUNDARY, []
        for _ in range(_LONGEST_CAPTION):
            word = self._of_words[token]
            weights = softmax(attention.energies(keys, attention.query(np.append(hidden, word))))
            hidden = self._gru(np.append(weights @ patches, word), hidden)
            token = int(np.where(self._sayable[score], self._word(hidden), -np.inf).argmax())
            if token == _BOUNDARY:
                break
            words.append(self._vocabulary[token])
        return re.sub(r" (?=[.,;])", "", " ".join(words))
