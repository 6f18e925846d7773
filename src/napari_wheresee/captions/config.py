"""The words and sizes of the captioner in older model folders."""

from pydantic import BaseModel, ConfigDict, Field

from napari_wheresee.agent.config import Width


class CaptionConfig(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    vocabulary: tuple[str, ...] = Field(min_length=2, max_length=50_000)
    embedding_size: Width = 96
    attention_size: Width = 64
    hidden_size: Width = 128
