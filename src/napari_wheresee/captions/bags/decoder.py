"""The embedding and the attention GRU that write a caption from patch features."""

from collections.abc import Iterable
from functools import partial

import torch
from torch import Tensor, nn

from napari_wheresee.captions.bags.attention import AdditiveAttention
from napari_wheresee.captions.bags.beam import beam_search
from napari_wheresee.captions.bags.config import DecoderSizes
from napari_wheresee.captions.bags.words import BOUNDARY, Words
from napari_wheresee.captions.phrases import Phrase

BEAM_WIDTH = 3


class BagDecoder(nn.Module):
    # They standardise the features as in training, so that one learning rate suits every encoder.
    centre: Tensor
    spread: Tensor

    def __init__(self, words: Words, feature_size: int, sizes: DecoderSizes) -> None:
        super().__init__()
        self.words = words
        self.register_buffer("centre", torch.zeros(feature_size))
        self.register_buffer("spread", torch.ones(feature_size))
        self.embed_patch = nn.Sequential(
            nn.Dropout(0.3), nn.Linear(feature_size, sizes.embedding), nn.ReLU()
        )
        self.embed_word = nn.Embedding(len(words.vocabulary), sizes.embedding)
        self.attention = AdditiveAttention(sizes.embedding, sizes.hidden, sizes.attention)
        self.gru = nn.GRUCell(2 * sizes.embedding, sizes.hidden)
        self.word = nn.Linear(sizes.hidden + sizes.embedding, len(words.vocabulary))

    def forward(self, features: Tensor, present: Tensor, tokens: Tensor) -> Tensor:
        """Return logits for each of `tokens`, given the true ones before it. Bags are padded."""
        values = self._embed(features)
        keys, padding = self.attention.key(values), torch.where(present, 0.0, -torch.inf)
        previous = torch.full_like(tokens[:, 0], BOUNDARY)
        hidden = values.new_zeros(len(tokens), self.gru.hidden_size)
        steps = []
        for token in tokens.unbind(dim=1):
            logits, _, hidden = self._step(values, keys, padding, previous, hidden)
            steps.append(logits)
            previous = token
        return torch.stack(steps, dim=1)

    @torch.inference_mode()
    def describe(self, batches: Iterable[Tensor], width: int = BEAM_WIDTH) -> list[Phrase]:
        """Return the caption of one bag, whose features come as patches × cells × channels."""
        values = torch.cat([self._embed(batch).flatten(0, 1) for batch in batches])
        step = partial(self._step, values, self.attention.key(values), values.new_zeros(1))
        hidden = values.new_zeros(1, self.gru.hidden_size)
        found = beam_search(step, hidden, width, self.words.longest, self.words.repeating)
        return [
            Phrase(text, tuple(torch.stack(best.attention[span]).mean(dim=0).tolist()))
            for best in found
            for text, span in self.words.phrases(best.tokens)
        ]

    def _embed(self, features: Tensor) -> Tensor:
        return self.embed_patch((features.to(self.centre) - self.centre) / self.spread)

    def _step(
        self, values: Tensor, keys: Tensor, padding: Tensor, previous: Tensor, hidden: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        attention = (self.attention(keys, hidden) + padding).softmax(dim=1)
        context = (attention[:, None] @ values)[:, 0]
        hidden = self.gru(torch.cat([context, self.embed_word(previous)], dim=1), hidden)
        return self.word(torch.cat([hidden, context], dim=1)), attention, hidden
