"""The paper's ablations, each trained from nothing on the focus task at the same budget.

Usage: python benchmarks/ablations.py RUNS [--episodes N] [--only WORDS]
RUNS is the folder of `recipes/train-her2`, or a new one. A broken-off run carries on.
"""

import argparse
from pathlib import Path

import focus
import numpy as np
from common import DATA, require_data
from focus import agent_data

from napari_wheresee.agent.network import Agent
from napari_wheresee.common.progress import unreported
from napari_wheresee.networks.devices import choose_device
from napari_wheresee.training.agent.loop import train_agent
from napari_wheresee.training.checkpoint import Checkpoint
from napari_wheresee.training.config import PRESETS, Settings, TrainingConfig, merge_settings

from bundled_training.stored import StoredBatches, StoredField, StoredTile

TRAINED, TESTED = 600, 500
COMMON = agent_data.CONFIG.model_dump() | {"batch_size": 16}
NO_INHIBITION: Settings = {"overlap_weight": 0, "agent": {"inhibition": "none"}}
AS_PUBLISHED: Settings = {
    **{"optimiser": "momentum", "learning_rate": 0.001},
    **{"schedule": "exponential", "initial_spread": 0.01},
}
# Each with its settings, and the accuracy that the paper gives it in Table I.
VARIANTS: dict[str, tuple[Settings, float | None]] = {
    "full": ({}, None),
    "random glimpses": (merge_settings(NO_INHIBITION, {"agent": {"location": "random"}}), 74.3),
    "random glimpses on DAB": (
        merge_settings(NO_INHIBITION, {"agent": {"location": "random-dab"}}),
        76.4,
    ),
    "no inhibition": (NO_INHIBITION, 75.3),
    "no context": ({"agent": {"location": "coordinates", "context": False}}, 65.2),
    "the paper's preset": (PRESETS["paper"], 79.4),
    "the same, with the paper's optimiser and first weights": (
        PRESETS["paper"] | AS_PUBLISHED,
        None,
    ),
}


def outcomes(
    config: TrainingConfig, trained: list[StoredTile], tested: list[StoredTile], folder: Path
) -> np.ndarray:
    """For each tested tile: its score, whether it was right, overlap, looks on the focus, and
    whether the same network is right with random looks."""
    checkpoint = Checkpoint(folder / "checkpoint.safetensors", config.model_dump_json())
    with StoredBatches(trained.__getitem__, config, len(trained)) as batches:
        agent = train_agent(batches, config, checkpoint, unreported, choose_device())
    at_random = config.agent.model_copy(update={"location": "random", "inhibition": "close"})
    blind = Agent(at_random, len(config.classes)).eval()
    blind.reading.load_state_dict(agent.reading.state_dict())
    own, random = (
        focus.episodes(each, (StoredField(tile, config.agent) for tile in tested))
        for each in (agent, blind)
    )
    rows = [
        (
            truth.score,
            int(episode.logits[-1].argmax()) == truth.score,
            focus.overlap(episode, config.agent),
            truth.deciding[episode.cells.numpy()].mean(),
            int(by_chance.logits[-1].argmax()) == truth.score,
        )
        for (truth, episode), (_, by_chance) in zip(own, random, strict=True)
    ]
    return np.array(rows).T


def with_interval(values: np.ndarray) -> str:
    """The mean as a percentage, and its 95% interval over the tiles."""
    return f"{100 * values.mean():.0f} ± {196 * values.std() / len(values) ** 0.5:.0f}"


def main(runs: Path, episodes: int, only: str) -> None:
    agent_data.prepare(DATA, runs)
    trained = list(focus.painted_tiles(runs, "training", TRAINED))
    tested = list(focus.painted_tiles(runs, "test", TESTED))
    print(
        "| variant | 0 | 1+ | 2+ | 3+ | all | against full | against its own random looks", end=""
    )
    print(" | on the focus | overlap | paper |")
    full = None
    for number, (name, (changes, paper)) in enumerate(VARIANTS.items()):
        if only not in name:
            continue
        config = TrainingConfig.of(merge_settings(COMMON, changes) | {"episodes": episodes})
        folder = runs / "ablations" / str(number)
        scores, right, overlap, on_focus, by_chance = outcomes(config, trained, tested, folder)
        full = full if number else right
        cells = [f"{100 * right[scores == score].mean():.0f}" for score in range(4)]
        cells += [with_interval(right), with_interval(right - full) if number and not only else ""]
        cells += [with_interval(right - by_chance)]
        cells += [f"{100 * on_focus[scores > 0].mean():.0f}", f"{100 * overlap.mean():.1f}"]
        print(f"| {name} | {' | '.join(cells)} | {paper or ''} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path)
    parser.add_argument("--episodes", type=int, default=16_000)
    parser.add_argument("--only", default="", help="the variants whose names hold this")
    require_data()
    main(**vars(parser.parse_args()))
