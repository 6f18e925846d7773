"""The agent's training loop."""

import math
from collections.abc import Callable

import numpy as np
import torch
from torch import nn

from napari_wheresee.agent.episode import rollout
from napari_wheresee.agent.network import Agent
from napari_wheresee.training.checkpoint import Checkpoint
from napari_wheresee.training.config import TrainingConfig
from napari_wheresee.training.labels import CLASSES
from napari_wheresee.training.losses import Targets, weighted_terms
from napari_wheresee.training.scenes import SceneMaker
from napari_wheresee.training.synthetic.staining import TRAIT_CLASSES

# Stage, work done, work in all, and the latest figures.
Report = Callable[[str, int, int, dict[str, float]], object]

_SAVE_EVERY = 50
_WARM_UP = 0.03
# A step's batch holds only first looks, or only last ones, so its statistics are not those
# that scoring will use. So most of the run is trained on the fixed ones.
_FIXED_STATISTICS_FROM = 0.12


def train_agent(
    scenes: SceneMaker, config: TrainingConfig, checkpoint: Checkpoint, report: Report
) -> Agent:
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    torch.manual_seed(config.seed)
    agent = Agent(config.agent, len(CLASSES))
    trait_head = nn.Linear(config.agent.feature_size, sum(TRAIT_CLASSES))
    networks = nn.ModuleList([agent, trait_head]).to(device)
    for module in networks.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.momentum = 0.02
    optimiser = torch.optim.AdamW(networks.parameters(), weight_decay=0.02)
    steps = math.ceil(config.episodes / config.batch_size)

    for step in range(checkpoint.restore(networks, optimiser), steps):
        # Seeded by step, so that a resumed run repeats an unbroken one.
        rng = np.random.default_rng([config.seed, step])
        torch.manual_seed(int(rng.integers(2**31)))
        done = (step + 0.5) / steps
        rate = config.learning_rate * min(done / _WARM_UP, (1 + math.cos(math.pi * done)) / 2)
        optimiser.param_groups[0]["lr"] = rate
        networks.train(done < _FIXED_STATISTICS_FROM)

        batch = [scenes.make(rng, config.real_share) for _ in range(config.batch_size)]
        targets = Targets.of([scene.truth for scene in batch], device)
        explore = torch.rand(len(batch), device=device) < config.exploring_share
        episode = rollout(agent, batch, explore)
        terms = weighted_terms(episode, trait_head(episode.features), targets, explore, config)
        optimiser.zero_grad()
        torch.stack(list(terms.values())).sum().backward()
        nn.utils.clip_grad_norm_(networks.parameters(), 3)
        optimiser.step()

        right = episode.logits[:, -1].argmax(dim=1) == targets.score
        figures = {"right": right.float().mean(), **terms}
        if (step + 1) % _SAVE_EVERY == 0 or step + 1 == steps:
            checkpoint.save(networks, optimiser, step + 1)
        report("agent", step + 1, steps, {name: value.item() for name, value in figures.items()})
    return agent.eval().requires_grad_(False)
