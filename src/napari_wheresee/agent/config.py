"""The agent's geometry and sizes. Lengths are field pixels, at `mpp` µm each."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)

# The context network's stem has this stride, so it gives one map cell for so many pixels.
CONTEXT_STRIDE = 4
# Densities well above this are compressed to their square root.
LIFT = 0.05
# Later settings, with the values that files from before them imply.
_ADDED = {"binning": 1, "deep_context": False, "first_look_brown": 0}
_FORTY_TIMES_MPP = 0.23

Width = Annotated[int, Field(ge=1, le=2048)]
Reduction = Annotated[int, Field(ge=1, le=16)]


class AgentConfig(BaseModel):
    """docs/reference/settings.md explains each. Version 1 model folders rely on these defaults."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    mpp: float = Field(default=0.23, ge=0.05, le=20)
    tile_size: int = Field(default=2048, ge=64, le=8192)
    context_reduction: int = Field(default=16, ge=1, le=64)
    glimpses: int = Field(default=6, ge=1, le=32)
    glimpse_size: int = Field(default=128, ge=16, le=512)
    reductions: tuple[Reduction, Reduction] = (1, 2)
    binning: Literal[1, 2] = 1
    location: Literal["map", "coordinates", "random", "random-dab"] = "map"
    context: bool = True
    random_first_look: bool = False
    first_look_brown: float = Field(default=0, ge=0, le=1)
    inhibition: Literal["close", "blank", "none"] = "close"
    inhibition_radius: int = Field(default=2, ge=0, le=32)
    glimpse_widths: tuple[Width, ...] = Field(default=(24, 32, 64, 96), min_length=1, max_length=8)
    deep_context: bool = False
    context_width: Width = 24
    context_blocks: int = Field(default=1, ge=1, le=8)
    feature_size: Width = 128
    core_sizes: tuple[Width, Width] = (256, 128)

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if self.tile_size % self.cell_size:
            raise ValueError(f"tile_size must be a multiple of {self.cell_size}")
        if self.reductions[0] > self.reductions[1]:
            raise ValueError("reductions must start with the closer field")
        if self.glimpse_size * self.reductions[1] > self.tile_size:
            raise ValueError("a glimpse must fit in the tile")
        if self.glimpse_size % self.binning:
            raise ValueError("glimpse_size must be a multiple of binning")
        if self.deep_context and self.cells % 2:
            raise ValueError(f"deep_context needs a tile_size that {2 * self.cell_size} divides")
        if self.location == "map" and not self.context:
            raise ValueError('the map is made of the context; set location = "coordinates"')
        return self

    @model_serializer(mode="wrap")
    def _without_unused_additions(self, serialise: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """So that older files are written back as they were."""
        return {k: v for k, v in serialise(self).items() if (k, v) not in _ADDED.items()}

    @property
    def sees_context(self) -> bool:
        return self.context and not self.location.startswith("random")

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

    @property
    def field_names(self) -> tuple[str, ...]:
        """The magnification of each crop of a glimpse, as a pathologist names it."""
        return tuple(f"{_FORTY_TIMES_MPP * 40 / (self.mpp * r):.2g}×" for r in self.reductions)

    @property
    def closest_field(self) -> int:
        return self.glimpse_size * self.reductions[0]

    @property
    def widest_field(self) -> int:
        return self.glimpse_size * self.reductions[1]
