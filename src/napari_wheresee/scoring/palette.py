"""The colours of glimpses and scores, the same on screen and in every export."""

# The paper's order: blue, cyan, yellow, magenta, green, red.
_GLIMPSES = ("#0000ff", "#00ffff", "#ffff00", "#ff00ff", "#00c000", "#ff0000")
# From Okabe and Ito's set, which colour-blind readers can tell apart.
_SCORES = {"0": "#0072b2", "1+": "#009e73", "2+": "#e69f00", "3+": "#d55e00"}
_UNSCORED = "#808080"


def glimpse_colour(step: int) -> str:
    """Steps count from 1."""
    return _GLIMPSES[(step - 1) % len(_GLIMPSES)]


def score_colour(score: str | None) -> str:
    return _SCORES.get(score or "", _UNSCORED)
