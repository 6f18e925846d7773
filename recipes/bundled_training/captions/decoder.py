"""An attention GRU that starts from a tile's figures, and attends to its glimpses as it writes."""

from pathlib import Path

import torch
from torch import Tensor, nn

from napari_wheresee.captions.bags.attention import AdditiveAttention
from napari_wheresee.captions.tiles.claims import KINDS, Claim
from napari_wheresee.captions.tiles.facts import FIGURES
from napari_wheresee.networks.exporting import export_graph
from napari_wheresee.networks.weights import arrays_of, write_weights

# How many numbers `Observed.inputs` gives of each glimpse, and of all of them.
_OF_A_GLIMPSE, _OF_THE_LOOK = 9, 21
_SIZE, _HIDDEN = 96, 48


class TileDecoder(nn.Module):
    # Of the counts of the training tiles.
    centre: Tensor
    spread: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(FIGURES))
        self.register_buffer("spread", torch.ones(FIGURES))
        self.embed_glimpse = nn.Sequential(
            nn.Linear(_OF_A_GLIMPSE, _SIZE), nn.GELU(), nn.Linear(_SIZE, _SIZE), nn.GELU()
        )
        self.embed_tile = nn.Sequential(nn.Linear(_OF_THE_LOOK + FIGURES, _HIDDEN), nn.GELU())
        self.embed_claim = nn.Embedding(len(Claim), _HIDDEN)
        self.gru = nn.GRUCell(_HIDDEN, _HIDDEN)
        self.attention = AdditiveAttention(_SIZE, _HIDDEN, _HIDDEN)
        self.claim = nn.Sequential(
            nn.Linear(2 * _HIDDEN + _SIZE, _SIZE), nn.GELU(), nn.Linear(_SIZE, len(Claim))
        )

    def forward(
        self, of_glimpses: Tensor, of_look: Tensor, of_count: Tensor, allowed: Tensor
    ) -> tuple[Tensor, ...]:
        """Return each kind's chosen claim, its logits and its attention.

        `allowed` is tiles × kinds × claims. Training allows only the claim that it goes on from.
        """
        of_count = (of_count - self.centre) / self.spread * of_look[:, :1]
        hidden = tile = self.embed_tile(torch.cat([of_look, of_count], dim=1))
        glimpses = self.embed_glimpse(of_glimpses)
        keys, claim, steps = self.attention.key(glimpses), (0 * tile[:, 0]).long(), []
        for kind in range(len(KINDS)):
            hidden = self.gru(self.embed_claim(claim), hidden)
            attention = self.attention(keys, hidden).softmax(dim=1)
            seen = (attention[:, None] @ glimpses)[:, 0]
            logits = self.claim(torch.cat([hidden, tile, seen], dim=1))
            claim = (logits + 1e4 * allowed[:, kind]).argmax(dim=1)
            steps.append((claim, logits, attention))
        return tuple(torch.stack(each, dim=1) for each in zip(*steps, strict=True))


def write_decoder(decoder: TileDecoder, weights: Path) -> None:
    shapes = (2, 6, _OF_A_GLIMPSE), (2, _OF_THE_LOOK), (2, FIGURES), (2, len(KINDS), len(Claim))
    write_weights(arrays_of(decoder), weights)
    weights.with_suffix(".onnx").write_bytes(export_graph(decoder, shapes, varying=(0, 1)))
