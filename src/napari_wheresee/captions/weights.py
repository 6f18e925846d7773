"""A network's weights as a safetensors file, never a pickle."""

from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import nn

from napari_wheresee.errors import WhereSeeError, cause_of
from napari_wheresee.files import replacing


def save_weights(network: nn.Module, path: Path) -> None:
    tensors = {key: value.cpu().contiguous() for key, value in network.state_dict().items()}
    with replacing(path) as scratch:
        scratch.write_bytes(save(tensors))


def load_weights(network: nn.Module, path: Path, config_file: str) -> None:
    """Leaves the network frozen."""
    try:
        weights = load(path.read_bytes())
        network.load_state_dict(weights)
    except (OSError, SafetensorError) as error:
        raise WhereSeeError(f"Cannot read {path}: {cause_of(error)}.") from error
    except RuntimeError as error:
        raise WhereSeeError(f"Cannot use {path}: it does not fit {config_file}.") from error
    if not all(torch.isfinite(tensor).all() for tensor in weights.values()):
        raise WhereSeeError(f"Cannot use {path}: some of its weights are not numbers.")
    network.eval().requires_grad_(False)
