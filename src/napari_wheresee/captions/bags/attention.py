"""Bahdanau's additive attention."""

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

# Keys scored at once, so that memory does not multiply with the size of a bag.
CHUNK = 2048


class AdditiveAttention(nn.Module):
    def __init__(self, value_size: int, query_size: int, size: int) -> None:
        super().__init__()
        self.key = nn.Linear(value_size, size)
        self.query = nn.Linear(query_size, size)
        self.energy = nn.Linear(size, 1)

    def forward(self, keys: Tensor, query: Tensor) -> Tensor:
        """Return the energy of each of `keys`, which `self.key` makes once for a whole caption."""
        asked = self.query(query).unsqueeze(-2)
        if keys.shape[-2] <= CHUNK:
            return self._energies(keys, asked)
        chunks = keys.split(CHUNK, dim=-2)
        if torch.is_grad_enabled():
            # Or training would keep every key's activations for every word.
            parts = [checkpoint(self._energies, c, asked, use_reentrant=False) for c in chunks]
        else:
            parts = [self._energies(chunk, asked) for chunk in chunks]
        return torch.cat(parts, dim=-1)

    def _energies(self, keys: Tensor, asked: Tensor) -> Tensor:
        return self.energy(torch.tanh(keys + asked)).squeeze(-1)
