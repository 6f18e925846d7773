"""An attention GRU that starts from the count's figures, and attends to glimpses as it writes."""

import torch
from torch import Tensor, nn

from napari_wheresee.captions.attention import AdditiveAttention
from napari_wheresee.captions.config import PhraseConfig
from napari_wheresee.captions.counted.claiming import NARROWED, figures_read_by
from napari_wheresee.captions.counted.claims import Claim
from napari_wheresee.captions.counted.facts import Nearby


class CountedDecoder(nn.Module):
    # Of the training tiles' figures.
    centre: Tensor
    spread: Tensor

    def __init__(self, config: PhraseConfig, feature_size: int) -> None:
        super().__init__()
        size, hidden, figures = config.embedding_size, config.hidden_size, figures_read_by(config)
        self.register_buffer("centre", torch.zeros(figures))
        self.register_buffer("spread", torch.ones(figures))
        self.narrow = nn.Sequential(
            nn.LayerNorm(feature_size), nn.Dropout(0.5), nn.Linear(feature_size, NARROWED)
        )
        self.embed_glimpse = nn.Sequential(
            nn.Linear(NARROWED + len(Nearby._fields), size), nn.GELU()
        )
        self.embed_tile = nn.Sequential(nn.Linear(figures, hidden), nn.GELU())
        self.embed_phrase = nn.Embedding(len(Claim), hidden)
        self.gru = nn.GRUCell(hidden, hidden)
        self.attention = AdditiveAttention(size, hidden, config.attention_size)
        self.phrase = nn.Sequential(
            nn.Linear(2 * hidden + size, size), nn.GELU(), nn.Linear(size, len(Claim))
        )

    def start(self, features: Tensor, of_tile: Tensor, of_glimpses: Tensor) -> "Writing":
        """Each argument starts with tiles."""
        narrowed = self.narrow(features.to(self.centre))
        glimpses = self.embed_glimpse(torch.cat([narrowed, of_glimpses / 3], dim=2))
        return Writing(self, glimpses, self.embed_tile((of_tile - self.centre) / self.spread))


class Writing:
    """A batch of captions under way."""

    def __init__(self, decoder: CountedDecoder, glimpses: Tensor, tile: Tensor) -> None:
        self._decoder, self._glimpses, self._tile = decoder, glimpses, tile
        self._keys, self._hidden = decoder.attention.key(glimpses), tile

    def after(self, previous: Tensor) -> tuple[Tensor, Tensor]:
        """The next claim's logits, and its attention energies."""
        decoder = self._decoder
        self._hidden = decoder.gru(decoder.embed_phrase(previous), self._hidden)
        energies = decoder.attention(self._keys, self._hidden)
        seen = (energies.softmax(dim=1)[:, None] @ self._glimpses)[:, 0]
        return decoder.phrase(torch.cat([self._hidden, self._tile, seen], dim=1)), energies
