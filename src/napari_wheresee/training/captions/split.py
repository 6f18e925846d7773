"""The paper's 70/10/20 split within each subtype, by case."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Literal

from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.training.captions.reports import Bag

Part = Literal["train", "validation", "test"]

# Dealt out in turn, so that every stretch of ten cases is seven, one and two.
_DEAL: tuple[Part, ...] = (
    *("train", "test", "train", "validation", "train"),
    *("train", "test", "train", "train", "train"),
)
_FEWEST_CASES = 4


def split_cases(bags: Sequence[Bag], seed: int) -> dict[str, Part]:
    """Return each case's part. It depends on the seed alone, not on the order of the rows."""
    subtypes: dict[str, Counter[str]] = defaultdict(Counter)
    for bag in bags:
        subtypes[bag.case][bag.subtype] += 1
    if len(subtypes) < _FEWEST_CASES:
        raise WhereSeeError(
            f"Training needs images of at least {_FEWEST_CASES} cases, and there are "
            f"{len(subtypes)}."
        )
    overall = Counter(bag.subtype for bag in bags)

    def place(case: str) -> tuple[str, bytes]:
        # A case of several subtypes goes with its rarest.
        stratum = min(subtypes[case], key=lambda subtype: (overall[subtype], subtype))
        return stratum, hashlib.sha256(f"{seed} {case}".encode()).digest()

    return {case: _DEAL[i % len(_DEAL)] for i, case in enumerate(sorted(subtypes, key=place))}
