"""An attention GRU that writes a tile's caption phrase by phrase.

The GRU remembers the phrases only. The glimpses reach a phrase through its own attention and in
no other way, so that what it lights up is what it was written from.
"""

import torch
from torch import Tensor, nn

from napari_wheresee.captions.attention import AdditiveAttention
from napari_wheresee.captions.config import PhraseConfig
from napari_wheresee.captions.counted.decoder import CountedDecoder
from napari_wheresee.captions.glimpses.claims import Claim
from napari_wheresee.captions.glimpses.measures import Measures


class PhraseDecoder(nn.Module):
    # Of the training evidence.
    centre: Tensor
    spread: Tensor

    def __init__(self, config: PhraseConfig, feature_size: int) -> None:
        super().__init__()
        self.config = config
        read = feature_size + len(Measures._fields)
        size, hidden = config.embedding_size, config.hidden_size
        self.register_buffer("centre", torch.zeros(read))
        self.register_buffer("spread", torch.ones(read))
        self.embed_glimpse = nn.Sequential(
            nn.Linear(read, size), nn.GELU(), nn.Dropout(0.1), nn.Linear(size, size), nn.GELU()
        )
        self.embed_phrase = nn.Embedding(len(Claim), hidden)
        self.gru = nn.GRUCell(hidden, hidden)
        self.attention = AdditiveAttention(size, hidden, config.attention_size)
        self.phrase = nn.Sequential(
            nn.Linear(hidden + size + 1, size), nn.GELU(), nn.Linear(size, len(Claim))
        )
        self.counted = CountedDecoder(config, feature_size) if config.format_version > 1 else None

    def forward(self, evidence: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Logits and attention energies for each of `tokens`, given the true ones before it."""
        values = self.embed(evidence)
        keys, previous = self.attention.key(values), torch.full_like(tokens[:, 0], Claim.END)
        hidden = values.new_zeros(len(tokens), self.gru.hidden_size)
        logits, energies = [], []
        for token in tokens.unbind(dim=1):
            logit, energy, hidden = self._step(values, keys, previous, hidden)
            logits.append(logit)
            energies.append(energy)
            previous = token
        return torch.stack(logits, dim=1), torch.stack(energies, dim=1)

    def embed(self, evidence: Tensor) -> Tensor:
        return self.embed_glimpse((evidence.to(self.centre) - self.centre) / self.spread)

    def _step(
        self, values: Tensor, keys: Tensor, previous: Tensor, hidden: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        hidden = self.gru(self.embed_phrase(previous), hidden)
        energies = self.attention(keys, hidden)
        context = (energies.softmax(dim=1)[:, None] @ values)[:, 0]
        # A weighted mean cannot count, so the share of glimpses that answer goes with it.
        share = 8 * (energies.sigmoid().mean(dim=1, keepdim=True) - 0.5)
        return self.phrase(torch.cat([hidden, context, share], dim=1)), energies, hidden
