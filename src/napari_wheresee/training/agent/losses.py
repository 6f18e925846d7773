"""The terms that the agent is trained on. Equation numbers are the paper's."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from napari_wheresee.agent.choosing import FORBIDDEN
from napari_wheresee.agent.config import CONTEXT_STRIDE, AgentConfig
from napari_wheresee.agent.episode import Episode, cell_offsets
from napari_wheresee.training.agent.replay import Seen
from napari_wheresee.training.config import TrainingConfig
from napari_wheresee.training.data.synthetic.scene import Truth
from napari_wheresee.training.data.synthetic.staining import TRAIT_CLASSES, UNKNOWN, Content

# Keeps the deciding cells of real tiles, whose contents are unknown, in the running.
_LEAST_COVER = 0.02
# So that the last looks still go to tumour.
_LEAST_WORTH = 0.04


class Targets(NamedTuple):
    """A batch of `Truth`."""

    score: Tensor
    off_target: Tensor
    traits: Tensor
    deciding: Tensor
    relevant: Tensor
    contents: Tensor

    @classmethod
    def of(cls, truths: Sequence[Truth], device: torch.device) -> "Targets":
        columns = (np.stack([getattr(truth, name) for truth in truths]) for name in cls._fields)
        return cls(*(torch.from_numpy(column).to(device) for column in columns))

    def traits_at(self, cells: Tensor) -> Tensor:
        return self.traits.take_along_dim(cells[..., None], dim=1)

    def shares_of(self, contents: Tensor) -> Tensor:
        """Return how much of each map cell is known to show each of `contents` (tiles × kinds)."""
        shown = self.contents[:, None] == contents[..., None, None].to(self.contents)
        return F.avg_pool2d(shown.float(), CONTEXT_STRIDE)


def reading(
    trait_logits: Tensor, logits: Tensor, off_target: Tensor, seen: Seen, config: TrainingConfig
) -> dict[str, Tensor]:
    """Return the weighted terms on what the agent makes of its glimpses."""
    return {
        "classification": classification(logits, off_target, seen, config.label_smoothing),
        "score_distance": config.score_distance_weight * score_distance(logits, seen),
        "traits": config.trait_weight * traits(trait_logits, seen.traits),
    }


def looking(
    episode: Episode, targets: Targets, explore: Tensor, config: TrainingConfig
) -> dict[str, Tensor]:
    """Return the weighted terms on where the agent takes its glimpses."""
    policy, baseline = reinforce(episode, targets, explore)
    entropy = -(episode.log_policy.exp() * episode.log_policy).sum(dim=2).mean()
    worth = worth_of_looks(episode, targets, config)
    terms = {
        "policy": config.policy_weight * policy,
        "baseline": config.policy_weight * baseline,
        "overlap": config.overlap_weight * overlap(episode, config.agent),
        "entropy": -config.entropy_weight * entropy,
        "guide": config.guide_weight * (worth * guide(episode, targets)).mean(),
    }
    if config.coverage_weight:
        terms["coverage"] = config.coverage_weight * (worth * coverage(episode, targets)).mean()
    return terms


def classification(logits: Tensor, off_target: Tensor, seen: Seen, smoothing: float) -> Tensor:
    """Return the loss over all looks, the last above all. Smoothing favours nearby grades."""
    apart = (torch.arange(logits.shape[2], device=logits.device) - seen.score[:, None]).abs()
    wanted = (smoothing / 2) ** apart
    wanted = wanted / wanted.sum(dim=1, keepdim=True)
    # Off-target brown has no score. Taught as 0, it would make doubtful membranes negative.
    wrong = -(wanted[:, None] * logits.log_softmax(dim=2)).sum(dim=2) * ~seen.off_target[:, None]
    strays = seen.off_target[:, None].expand_as(off_target).float()
    wrong = wrong + F.binary_cross_entropy_with_logits(off_target, strays, reduction="none")
    return wrong.mean() / 2 + wrong[:, -1].mean() / 2


def is_right(episode: Episode, targets: Targets) -> Tensor:
    """Return which answers are right, as tiles × steps. Off-target brown must be refused."""
    scored_right = episode.logits.argmax(dim=2) == targets.score[:, None]
    return torch.where(targets.off_target[:, None], episode.off_target > 0, scored_right)


def reinforce(episode: Episode, targets: Targets, explore: Tensor) -> tuple[Tensor, Tensor]:
    """Return equations 5, 6 and 10 with γ = 1 and returns per step, and the baseline's error."""
    rewards = is_right(episode, targets).float()
    returns = rewards.flip(1).cumsum(dim=1).flip(1) / rewards.shape[1]
    taken = episode.log_policy.take_along_dim(episode.cells[..., None], dim=2)[..., 0]
    advantage = (returns - episode.baseline).detach() * explore[:, None]
    return -(taken * advantage).sum(dim=1).mean(), F.mse_loss(episode.baseline, returns)


