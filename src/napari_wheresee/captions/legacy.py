"""The word-by-word captioner of version 1 model folders. Nothing trains or checks it any more."""

import re
from collections.abc import Sequence

import torch
from torch import Tensor, nn

# One token starts a caption and ends it.
_BOUNDARY = 0
_LONGEST_CAPTION = 50


class LegacyDecoder(nn.Module):
    # Classes × words: which words were ever written for a tile of that score.
    sayable: Tensor

    def __init__(
        self,
        feature_size: int,
        classes: int,
        vocabulary: Sequence[str],
        embedding_size: int,
        attention_size: int,
        hidden_size: int,
    ) -> None:
        super().__init__()
        self._vocabulary = vocabulary
        words, size, hidden = len(vocabulary), embedding_size, hidden_size
        self.embed_patch = nn.Sequential(nn.Linear(feature_size, size), nn.ReLU())
        self.embed_word = nn.Embedding(words, size)
        self.embed_score = nn.Embedding(classes, hidden)
        self.begin = nn.Linear(size, hidden)
        self.key = nn.Linear(size, attention_size)
        self.query = nn.Linear(hidden + size, attention_size)
        self.energy = nn.Linear(attention_size, 1)
        self.gru = nn.GRUCell(2 * size, hidden)
        self.word = nn.Linear(hidden, words)
        self.register_buffer("sayable", torch.ones(classes, words, dtype=torch.bool))

    @torch.inference_mode()
    def describe(self, features: Tensor, score: int) -> str:
        """The caption of one tile's glimpses, in words that go with its score."""
        patches, hidden = self._start(features[None], torch.tensor([score], device=features.device))
        previous = torch.tensor([_BOUNDARY], device=features.device)
        tokens = []
        for _ in range(_LONGEST_CAPTION):
            hidden = self._step(patches, previous, hidden)
            previous = self.word(hidden).masked_fill(~self.sayable[score], -torch.inf).argmax(dim=1)
            if previous.item() == _BOUNDARY:
                break
            tokens.append(int(previous))
        return re.sub(r" (?=[.,;])", "", " ".join(self._vocabulary[t] for t in tokens))

    def _start(self, features: Tensor, scores: Tensor) -> tuple[Tensor, Tensor]:
        patches = self.embed_patch(features)
        return patches, torch.tanh(self.begin(patches.mean(dim=1)) + self.embed_score(scores))

    def _step(self, patches: Tensor, previous: Tensor, hidden: Tensor) -> Tensor:
        word = self.embed_word(previous)
        query = self.query(torch.cat([hidden, word], dim=1))
        attention = self.energy(torch.tanh(self.key(patches) + query[:, None])).softmax(dim=1)
        return self.gru(torch.cat([(attention * patches).sum(dim=1), word], dim=1), hidden)
