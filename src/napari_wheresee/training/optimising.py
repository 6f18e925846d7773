"""The device, the first weights, the optimiser and its schedule."""

import math

import torch
from torch import nn

from napari_wheresee.errors import WhereSeeError
from napari_wheresee.training.config import TrainingConfig

_WARM_UP = 0.03


def choose_device(name: str | None = None) -> torch.device:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    usable = [*(each for each, there in present.items() if there), "cpu"]
    if name and name not in usable:
        raise WhereSeeError(f"There is no {name} device here; choose {' or '.join(usable)}.")
    torch.backends.cudnn.deterministic = True
    return torch.device(name or usable[0])


def initialise(networks: nn.Module, spread: float) -> None:
    """As the paper does: Gaussian weights and no biases."""
    for module in networks.modules():
        if not isinstance(module, nn.BatchNorm2d):
            for weights in module.parameters(recurse=False):
                nn.init.normal_(weights, std=spread) if weights.ndim > 1 else weights.data.zero_()


def optimiser_for(networks: nn.Module, config: TrainingConfig) -> torch.optim.Optimizer:
    weights = networks.parameters()
    if config.optimiser == "momentum":
        return torch.optim.SGD(weights, config.learning_rate, config.momentum)
    return torch.optim.AdamW(weights, betas=(config.momentum, 0.99), weight_decay=0.02)


def rate_at(done: float, config: TrainingConfig) -> float:
    """`done` is the share of the run."""
    if config.schedule == "exponential":
        periods = done * config.episodes / config.decay_episodes
        return float(config.learning_rate * config.decay**periods)
    return config.learning_rate * min(done / _WARM_UP, (1 + math.cos(math.pi * done)) / 2)
