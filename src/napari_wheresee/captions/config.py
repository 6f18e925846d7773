"""The captioner's entry in a model's config.json."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from napari_wheresee.agent.config import Width


class PhraseConfig(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    # Fixes the tokens in `claims`, and the measures that the decoder reads. Version 2 has a
    # second decoder, for tiles whose cells were counted, and in version 3 that reads more.
    format_version: Literal[1, 2, 3] = 1
    embedding_size: Width = 96
    attention_size: Width = 48
    hidden_size: Width = 48


class LegacyCaptions(BaseModel):
    """Of version 1 model folders."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    vocabulary: tuple[str, ...] = Field(min_length=2, max_length=50_000)
    embedding_size: Width = 96
    attention_size: Width = 64
    hidden_size: Width = 128
