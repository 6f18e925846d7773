"""A model folder's config.json. Reading it needs no torch."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from napari_wheresee.agent.config import AgentConfig
from napari_wheresee.captions.config import CaptionConfig
from napari_wheresee.files import read_versioned

BUNDLED = Path(__file__).with_name("her2")
CONFIG_FILE = "config.json"


class ModelConfig(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format_version: Literal[1] = 1
    name: str
    marker: str
    # From weakest to strongest.
    classes: tuple[str, ...] = Field(min_length=2, max_length=32)
    # Completes "Trained on …"; shown wherever the model is used.
    trained_on: str
    agent: AgentConfig
    captions: CaptionConfig


def read_config(folder: Path = BUNDLED) -> ModelConfig:
    return read_versioned(folder / CONFIG_FILE, ModelConfig)
