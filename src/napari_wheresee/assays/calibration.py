"""What a profile has learnt from a laboratory's slides, beside its cut-offs."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated

from pydantic import Field, FiniteFloat

from napari_wheresee.common.case_names import plain_name

PROVING_CASES = 20


class Trait(StrEnum):
    """What tells one laboratory's slides from another's, whatever their score."""

    PIXEL_SIZE = "pixel size"
    COUNTERSTAIN = "counterstain's density"
    HUE = "counterstain's colour"


@dataclass(frozen=True)
class Calibration:
    assay: str
    # Names the networks and the code whose readings were fitted.
    readers: str
    cases: int
    # For each boundary between two scores: by how many doublings the stain is read stronger.
    offsets: tuple[Annotated[FiniteFloat, Field(ge=-3, le=3)], ...]
    # The readers' errors, as a multiple of the default ones.
    doubt: Annotated[FiniteFloat, Field(ge=0.25, le=4)]
    # The least and the most that the laboratory's slides show.
    usual: dict[Trait, tuple[FiniteFloat, FiniteFloat]]
    # Those that were typed for its slides, in plain letters.
    antibodies: tuple[str, ...] = ()

    @property
    def is_proven(self) -> bool:
        """Whether it may overrule what the agent read before it was calibrated."""
        return self.doubt < 1 and self.cases >= PROVING_CASES

    def knows(self, antibody: str) -> bool:
        """Return whether it holds for the antibody. One not typed is taken for the usual one."""
        return not (antibody and self.antibodies) or plain_name(antibody) in self.antibodies
