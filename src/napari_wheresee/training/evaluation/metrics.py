"""From predictions to figures."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from napari_wheresee.assays import Assay, assay_for, assays_for
from napari_wheresee.models.config import ModelConfig
from napari_wheresee.training.evaluation.baseline import held_out_grades
from napari_wheresee.training.evaluation.contest import contest_figures
from napari_wheresee.training.evaluation.figures import (
    Agreement,
    Answer,
    Bin,
    Calibration,
    Evaluation,
    Ranges,
)
from napari_wheresee.training.evaluation.kappa import grades_apart, kappa_interval, quadratic_kappa
from napari_wheresee.training.evaluation.predictions import Prediction

_CONFIDENT = 0.8
# More cases than this are left out in parts.
_MOST_GROUPS = 200
_BIN_EDGES = (0.5, 0.65, 0.8, 0.9)


def evaluation_of(
    predictions: Sequence[Prediction], model: ModelConfig, name: str, assay: str | None = None
) -> Evaluation:
    chosen = assay_for(model.marker, model.classes, assay)
    classes, folds = model.classes, {each.fold for each in predictions} - {None}
    return Evaluation(
        model=name,
        marker=model.marker,
        classes=classes,
        images=len(predictions),
        cases=len({each.image.case for each in predictions}),
        folds=len(folds) or None,
        agent=agreement(predictions, model),
        calibration=calibration(predictions),
        baselines={
            rule: agreement(_regrade(predictions, grades), model)
            for rule, grades in _baselines(predictions, model).items()
        },
        assay=chosen.name if chosen else None,
        readers={
            reader: agreement(
                _regrade(predictions, [e.readers[reader] for e in predictions]), model
            )
            for reader in predictions[0].readers
        },
        ranges=ranges_of(
            [(classes[e.truth], e.plausible, e.category) for e in predictions], chosen
        ),
        answers=[
            Answer(
                path=str(each.image.path),
                case=each.image.case,
                fold=each.fold,
                truth=classes[each.truth],
                score=None if each.given is None else classes[each.given],
                confidence=each.confidence,
                reason=each.reason,
                readers={k: None if g is None else classes[g] for k, g in each.readers.items()},
                tumour_cells=each.tumour_cells,
                plausible=each.plausible,
                category=each.category,
            )
            for each in predictions
        ],
    )


def ranges_of(
    answers: Sequence[tuple[str, Sequence[str], str | None]], assay: Assay | None
) -> Ranges:
    """Rate the plausible scores. Each answer is a label, those scores and the category given."""
    ends = {assay.category(assay.scores[end]) for end in (0, -1)} if assay else set()
    firm = [
        assay.category(label) == given for label, _, given in answers if assay and given in ends
    ]
    widths = [len(plausible) for _, plausible, _ in answers if plausible]
    return Ranges(
        hold_label=sum(label in plausible for label, plausible, _ in answers),
        mean_width=float(np.mean(widths)) if widths else None,
        firm=len(firm),
        firm_and_wrong=firm.count(False),
    )


def agreement(predictions: Sequence[Prediction], model: ModelConfig) -> Agreement:
    found = agreement_of([(e.image.case, e.truth, e.given) for e in predictions], model.classes)
    contest = contest_figures(predictions) if _has_contest(model) else None
    return found.model_copy(update={"contest": contest})


def agreement_of(
    answers: Sequence[tuple[str, int, int | None]], classes: Sequence[str]
) -> Agreement:
    """Measure agreement. Each answer is a case, the label's grade and the grade given."""
    count = len(classes)
    _, cases = np.unique([case for case, _, _ in answers], return_inverse=True)
    by_case = np.zeros((cases.max() + 1, count, count + 1), int)
    for case, (_, truth, given) in zip(cases, answers, strict=True):
        by_case[case, truth, count if given is None else given] += 1
    confusion = by_case.sum(axis=0)
    scored = confusion[:, :count]
    return Agreement(
        right=int(scored.trace()),
        accuracy=scored.trace() / len(answers),
        per_class_accuracy={
            name: row[grade] / row.sum() if row.any() else None
            for grade, (name, row) in enumerate(zip(classes, confusion, strict=True))
        },
        confusion=confusion.tolist(),
        two_or_more_off=int(scored[grades_apart(count) >= 2].sum()),
        unscored_share=confusion[:, count].sum() / len(answers),
        kappa=quadratic_kappa(scored),
        kappa_interval=kappa_interval(by_case[..., :count]),
        contest=None,
    )


def calibration(predictions: Sequence[Prediction]) -> Calibration | None:
    scored = [each for each in predictions if each.confidence is not None]
    if not scored:
        return None
    sure = np.array([each.confidence for each in scored])
    return calibration_of(sure, np.array([each.given == each.truth for each in scored]))


def calibration_of(sure: NDArray[np.floating], right: NDArray[np.bool_]) -> Calibration:
    places = np.digitize(sure, _BIN_EDGES)
    bins = [
        Bin(images=int(inside.sum()), confidence=sure[inside].mean(), accuracy=right[inside].mean())
        for inside in (places == place for place in np.unique(places))
    ]
    return Calibration(
        expected_error=sum(b.images * abs(b.accuracy - b.confidence) for b in bins) / len(sure),
        confident=int((sure >= _CONFIDENT).sum()),
        confident_and_wrong=int(((sure >= _CONFIDENT) & ~right).sum()),
        bins=bins,
    )


def _has_contest(model: ModelConfig) -> bool:
    return any(assay.has_contest for assay in assays_for(model.marker, model.classes))


def _baselines(predictions: Sequence[Prediction], model: ModelConfig) -> dict[str, list[int]]:
    truth = np.array([each.truth for each in predictions])
    peaks = np.array([each.dab for each in predictions])
    groups = np.array([str(each.fold or each.image.case) for each in predictions])
    groups = np.unique(groups, return_inverse=True)[1] % _MOST_GROUPS
    rules = {}
    if len(set(groups)) > 1:
        rules["dab_thresholds"] = held_out_grades(peaks, truth, groups, len(model.classes))
    rules["commonest_score"] = [int(np.bincount(truth).argmax())] * len(truth)
    if _has_contest(model):
        rules["always_2+"] = [2] * len(truth)
    return rules


def _regrade(predictions: Sequence[Prediction], grades: Sequence[int | None]) -> list[Prediction]:
    """Return the predictions with a rule's grades, and its share right as their confidence."""
    sure = float(np.mean([e.truth == grade for e, grade in zip(predictions, grades, strict=True)]))
    return [
        replace(each, given=grade, confidence=None if grade is None else sure, percentage=None)
        for each, grade in zip(predictions, grades, strict=True)
    ]