def score_distance(logits: Tensor, seen: Seen) -> Tensor:
    """Return equation 12 as an expectation over the predicted scores: argmax has no gradient."""
    probabilities = logits[:, -1].softmax(dim=1)
    grades = torch.arange(probabilities.shape[1], device=logits.device)
    distances = (probabilities * (grades - seen.score[:, None]).abs()).sum(dim=1)
    return (distances * ~seen.off_target).mean()


def overlap(episode: Episode, config: AgentConfig) -> Tensor:
    """Return equation 11 on the wide crops, as an expectation over where each look might go."""
    reach = config.widest_field / config.cell_size
    shared = (1 - cell_offsets(episode.cells, config) / reach).clamp(min=0).prod(dim=0)
    with_earlier = shared.cumsum(dim=1) - shared
    pairs = max(1, config.glimpses * (config.glimpses - 1) // 2)
    return (episode.log_policy.exp() * with_earlier).sum(dim=(1, 2)).mean() / pairs


def worth_of_looks(episode: Episode, targets: Targets, config: TrainingConfig) -> Tensor:
    """Return each look's weight, as tiles × steps with a mean of 1. With equal weights the agent
    stays on the stain that it has found, which most often decides, and misses a stronger focus."""
    found = targets.deciding.gather(1, episode.cells).float()
    worth = (config.repeat_weight ** (found.cumsum(dim=1) - found)).clamp(min=_LEAST_WORTH)
    worth = worth * (1 + config.grade_weight * targets.score[:, None])
    return worth / worth.mean()


def guide(episode: Episode, targets: Targets) -> Tensor:
    """Return −log of the chance of looking at an open deciding cell, or else a relevant one."""
    is_open = episode.is_open
    reachable = targets.deciding[:, None] & is_open
    reachable |= targets.relevant[:, None] & is_open & ~reachable.any(dim=2, keepdim=True)
    chance = episode.log_policy.masked_fill(~reachable, FORBIDDEN).logsumexp(dim=2)
    return -chance * reachable.any(dim=2)


def content(logits: Tensor, targets: Targets) -> Tensor:
    """Return the loss in naming what each map cell shows. It teaches far more than six looks."""
    shares = targets.shares_of(torch.arange(len(Content))[None])
    return -(shares * logits.log_softmax(dim=1)).sum(dim=1).mean()


def coverage(episode: Episode, targets: Targets) -> Tensor:
    """Return the cross-entropy with all open deciding cells, above all those amid deciding tumour.
    `guide` is satisfied by any one, even at the rim of a focus."""
    wanted = torch.where(targets.off_target, Content.OFF_TARGET, Content.UNSTAINED + targets.score)
    around = F.avg_pool2d(targets.shares_of(wanted[:, None]), 3, 1, 1).flatten(1)
    weights = ((around + _LEAST_COVER) * targets.deciding)[:, None] * episode.is_open
    return -(F.normalize(weights, p=1, dim=2) * episode.log_policy).sum(dim=2)


def traits(logits: Tensor, truth: Tensor) -> Tensor:
    heads = logits.flatten(0, 1).split(list(TRAIT_CLASSES), dim=1)
    errors = [
        F.cross_entropy(head, wanted, ignore_index=UNKNOWN, reduction="none").mean()
        for head, wanted in zip(heads, truth.flatten(0, 1).unbind(dim=1), strict=True)
    ]
    return torch.stack(errors).sum()
