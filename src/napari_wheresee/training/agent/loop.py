"""The agent's training loop."""

import math
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from napari_wheresee.agent.episode import rollout
from napari_wheresee.agent.network import Agent
from napari_wheresee.common.progress import Progress
from napari_wheresee.training.agent import losses, optimising
from napari_wheresee.training.agent.curves import Curves
from napari_wheresee.training.agent.replay import Replay, Seen, reread
from napari_wheresee.training.checkpoint import Checkpoint
from napari_wheresee.training.config import TrainingConfig
from napari_wheresee.training.data.batches import Batches
from napari_wheresee.training.data.synthetic.staining import TRAIT_CLASSES, Content

Validate = Callable[[Agent], dict[str, float]]

SAVE_EVERY = 50
_VALIDATIONS = 10
# A step's batch holds only first looks, or only last ones, so its statistics are not those
# that scoring will use. So they are fixed from this share of the run on.
_FIXED_STATISTICS_FROM = 0.12
# The context's batch is of whole tiles, so it has no such bias.
_FIXED_CONTEXT_FROM = 0.8


def train_agent(
    batches: Batches,
    config: TrainingConfig,
    checkpoint: Checkpoint,
    progress: Progress,
    device: torch.device,
    validate: Validate | None = None,
) -> Agent:
    steps = math.ceil(config.episodes / config.batch_size)
    torch.manual_seed(config.seed)
    agent = Agent(config.agent, len(config.classes))
    trait_head = nn.Linear(config.agent.feature_size, sum(TRAIT_CLASSES))
    networks = nn.ModuleList([agent, trait_head])
    if config.content_weight:
        networks.append(content_head := nn.Conv2d(config.agent.context_width, len(Content), 1))
    if config.initial_spread:
        optimising.initialise(networks, config.initial_spread)
    if config.start_from:
        optimising.take_over(agent, config.start_from)
    if config.fixed_reading:
        agent.reading.requires_grad_(False)
    for module in networks.to(device).modules():
        if isinstance(module, nn.BatchNorm2d):
            module.momentum = float(np.clip(6 / (_FIXED_STATISTICS_FROM * steps), 0.02, 0.3))
    optimiser = optimising.optimiser_for(networks, config)
    replay = Replay(max(config.replay_memory, config.batch_size), config.flips, config.vary_stains)
    first = checkpoint.restore(networks, optimiser)
    curves = Curves(checkpoint.path.parent, first * config.batch_size)

    def descend(terms: dict[str, Tensor]) -> None:
        optimiser.zero_grad()
        torch.stack(list(terms.values())).sum().backward()
        nn.utils.clip_grad_norm_(networks.parameters(), 3)
        optimiser.step()

    for step in range(first, steps):
        # Seeded by step, so that a resumed run repeats an unbroken one.
        torch.manual_seed(int(np.random.default_rng([config.seed, step]).integers(2**31)))
        done = (step + 0.5) / steps
        optimiser.param_groups[0]["lr"] = optimising.rate_at(done, config)
        networks.train(done < _FIXED_STATISTICS_FROM and not config.start_from)
        if config.agent.deep_context:
            agent.context.train(done < _FIXED_CONTEXT_FROM)

        fields, truths = batches.batch(step)
        targets = losses.Targets.of(truths, device)
        explore = torch.rand(len(truths), device=device) < config.exploring_share
        context = agent.context(torch.from_numpy(fields.contexts).to(device))
        episode = rollout(agent, fields, explore, keep_crops=config.replays > 0, context=context)
        batches.get_ready(step + 1)
        seen = Seen(episode.crops, targets.traits_at(episode.cells), *targets[:2])
        read = (trait_head(episode.features), episode.logits, episode.off_target)
        terms = losses.reading(*read, seen, config)
        terms |= losses.looking(episode, targets, explore, config)
        if config.content_weight:
            terms["content"] = config.content_weight * losses.content(
                content_head(context), targets
            )
        descend(terms)
        if config.replays:
            replay.add(seen)
        for _ in range(config.replays):
            seen = replay.sample(config.batch_size)
            features, logits, off_target = reread(agent, seen.crops)
            descend(losses.reading(trait_head(features), logits, off_target, seen, config))

        terms["right"] = losses.is_right(episode, targets)[:, -1].float().mean()
        figures = dict(zip(terms, torch.stack(list(terms.values())).tolist(), strict=True))
        last = step + 1 == steps
        if validate and (last or (step + 1) % max(SAVE_EVERY, steps // _VALIDATIONS) == 0):
            figures |= validate(agent.eval())
        curves.note(figures)
        if last or (step + 1) % SAVE_EVERY == 0:
            curves.write((step + 1) * config.batch_size)
            checkpoint.save(networks, optimiser, step + 1)
        progress("agent", step + 1, steps, figures)
    curves.draw()
    return agent.eval().requires_grad_(False)
