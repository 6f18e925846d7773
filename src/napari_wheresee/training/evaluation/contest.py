"""The HER2 contest's measures. An image without a score earns nothing."""

from collections.abc import Sequence

from napari_wheresee.training.evaluation.figures import Contest
from napari_wheresee.training.evaluation.predictions import Prediction

# Truth down, prediction across.
_POINTS = ((15, 15, 10, 0), (15, 15, 10, 0), (2.5, 2.5, 15, 5), (0, 0, 10, 15))


def contest_figures(predictions: Sequence[Prediction]) -> Contest:
    points = bonus = confidence = combined = 0.0
    for each in predictions:
        if each.given is None:
            continue
        earned, extra, weight = _POINTS[each.truth][each.given], _bonus(each), _weight(each)
        points, bonus, confidence = points + earned, bonus + extra, confidence + weight
        combined += (earned + extra) * weight
    known = any(each.image.percentage is not None for each in predictions)
    return Contest(
        points=points,
        most_points=15 * len(predictions),
        bonus=bonus if known else None,
        weighted_confidence=confidence,
        combined=combined,
    )


def _weight(each: Prediction) -> float:
    sure = each.confidence or 0
    return (1 + 2 * sure - sure**2) / 2 if each.given == each.truth else (1 - sure**2) / 2


def _bonus(each: Prediction) -> float:
    true = each.image.percentage
    if each.given != each.truth or each.truth == 0 or true is None:
        return 0
    miss = float("inf") if each.percentage is None else abs(each.percentage - true)
    if each.truth == 1:
        return 1 if true < 3 else 3 if miss <= 2 else 0
    return 5 if miss <= 5 else 2.5 if miss <= 10 else 0
