"""Splitting images by case, with the classes spread evenly."""

import logging
import warnings
from collections.abc import Sequence
from typing import NamedTuple

from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.logs import warn_left_out
from napari_wheresee.training.data.labels import OFF_TARGET, LabelledImage

_log = logging.getLogger(__name__)


class Split(NamedTuple):
    train: list[LabelledImage]
    test: list[LabelledImage]


def trainable(images: Sequence[LabelledImage]) -> list[LabelledImage]:
    return [image for image in images if image.use != "test"]


def testable(images: Sequence[LabelledImage]) -> list[LabelledImage]:
    return [image for image in images if image.use != "train" and image.label != OFF_TARGET]


def warn_of_untrained(images: Sequence[LabelledImage]) -> None:
    paths = [image.path for image in images if image.use == "test"]
    warn_left_out(_log, paths, "image", "the use `test` is not trained on")


def warn_of_untested(images: Sequence[LabelledImage]) -> None:
    paths = [image.path for image in images if image.use == "train"]
    warn_left_out(_log, paths, "image", "the use `train` is not tested")
    paths = [image.path for image in images if image.use != "train" and image.label == OFF_TARGET]
    warn_left_out(_log, paths, "image", f"{OFF_TARGET} is no score to test against")


def folds_by_case(images: Sequence[LabelledImage], count: int, seed: int) -> list[Split]:
    from sklearn.model_selection import StratifiedGroupKFold

    tested = testable(images)
    labels, cases = [each.label for each in tested], [each.case for each in tested]
    if len(set(cases)) < count or max(map(labels.count, set(labels))) < count:
        raise WhereSeeError(
            f"Cannot make {count} folds of {len(set(cases))} cases: "
            "the commonest score needs a case for each fold."
        )
    with warnings.catch_warnings():
        # A class of few cases is simply missing from some folds.
        warnings.filterwarnings("ignore", "The least populated class")
        folds = StratifiedGroupKFold(count, shuffle=True, random_state=seed)
        parts = [test for _, test in folds.split(tested, labels, cases)]
    splits = []
    for part in parts:
        out = {cases[index] for index in part}
        train = [image for image in trainable(images) if image.case not in out]
        splits.append(Split(train, [tested[index] for index in part]))
    return [split for split in splits if split.test]


def held_out(images: Sequence[LabelledImage], share: float, seed: int) -> Split:
    """Hold out about `share` of the cases, or none unless every score has cases to spare."""
    warn_of_untrained(images)
    images = trainable(images)
    tested = testable(images)
    scores = {image.label for image in tested}
    fewest = min((len({i.case for i in tested if i.label == s}) for s in scores), default=0)
    if share * fewest < 1:
        return Split(images, [])
    split = folds_by_case(images, round(1 / share), seed)[0]
    used = {*split.train, *split.test}
    unused = [image.path for image in images if image not in used]
    warn_left_out(_log, unused, "image", "the case is held out, but the image is not for testing")
    return split
