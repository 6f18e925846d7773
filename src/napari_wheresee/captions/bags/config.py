"""A caption model folder's captioner.json. Reading it needs no torch."""

from enum import StrEnum
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from napari_wheresee.agent.config import Width
from napari_wheresee.captions.bags.words import Words
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.files import read_versioned

CONFIG_FILE = "captioner.json"


class Stain(StrEnum):
    HE = "H&E"
    IHC = "IHC"
    ANY = "any"


class Patching(BaseModel):
    """How images are cut for the encoder, and how its maps are pooled."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    magnification: float = Field(default=20, ge=1, le=100)
    size: int = Field(default=300, ge=32, le=1024)
    # Along each side of a patch: 3 for the paper's 3×3 pooling, 1 for its global pooling.
    cells: Literal[1, 3] = 3

    @property
    def mpp(self) -> float:
        return 10 / self.magnification


class DecoderSizes(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    embedding: Width = 256
    attention: Width = 512
    hidden: Width = 512


class BagConfig(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format_version: Literal[1] = 1
    name: str
    # Completes "Trained on …"; shown wherever the model is used.
    trained_on: str
    stain: Stain
    # Where the folder's own copy of the encoder came from.
    encoder: str
    feature_size: int = Field(ge=1, le=16_384)
    patching: Patching
    sizes: DecoderSizes
    words: Words

    @property
    def description(self) -> str:
        stain = "any stain" if self.stain is Stain.ANY else self.stain
        return (
            f"Caption model {self.name}, for {stain} at {self.patching.magnification:g}×, "
            f"trained on {self.trained_on}."
        )


def read_config(folder: Path) -> BagConfig:
    if not (folder / CONFIG_FILE).is_file():
        raise WhereSeeError(
            f"{folder} is not a caption model: it has no {CONFIG_FILE}. "
            "`wheresee captions train` makes one."
        )
    return read_versioned(folder / CONFIG_FILE, BagConfig)
