"""An attention GRU that writes a tile's caption phrase by phrase.

The GRU remembers the phrases only. The glimpses reach a phrase through its own attention and in
no other way, so that what it lights up is what it was written from.
"""

from functools import cache

import torch
from torch import Tensor, nn

from napari_wheresee.captions.attention import AdditiveAttention, Hypothesis
from napari_wheresee.captions.config import PhraseConfig
from napari_wheresee.captions.counted.decoder import CountedDecoder
from napari_wheresee.captions.glimpses.claims import ATTRIBUTES, CAPTIONS, Claim
from napari_wheresee.captions.glimpses.measures import Measures

_CANDIDATES = 8


def evidence_of(features: Tensor, measures: Tensor) -> Tensor:
    """What the decoder reads of a glimpse: the agent's features and the measured stain."""
    return torch.cat([features, (measures.to(features) + 0.03).log()], dim=-1)


@cache
def _every_caption() -> tuple[Tensor, Tensor]:
    """Their tokens, padded with ends, and which of those count."""
    steps = range(len(ATTRIBUTES) + 1)
    tokens = [
        [each[step] if step < len(each) else Claim.END for step in steps] for each in CAPTIONS
    ]
    spoken = [[step <= len(each) for step in steps] for each in CAPTIONS]
    return torch.tensor(tokens), torch.tensor(spoken)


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

    @torch.inference_mode()
    def candidates(self, evidence: Tensor) -> list[Hypothesis]:
        """The likeliest captions of one tile's glimpses, best first."""
        tokens, spoken = (each.to(self.centre.device) for each in _every_caption())
        # There are so few that rating them all at once is quicker than a search.
        logits, energies = self(evidence[None], tokens)
        totals = (logits.log_softmax(dim=2).gather(2, tokens[..., None])[..., 0] * spoken).sum(1)
        best = totals.argsort(descending=True, stable=True)[:_CANDIDATES]
        found = zip(totals[best].tolist(), best.tolist(), energies[best].softmax(2), strict=True)
        return [
            Hypothesis(total, CAPTIONS[index], tuple(attention[: len(CAPTIONS[index])]))
            for total, index, attention in found
        ]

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
