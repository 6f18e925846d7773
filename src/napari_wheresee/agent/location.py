"""The ways of choosing where to look. Each gives a logit for every cell of the tile's map."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from napari_wheresee.agent.choosing import VISIBLE_DAB
from napari_wheresee.agent.config import CONTEXT_STRIDE, AgentConfig
from napari_wheresee.tissue.stains import DAB

# The paper's head: its Gaussian's spread in half-widths of the tile, and the cells that it sees.
_SPREAD, _COARSE_CELLS = 0.22, 8
# The logit of a cell without DAB, for random looks on DAB.
_UNSTAINED = -30.0


class MapHead(nn.Module):
    """The Hadamard product of state and context, taken in each cell of the context map."""

    def __init__(self, config: AgentConfig) -> None:
        super().__init__()
        self.query = nn.Linear(config.core_sizes[1], config.context_width)
        self.logit = nn.Linear(config.context_width, 1, bias=False)

    def forward(self, hidden: Tensor, context: Tensor) -> Tensor:
        cells = context.flatten(2).transpose(1, 2)
        # The 1 lets the context choose the first look, when the state is still empty.
        return self.logit(cells * (1 + self.query(hidden))[:, None]).squeeze(-1)


class CoordinateHead(nn.Module):
    """The paper's head: state ⊙ context gives (x, y), the mean of a Gaussian over the cells."""

    centres: Tensor
    pooling: Tensor

    def __init__(self, config: AgentConfig) -> None:
        super().__init__()
        hidden, flat = config.core_sizes[1], config.context_width * _COARSE_CELLS**2
        self.summary = nn.Linear(flat, hidden) if config.context else None
        self.mean = nn.Linear(hidden, 2)
        steps = (torch.arange(config.cells) + 0.5) / config.cells * 2 - 1
        self.register_buffer("centres", torch.cartesian_prod(steps, steps), persistent=False)
        self.register_buffer("pooling", _pooling(config.cells), persistent=False)

    def forward(self, hidden: Tensor, context: Tensor) -> Tensor:
        if self.summary is not None:
            coarse = self.pooling @ context @ self.pooling.T
            hidden = hidden * torch.relu(self.summary(coarse.flatten(1)))
        offsets = self.centres - torch.tanh(self.mean(hidden))[:, None]
        return -offsets.square().sum(dim=2) / (2 * _SPREAD**2)


def _pooling(cells: int) -> Tensor:
    """Return adaptive average pooling as a matrix, since its uneven sizes cannot be exported."""
    matrix = torch.zeros(_COARSE_CELLS, cells)
    for place, row in enumerate(matrix):
        span = row[place * cells // _COARSE_CELLS : math.ceil((place + 1) * cells / _COARSE_CELLS)]
        span[:] = 1 / len(span)
    return matrix


class RandomHead(nn.Module):
    """The baselines: any cell, or any cell that shows DAB. `context` is the tile's density."""

    def __init__(self, config: AgentConfig) -> None:
        super().__init__()
        self._on_dab = config.location == "random-dab"

    def forward(self, hidden: Tensor, context: Tensor) -> Tensor:
        brown = (context[..., 2] - context[..., 0]).clamp(min=0) / float(DAB[2] - DAB[0])
        cells = F.avg_pool2d(brown[:, None], CONTEXT_STRIDE).flatten(1)
        return _UNSTAINED * self._on_dab * (cells < VISIBLE_DAB).float()


HEADS = {
    "map": MapHead,
    "coordinates": CoordinateHead,
    "random": RandomHead,
    "random-dab": RandomHead,
}
