"""The rollout of training, which samples and keeps gradients. `scorer` has that of scoring."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from napari_wheresee.agent.choosing import FORBIDDEN, draw_noise, too_pale_for_first_look
from napari_wheresee.agent.config import CONTEXT_STRIDE, AgentConfig
from napari_wheresee.agent.field import Field, FieldList, Fields, open_cells, point_of
from napari_wheresee.agent.network import Agent


class Episode(NamedTuple):
    """A rollout's steps. Each tensor starts with tiles × steps; maps are flattened row by row."""

    cells: Tensor
    log_policy: Tensor
    # The cells that each step inhibited.
    inhibited: Tensor
    crops: Tensor
    features: Tensor
    logits: Tensor
    off_target: Tensor
    # The reward expected before each step.
    baseline: Tensor

    @property
    def is_open(self) -> Tensor:
        """The cells that each step could choose."""
        return self.log_policy > FORBIDDEN / 2

    def of_each_tile(self) -> list["Episode"]:
        return [Episode(*values) for values in zip(*(each.cpu() for each in self), strict=True)]


def rollout(
    agent: Agent,
    fields: Sequence[Field] | Fields,
    explore: Tensor | None = None,
    *,
    keep_crops: bool = True,
    context: Tensor | None = None,
) -> Episode:
    """Look at a batch of tiles. Those marked in `explore` sample; the rest take the best cell.

    `context` is the context network's output, if the caller has it already.
    """
    config, device = agent.config, agent.device
    tiles = FieldList(fields) if isinstance(fields, Sequence) else fields
    density = torch.from_numpy(tiles.contexts).to(device)
    allowed = np.stack([open_cells(visible, config).ravel() for visible in tiles.visible])
    on_image = torch.from_numpy(allowed).to(device)
    blind = config.location.startswith("random")
    is_lucky = blind or config.random_first_look
    noise = torch.from_numpy(draw_noise(tiles.contexts, config)).to(device) if is_lucky else None

    context = agent.context(density) if context is None else context
    visits = torch.zeros(on_image.shape, device=device)
    state = agent.core.start(len(density))
    steps = []
    for step in range(config.glimpses):
        hidden = state[1][0]
        if step and config.inhibition == "blank":
            context = agent.context(_blank_visited(density, visits > 0, config))
        by_chance = blind or (config.random_first_look and not step)
        preference = agent.location(hidden, context) if blind or not by_chance else 0 * visits
        closed = _closed_cells(visits if config.inhibition == "close" else 0 * visits, on_image)
        if config.first_look_brown and not (step or by_chance):
            pale = too_pale_for_first_look(tiles.contexts, allowed, config)
            closed |= torch.from_numpy(pale).to(device)
        log_policy = preference.masked_fill(closed, FORBIDDEN).log_softmax(dim=1)
        if noise is not None and by_chance:
            cells = (log_policy + noise[:, step]).argmax(dim=1)
        else:
            cells = log_policy.argmax(dim=1)
            if explore is not None:
                cells = torch.where(explore, torch.multinomial(log_policy.exp(), 1)[:, 0], cells)
        places = zip(cells.tolist(), tiles.visible, strict=True)
        looks = tiles.look([point_of(cell, visible, config) for cell, visible in places])
        crops = torch.from_numpy(looks).to(device)
        features = agent.glimpse(crops)
        state = agent.core(features, state)
        nearness = (config.inhibition_radius + 1 - cell_offsets(cells, config).amax(0)).clamp(min=0)
        visits = visits + nearness
        steps.append(
            Episode(
                cells=cells,
                log_policy=log_policy,
                inhibited=(nearness > 0) & on_image,
                crops=crops if keep_crops else crops[:, :0],
                features=features,
                logits=agent.score(state[1][0]),
                off_target=agent.off_target(state[1][0])[:, 0],
                baseline=agent.baseline(hidden.detach())[:, 0],
            )
        )
    return Episode(*(torch.stack(values, dim=1) for values in zip(*steps, strict=True)))


def cell_offsets(cells: Tensor, config: AgentConfig) -> Tensor:
    """Return the rows and columns from each given cell to every cell: 2 × cells.shape × map."""
    side, given = config.cells, cells[..., None]
    steps = torch.arange(side, device=cells.device)
    rows, columns = (steps - given // side).abs(), (steps - given % side).abs()
    return torch.stack(torch.broadcast_tensors(rows[..., None], columns[..., None, :])).flatten(-2)


def _closed_cells(visits: Tensor, on_image: Tensor) -> Tensor:
    """Return the closed cells. If an image is too small for all looks, the least inhibited open."""
    inhibition = torch.where(on_image, visits, torch.inf)
    return inhibition > inhibition.amin(dim=1, keepdim=True)


def _blank_visited(density: Tensor, visited: Tensor, config: AgentConfig) -> Tensor:
    cells = visited.view(-1, config.cells, config.cells)
    pixels = cells.repeat_interleave(CONTEXT_STRIDE, 1).repeat_interleave(CONTEXT_STRIDE, 2)
    return density.masked_fill(pixels[..., None], 0)
