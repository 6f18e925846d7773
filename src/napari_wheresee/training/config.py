"""Every setting of a training run. docs/reference/settings.md explains each."""

import json
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from napari_wheresee.agent.config import AgentConfig
from napari_wheresee.assays import DEFAULT, can_be_drawn
from napari_wheresee.common.errors import WhereSeeError, cause_of
from napari_wheresee.models.config import BUNDLED, read_config

Share = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(ge=0, le=1000)]
Settings = dict[str, Any]

BUNDLED_NAME = "bundled"
_SIZES = {
    *("binning", "glimpse_widths", "feature_size"),
    *("deep_context", "context_width", "context_blocks", "core_sizes"),
}

# Stored settings may have these, from when each model had a captioner of its own.
_RETIRED = ("caption_episodes", "caption_epochs")
PRESETS: dict[str, Settings] = {
    "default": {},
    "paper": {
        "agent": {"location": "coordinates", "random_first_look": True, "inhibition": "blank"},
        "synthetic_share": 0,
        "vary_stains": False,
        "batch_size": 10,
        "exploring_share": 1,
        "policy_weight": 1,
        "entropy_weight": 0,
        "guide_weight": 0,
        "trait_weight": 0,
        "label_smoothing": 0,
    },
}


class TrainingConfig(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    format_version: Literal[1] = 1
    marker: str = Field(default=DEFAULT.marker, min_length=1)
    classes: tuple[str, ...] = Field(default=DEFAULT.classes, min_length=2, max_length=32)
    agent: AgentConfig = AgentConfig()
    start_from: str | None = None
    seed: int = Field(default=0, ge=0)
    episodes: int = Field(default=50_000, ge=1)
    validation_share: float = Field(default=0.2, ge=0, le=0.5)

    tile_overlap: float = Field(default=0.5, ge=0, le=0.9)
    dab_filter: bool = True
    flips: bool = True
    vary_stains: bool = True
    synthetic_share: Share = 0.6
    focus_share: Share = 0.15
    real_share: Share = 0.45
    swatches: int = Field(default=56, ge=1)

    batch_size: int = Field(default=16, ge=2)
    optimiser: Literal["adamw", "momentum"] = "adamw"
    learning_rate: float = Field(default=1.5e-3, gt=0)
    momentum: float = Field(default=0.9, ge=0, lt=1)
    schedule: Literal["cosine", "exponential"] = "cosine"
    decay: float = Field(default=0.97, gt=0, le=1)
    decay_episodes: int = Field(default=43_875, ge=1)
    initial_spread: float | None = Field(default=None, gt=0)
    fixed_reading: bool = False
    replays: int = Field(default=0, ge=0)
    replay_memory: int = Field(default=512, ge=2)

    exploring_share: Share = 0.6
    policy_weight: Weight = 0.1
    score_distance_weight: Weight = 0.04
    overlap_weight: Weight = 0.04
    entropy_weight: Weight = 0.02
    guide_weight: Weight = 0.5
    trait_weight: Weight = 1.0
    content_weight: Weight = 0
    coverage_weight: Weight = 0
    repeat_weight: Share = 1
    grade_weight: Weight = 0
    label_smoothing: float = Field(default=0.06, ge=0, lt=1)

    @model_validator(mode="after")
    def _classes_fit(self) -> Self:
        if len(set(self.classes)) < len(self.classes):
            raise ValueError("a class is named twice")
        if self.synthetic_share and not can_be_drawn(self.marker, self.classes):
            raise ValueError("synthetic tiles are of HER2 0 to 3+ only; set synthetic_share = 0")
        if self.content_weight and not self.agent.sees_context:
            raise ValueError("content_weight needs an agent that reads the context")
        return self

    @classmethod
    def of(cls, settings: Settings) -> "TrainingConfig":
        """Validate settings, adding what the marker implies and fewer swatches for a short run."""
        settings = {name: value for name, value in settings.items() if name not in _RETIRED}
        try:
            stated = cls.model_validate({"synthetic_share": 0} | settings)
            implied: Settings = {"swatches": min(stated.swatches, 2 + stated.episodes // 250)}
            if not can_be_drawn(stated.marker, stated.classes):
                implied["synthetic_share"] = 0
            if stated.start_from:
                settings = settings | {"agent": _inherit_agent(stated.start_from, stated.agent)}
            return cls.model_validate(implied | settings)
        except ValidationError as error:
            raise WhereSeeError(f"Cannot use the settings: {cause_of(error)}.") from error


def _inherit_agent(folder: str, stated: AgentConfig) -> Settings:
    """Return the agent's settings, whose sizes and first look default to the other model's.
    Stored settings spell out the usual defaults, or the sizes of an earlier bundled model, so
    those count as unstated."""
    other = read_config(BUNDLED if folder == BUNDLED_NAME else Path(folder)).agent
    sizes = {name: getattr(other, name) for name in _SIZES}
    own = {"first_look_brown": other.first_look_brown} | stated.model_dump(exclude_defaults=True)
    return own | sizes if folder == BUNDLED_NAME else sizes | own


def gather_settings(preset: str, file: Path | None, options: Settings) -> Settings:
    """Return the preset, overridden by the file and then by the options that were given."""
    if preset not in PRESETS:
        raise WhereSeeError(f"There is no preset {preset!r}; choose {' or '.join(PRESETS)}.")
    given = {name: value for name, value in options.items() if value is not None}
    return merge_settings(merge_settings(PRESETS[preset], _read(file) if file else {}), given)


def merge_settings(below: Settings, above: Settings) -> Settings:
    agents = [each.get("agent", {}) for each in (below, above)]
    both = all(isinstance(agent, dict) for agent in agents)
    return below | above | ({"agent": agents[0] | agents[1]} if both else {})


def _read(file: Path) -> Settings:
    try:
        text = file.read_text(encoding="utf-8-sig")
        if not text.strip():
            raise ValueError("it is empty")
        return dict(json.loads(text) if text.lstrip().startswith("{") else tomllib.loads(text))
    except (OSError, ValueError) as error:
        raise WhereSeeError(f"Cannot read {file}: {cause_of(error)}.") from error
