"""Flaws of a scan that leave a score possible, but can make it too low."""

from collections.abc import Iterator, Sequence
from enum import StrEnum


class Flaw(StrEnum):
    SOFT = "soft"
    CLIPPED = "clipped"


MARKS_LEFT_OUT = "Pen marks or black areas were left out, with any tissue under them."

_SAYINGS = {
    Flaw.SOFT: "The image is slightly blurred",
    Flaw.CLIPPED: "The image is overexposed, and its highlights are clipped",
}
# Less tissue than this seldom decides a score.
_LEAST_SHARE = 0.1


def warnings_of(weighed: Sequence[tuple[float, Sequence[Flaw]]]) -> Iterator[str]:
    """From each tile's tissue and its flaws."""
    total = sum(tissue for tissue, _ in weighed)
    for flaw, saying in _SAYINGS.items():
        share = sum(tissue for tissue, flaws in weighed if flaw in flaws) / (total or 1)
        if share >= _LEAST_SHARE:
            where = "" if share > 0.99 else f" in {share:.0%} of the tissue"
            yield f"{saying}{where}; staining may be underrated."
