"""The first weights, the optimiser and its schedule."""

import math

import torch
from torch import nn

from napari_wheresee.agent.network import Agent
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.models.folder import load_model
from napari_wheresee.training.config import BUNDLED_NAME, TrainingConfig

_WARM_UP = 0.03


def initialise(networks: nn.Module, spread: float) -> None:
    """Set Gaussian weights and zero biases, as the paper does."""
    for module in networks.modules():
        if not isinstance(module, nn.BatchNorm2d):
            for weights in module.parameters(recurse=False):
                nn.init.normal_(weights, std=spread) if weights.ndim > 1 else weights.data.zero_()


def take_over(agent: Agent, folder: str) -> None:
    """Load another model's weights, but for its last layer if the number of classes differs."""
    weights = load_model(None if folder == BUNDLED_NAME else folder).agent.state_dict()
    if weights["score.bias"].shape != agent.score.bias.shape:
        weights |= agent.score.state_dict(prefix="score.")
    try:
        agent.load_state_dict(weights)
    except RuntimeError as error:
        raise WhereSeeError(
            f"Cannot start from {folder}: its network differs from the settings under [agent]."
        ) from error


def optimiser_for(networks: nn.Module, config: TrainingConfig) -> torch.optim.Optimizer:
    weights = networks.parameters()
    if config.optimiser == "momentum":
        return torch.optim.SGD(weights, config.learning_rate, config.momentum)
    return torch.optim.AdamW(weights, betas=(config.momentum, 0.99), weight_decay=0.02)


def rate_at(done: float, config: TrainingConfig) -> float:
    """Return the learning rate once the share `done` of the run has passed."""
    if config.schedule == "exponential":
        periods = done * config.episodes / config.decay_episodes
        return float(config.learning_rate * config.decay**periods)
    return config.learning_rate * min(done / _WARM_UP, (1 + math.cos(math.pi * done)) / 2)
