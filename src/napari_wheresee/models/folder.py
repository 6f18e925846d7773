"""Loading and saving a model: a JSON config and safetensors weights, never a pickle."""

import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import nn

from napari_wheresee.agent.network import Agent
from napari_wheresee.captions.decoder import CaptionDecoder
from napari_wheresee.errors import WhereSeeError, cause_of
from napari_wheresee.files import replacing, write_text
from napari_wheresee.models.config import BUNDLED, CONFIG_FILE, ModelConfig, read_config

_AGENT_FILE = "agent.safetensors"
_CAPTIONER_FILE = "captioner.safetensors"


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A trained agent with its captioner, to hand to `score_tile` or `score_slide`."""

    config: ModelConfig
    agent: Agent
    captioner: CaptionDecoder | None = None


def load_model(folder: str | os.PathLike[str] | None = None) -> Model:
    """The model in `folder`, or the bundled HER2 model."""
    return _bundled() if folder is None else _load(Path(folder))


def save_model(model: Model, folder: Path) -> None:
    for name, network in ((_AGENT_FILE, model.agent), (_CAPTIONER_FILE, model.captioner)):
        if network is None:
            continue
        tensors = {key: value.cpu().contiguous() for key, value in network.state_dict().items()}
        with replacing(folder / name) as scratch:
            scratch.write_bytes(save(tensors))
    write_text(folder / CONFIG_FILE, model.config.model_dump_json(indent=2) + "\n")


@cache
def _bundled() -> Model:
    return _load(BUNDLED)


def _load(folder: Path) -> Model:
    config = read_config(folder)
    agent = Agent(config.agent, len(config.classes))
    _fill(agent, folder / _AGENT_FILE)
    if config.captions is None:
        return Model(config, agent)
    captioner = CaptionDecoder(config.captions, config.agent.feature_size, len(config.classes))
    _fill(captioner, folder / _CAPTIONER_FILE)
    return Model(config, agent, captioner)


def _fill(network: nn.Module, path: Path) -> None:
    try:
        weights = load(path.read_bytes())
        network.load_state_dict(weights)
    except (OSError, SafetensorError) as error:
        raise WhereSeeError(f"Cannot read {path}: {cause_of(error)}.") from error
    except RuntimeError as error:
        raise WhereSeeError(f"Cannot use {path}: it does not fit {CONFIG_FILE}.") from error
    if not all(torch.isfinite(tensor).all() for tensor in weights.values()):
        raise WhereSeeError(f"Cannot use {path}: some of its weights are not numbers.")
    network.eval().requires_grad_(False)
