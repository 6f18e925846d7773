"""The agent's three graphs, which scoring runs in turn."""

from typing import NamedTuple

from napari_wheresee.networks.graph import Graph
from napari_wheresee.networks.weights import Arrays, MisfitError

# The parts of the agent whose weights each graph uses. Only training uses the baseline.
PARTS = {
    "context": ("context",),
    "location": ("location",),
    "step": ("glimpse", "core", "score", "off_target"),
}


class AgentGraphs(NamedTuple):
    """The exported graphs, which depend on the agent's settings and classes, not its weights."""

    context: bytes
    location: bytes
    step: bytes

    def with_weights(self, arrays: Arrays) -> list[Graph]:
        part_of = {name: name.partition(".")[0] for name in arrays}
        if unknown := {*part_of.values()}.difference(["baseline"], *PARTS.values()):
            raise MisfitError(*unknown)
        return [
            Graph(
                exported, {name: arrays[name] for name in arrays if part_of[name] in PARTS[graph]}
            )
            for graph, exported in self._asdict().items()
        ]
