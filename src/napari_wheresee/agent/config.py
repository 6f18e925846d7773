"""The agent's geometry and sizes. Lengths are field pixels, at `mpp` µm each."""

from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

# The context network's stem has this stride, so it gives one map cell for so many pixels.
CONTEXT_STRIDE = 4

Width = Annotated[int, Field(ge=1, le=2048)]


class AgentConfig(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    mpp: float = Field(default=0.23, ge=0.05, le=20)
    tile_size: int = Field(default=2048, ge=64, le=8192)
    context_reduction: int = Field(default=16, ge=1, le=64)
    glimpses: int = Field(default=6, ge=1, le=32)
    glimpse_size: int = Field(default=128, ge=16, le=512)
    # The two fields of a glimpse: 1 is 40×, 2 is 20×.
    reductions: tuple[Width, Width] = (1, 2)
    # Map cells on each side of a glimpse that are closed to later ones.
    inhibition_radius: int = Field(default=2, ge=0, le=32)
    glimpse_widths: tuple[Width, ...] = Field(default=(24, 32, 64, 96), min_length=1, max_length=8)
    context_width: Width = 24
    feature_size: Width = 128
    core_sizes: tuple[Width, Width] = (256, 128)

    @model_validator(mode="after")
    def _cells_fill_the_tile(self) -> Self:
        if self.tile_size % self.cell_size:
            raise ValueError(f"tile_size must be a multiple of {self.cell_size}")
        return self

    @property
    def context_size(self) -> int:
        return self.tile_size // self.context_reduction

    @property
    def cell_size(self) -> int:
        return self.context_reduction * CONTEXT_STRIDE

    @property
    def cells(self) -> int:
        """Map cells along one side of the tile."""
        return self.tile_size // self.cell_size
