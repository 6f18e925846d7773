"""How a slide is to be scored: by which assay, and whether cells are counted."""

import hashlib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from napari_wheresee.assays import Assay, assay_for
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.models.config import ModelConfig, read_file

BUNDLED_FINDER = Path(__file__).with_name("cells") / "finder.safetensors"
BUNDLED_GUESSER = BUNDLED_FINDER.with_name("low-power.safetensors")
BUNDLED_DECODER = Path(__file__).with_name("captions") / "decoder.safetensors"
# Raise it with any change of code that can change a result, so that stored ones are not reused.
VERSION = 11


@dataclass(frozen=True)
class Method:
    """How a result was made. The defaults are those of results that recorded nothing."""

    version: int = 1
    assay: str | None = None
    settings: dict[str, float] = field(default_factory=dict)
    # The SHA-256 of the cell finder's weights. None if the agent scored alone.
    finder: str | None = None


@dataclass(frozen=True)
class Choice:
    # None for the marker's default.
    assay: str | None = None
    cells: bool = True
    # None for the bundled one, wherever it is installed.
    finder: Path | None = None

    @property
    def weights(self) -> Path:
        return self.finder or BUNDLED_FINDER

    def assay_of(self, model: ModelConfig) -> Assay | None:
        return assay_for(model.marker, model.classes, self.assay)

    def method_of(self, model: ModelConfig) -> Method:
        """Return the method. Cells can be counted only for a marker that has an assay."""
        if (assay := self.assay_of(model)) is None:
            return Method(VERSION)
        if not self.cells:
            if not assay.is_graded:
                raise WhereSeeError(f"The assay {assay.name} is a count, so it needs the cells.")
            return Method(VERSION, assay.name)
        return Method(VERSION, assay.name, assay.cut_offs.model_dump(), _digest(self.weights))


AGENT_ALONE = Choice(cells=False)


@cache
def _digest(path: Path) -> str:
    return hashlib.sha256(read_file(path)).hexdigest()


def has_agent(model: ModelConfig, assay: Assay | None) -> bool:
    """Whether the agent is run, which it never is on another marker than its own."""
    return assay is None or assay.is_for(model.marker)


def scores_of(model: ModelConfig, assay: Assay | None) -> tuple[str, ...]:
    """Return the scores that a tile or a slide can be given."""
    return assay.scores if assay else model.classes
