"""A model folder's config.json."""

import hashlib
from pathlib import Path
from typing import Any, Final, Literal

from pydantic import BaseModel, ConfigDict, Field

from napari_wheresee.agent.config import AgentConfig
from napari_wheresee.agent.graphs import AgentGraphs
from napari_wheresee.common.errors import WhereSeeError, cause_of
from napari_wheresee.common.files import read_versioned

BUNDLED = Path(__file__).with_name("her2")
CONFIG_FILE = "config.json"
AGENT_FILE, CAPTIONER_FILE = "agent.safetensors", "captioner.safetensors"
GRAPH_FILES = tuple(f"{name}.onnx" for name in AgentGraphs._fields)
NEWEST: Final = 5


class ModelConfig(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    # Later versions added keys, whose defaults are what version 1 did, and then the graphs.
    format_version: Literal[1, 2, 3, 4, 5] = NEWEST
    name: str
    marker: str
    # From weakest to strongest.
    classes: tuple[str, ...] = Field(min_length=2, max_length=32)
    # Completes "Trained on …"; shown wherever the model is used.
    trained_on: str
    agent: AgentConfig
    # Settings of the decoder that folders used to hold. They count only towards the hash.
    captions: dict[str, Any] | None = None
    # Whether it was shown brown that is not on membranes, and so can refuse it.
    knows_off_target: bool = True
    # Divides the logits. None: the probabilities are not calibrated.
    temperature: float | None = Field(default=None, gt=0, le=100)

    @property
    def has_graphs(self) -> bool:
        return self.format_version >= 5


def read_config(folder: Path = BUNDLED) -> ModelConfig:
    return read_versioned(folder / CONFIG_FILE, ModelConfig)


def read_file(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise WhereSeeError(f"Cannot read {path}: {cause_of(error)}.") from error


def hash_of(folder: Path, config: ModelConfig) -> str:
    """Hash the weights, the graphs and the config file, whatever its white space."""
    digest = hashlib.sha256()
    try:
        digest.update(b"".join((folder / CONFIG_FILE).read_bytes().split()))
        weights = (AGENT_FILE, CAPTIONER_FILE) if config.captions else (AGENT_FILE,)
        for name in weights + GRAPH_FILES * config.has_graphs:
            digest.update((folder / name).read_bytes())
    except OSError as error:
        raise WhereSeeError(f"Cannot read {error.filename}: {cause_of(error)}.") from error
    return digest.hexdigest()
