"""Every setting of a training run."""

from pydantic import BaseModel, ConfigDict, Field

from napari_wheresee.agent.config import AgentConfig


class TrainingConfig(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    agent: AgentConfig = AgentConfig()
    seed: int = Field(default=0, ge=0)
    episodes: int = Field(default=50_000, ge=1)
    batch_size: int = Field(default=16, ge=2)
    learning_rate: float = Field(default=1.5e-3, gt=0)
    # λ of equation 13.
    penalty_weight: float = Field(default=0.04, ge=0)
    policy_weight: float = Field(default=0.1, ge=0)
    entropy_weight: float = Field(default=0.02, ge=0)
    # Where synthetic truth is known: looking at the deciding cells, and naming what each look saw.
    guide_weight: float = Field(default=0.5, ge=0)
    trait_weight: float = Field(default=1.0, ge=0)
    label_smoothing: float = Field(default=0.06, ge=0, lt=1)
    # The rest take the best cell, as scoring will.
    exploring_share: float = Field(default=0.6, ge=0, le=1)
    # The rest are drawn cells, in real or drawn stroma.
    real_share: float = Field(default=0.45, ge=0, le=1)
    swatches: int = Field(default=56, ge=1)
    caption_episodes: int = Field(default=5_000, ge=1)
    caption_epochs: int = Field(default=25, ge=1)

    @classmethod
    def sized(cls, episodes: int, seed: int) -> "TrainingConfig":
        """The defaults, with less drawing and captioning for a short run."""
        full = cls()
        return cls(
            seed=seed,
            episodes=episodes,
            swatches=min(full.swatches, 2 + episodes // 250),
            caption_episodes=min(full.caption_episodes, 32 + episodes // 6),
        )
