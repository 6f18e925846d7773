"""The one rollout, for training and for scoring."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from napari_wheresee.agent.config import AgentConfig
from napari_wheresee.agent.field import Field, open_cells, point_of
from napari_wheresee.agent.network import Agent

_FORBIDDEN = -1e4


class Episode(NamedTuple):
    """Each tensor starts with tiles × steps. Maps are flattened row by row."""

    cells: Tensor
    log_policy: Tensor
    # The cells that each step closed to the later ones.
    inhibited: Tensor
    features: Tensor
    logits: Tensor
    off_target: Tensor
    # The reward expected before each step.
    baseline: Tensor


def rollout(agent: Agent, fields: Sequence[Field], explore: Tensor | None = None) -> Episode:
    """Look at a batch of tiles. Those marked in `explore` sample; the rest take the best cell."""
    config = agent.config

    def batch(arrays: list[np.ndarray]) -> Tensor:
        return torch.from_numpy(np.stack(arrays)).to(agent.device)

    context = agent.context(batch([field.context for field in fields])).flatten(2).transpose(1, 2)
    on_image = batch([open_cells(field.visible, config).ravel() for field in fields])
    inhibition = torch.where(on_image, 0.0, torch.inf)
    state = agent.core.start(len(fields))
    steps = []
    for _ in range(config.glimpses):
        hidden = state[1][0]
        # On an image too small for six separate looks, the least inhibited cells reopen.
        closed = inhibition > inhibition.amin(dim=1, keepdim=True)
        log_policy = agent.location(hidden, context).masked_fill(closed, _FORBIDDEN).log_softmax(1)
        cells = log_policy.argmax(dim=1)
        if explore is not None:
            cells = torch.where(explore, torch.multinomial(log_policy.exp(), 1)[:, 0], cells)
        looks = [
            field.look(*point_of(cell, field.visible, config))
            for field, cell in zip(fields, cells.tolist(), strict=True)
        ]
        features = agent.glimpse(batch(looks))
        state = agent.core(features, state)
        nearness = (config.inhibition_radius + 1 - cell_offsets(cells, config).amax(0)).clamp(min=0)
        inhibition = inhibition + nearness
        steps.append(
            Episode(
                cells=cells,
                log_policy=log_policy,
                inhibited=(nearness > 0) & on_image,
                features=features,
                logits=agent.score(state[1][0]),
                off_target=agent.off_target(state[1][0])[:, 0],
                baseline=agent.baseline(hidden.detach())[:, 0],
            )
        )
    return Episode(*(torch.stack(values, dim=1) for values in zip(*steps, strict=True)))


def cell_offsets(cells: Tensor, config: AgentConfig) -> Tensor:
    """Rows and columns between each given cell and every cell: 2 × cells.shape × map."""
    every, given = torch.arange(config.cells**2, device=cells.device), cells[..., None]
    side = config.cells
    return torch.stack([every // side - given // side, every % side - given % side]).abs()
