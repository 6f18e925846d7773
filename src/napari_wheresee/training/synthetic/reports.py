"""Synthetic captions: what a report would say of the glimpses, from their known traits."""

import numpy as np
from numpy.typing import NDArray

from napari_wheresee.training.synthetic.staining import UNKNOWN

_DARKNESS = {1: "Faint", 2: "Weak to moderate", 3: "Intense"}
_CYTOPLASM = ("Little or no", "Faint", "Strong")
# The darkest membranes that the guideline allows under each score.
_DARKNESS_OF_SCORE = ({0, 1}, {1}, {2, 3}, {3})


def caption_of(traits: NDArray[np.int64], score: int) -> str | None:
    """`traits` is glimpses × traits. None where the glimpses do not bear the score out."""
    darkness, complete, cytoplasm, _ = traits.T
    darkest = int(darkness.max())
    if darkest not in _DARKNESS_OF_SCORE[score]:
        return None
    telling = darkness == darkest
    if cytoplasm[telling].max() == UNKNOWN or (darkest and complete[telling].max() == UNKNOWN):
        return None
    background = f"{_CYTOPLASM[cytoplasm[telling].max()]} cytoplasmic staining."
    if not darkest:
        return f"No membrane staining in the glimpses. {background}"
    outline = "complete" if complete[telling].max() else "incomplete"
    extent = "most" if telling.mean() > 0.7 else "several" if telling.mean() > 0.35 else "few"
    return f"{_DARKNESS[darkest]}, {outline} membrane staining in {extent} glimpses. {background}"
