"""Learning again from glimpses already rendered, so that a GPU need not wait for new ones."""

from typing import NamedTuple

import torch
from torch import Tensor

from napari_wheresee.agent.network import Agent


class Seen(NamedTuple):
    """Glimpses with their truth. The first axis is tiles; crops and traits have steps next."""

    crops: Tensor
    traits: Tensor
    score: Tensor
    off_target: Tensor


class Replay:
    def __init__(self, capacity: int, flips: bool, vary_stains: bool) -> None:
        self._capacity, self._flips, self._vary_stains = capacity, flips, vary_stains
        self._kept: Seen | None = None
        self._added = 0

    def add(self, seen: Seen) -> None:
        seen = seen._replace(crops=seen.crops.half())
        if self._kept is None:
            self._kept = Seen(*(each.new_empty(self._capacity, *each.shape[1:]) for each in seen))
        count = len(seen.score)
        slots = (self._added + torch.arange(count, device=seen.score.device)) % self._capacity
        for kept, new in zip(self._kept, seen, strict=True):
            kept[slots] = new
        self._added += count

    def sample(self, count: int) -> Seen:
        """Return kept glimpses, turned, tinted and reordered so that they are not memorised."""
        assert self._kept is not None
        device = self._kept.score.device
        slots = torch.randint(min(self._added, self._capacity), (count,), device=device)
        crops, traits, score, off_target = (each[slots] for each in self._kept)
        if torch.rand(()) < 0.5:
            order = torch.randperm(crops.shape[1], device=device)
            crops, traits = crops[:, order], traits[:, order]
        if self._flips:
            crops = torch.cat([_orient(part, turn) for turn, part in enumerate(crops.chunk(8))])
        crops = crops.float()
        if self._vary_stains:
            crops = crops * (1 + 0.04 * torch.randn(count, 1, 1, 1, 1, 3, device=device))
        return Seen(crops, traits, score, off_target)


def reread(agent: Agent, crops: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Return the features, logits and off-target logits of a rollout that met these crops."""
    features = agent.glimpse(crops.flatten(0, 1)).unflatten(0, crops.shape[:2])
    state, hidden = agent.core.start(len(crops)), []
    for step in features.unbind(dim=1):
        state = agent.core(step, state)
        hidden.append(state[1][0])
    states = torch.stack(hidden, dim=1)
    return features, agent.score(states), agent.off_target(states)[..., 0]


def _orient(crops: Tensor, turn: int) -> Tensor:
    return (crops.flip(3) if turn >= 4 else crops).rot90(turn % 4, (3, 4))
