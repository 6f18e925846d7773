"""The agent's networks, cut into the pieces that scoring runs between two looks."""

from collections.abc import Callable, Sequence
from functools import cache

import torch
from torch import Tensor, nn

from napari_wheresee.agent.config import AgentConfig
from napari_wheresee.agent.graphs import PARTS, AgentGraphs
from napari_wheresee.agent.network import Agent
from napari_wheresee.networks.exporting import export_graph


class _Piece(nn.Module):
    """Holds some parts of an agent under their own names."""

    def __init__(self, agent: Agent, graph: str, compute: Callable[..., object]) -> None:
        super().__init__()
        for name in PARTS[graph]:
            self.add_module(name, agent.get_submodule(name))
        # In a tuple, or a module would be held a second time under this name.
        self._compute = (compute,)

    def forward(self, *values: Tensor) -> object:
        return self._compute[0](*values)


@cache
def export_agent(config: AgentConfig, classes: int) -> AgentGraphs:
    # Its weights are thrown away, and must not use up a training run's random numbers.
    with torch.random.fork_rng([]):
        agent = Agent(config, classes).eval().requires_grad_(False)

    def step(crops: Tensor, *state: Tensor) -> tuple[Tensor, ...]:
        features = agent.glimpse(crops)
        lower, upper = agent.core(features, (state[:2], state[2:]))
        return features, agent.score(upper[0]), agent.off_target(upper[0]), *lower, *upper

    side, (lower, upper) = config.glimpse_size // config.binning, config.core_sizes
    density = torch.zeros(2, config.context_size, config.context_size, 3)
    states = [(2, size) for size in (lower, lower, upper, upper)]
    pieces: dict[str, tuple[Callable[..., object], list[Sequence[int]]]] = {
        "context": (agent.context, [density.shape]),
        "location": (agent.location, [states[-1], agent.context(density).shape]),
        "step": (step, [(2, len(config.reductions), side, side, 3), *states]),
    }
    return AgentGraphs(
        **{
            graph: export_graph(_Piece(agent, graph, compute), shapes)
            for graph, (compute, shapes) in pieces.items()
        }
    )
