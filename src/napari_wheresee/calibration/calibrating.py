"""Calibrating, from slides of known score to a profile and its validation."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from napari_wheresee.assays import Assay
from napari_wheresee.assays.cut_offs import Profile
from napari_wheresee.calibration.fitting import Fitting, check_enough
from napari_wheresee.calibration.offsets import offsets_that_fit
from napari_wheresee.calibration.response import Response, profile_of
from napari_wheresee.calibration.scored_slide import KnownSlide, Loader
from napari_wheresee.calibration.validation import Checked, Validation, validation_of
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.progress import Progress, unreported

_SUGGESTED, _LIKELY_OFFSETS, _MOST_FITTED = 5, 20, 1000


class Calibrated(NamedTuple):
    profile: Profile
    validation: Validation

    def named(self, name: str) -> "Calibrated":
        validation = self.validation.model_copy(update={"profile": name})
        return Calibrated(replace(self.profile, name=name), validation)


def calibrate(
    name: str,
    slides: Sequence[KnownSlide],
    assay: Assay,
    progress: Progress = unreported,
    unsigned: Mapping[str, Loader] | None = None,
    left_out: Mapping[str, str] | None = None,
) -> Calibrated:
    """Fit a profile to the `slides`, and check it on each of them without that slide's case.

    Of the `unsigned` ones, those that would teach it most are named. `left_out` says why others
    were not given, for the validation to repeat.
    """
    learnt, tested = ([s for s in slides if s.use != other] for other in ("test", "train"))
    check_enough(learnt)
    # Three offsets gain nothing from more, and the rest still serve to check them.
    learnt = sorted(learnt, key=lambda each: each.score)[:: math.ceil(len(learnt) / _MOST_FITTED)]
    if not tested:
        raise WhereSeeError("None of the images is for testing, so no profile could be validated.")
    known, readers = [], ""
    for done, slide in enumerate(learnt):
        scored = slide.load(_report_slide(progress, "Reading the slides", done, len(learnt)))
        if response := Response.of(scored):
            known.append((slide, response))
            readers = scored.scope.basis.readers
    check_enough([slide for slide, _ in known], " in which tumour cells were counted")
    fitting, checked = Fitting(known, assay, readers), []
    for done, slide in enumerate(tested):
        scored = slide.load(_report_slide(progress, "Checking each case", done, len(tested)))
        without = profile_of("", assay, fitting.without(slide.case))
        checked.append(Checked.of(slide, scored.result(), scored.result(without)))
    fit, calibration = fitting.whole
    profile = profile_of(name, assay, calibration)
    suggested = _suggest_slides(unsigned or {}, fitting, progress)
    validation = validation_of(profile, assay, fit.freedom, checked, suggested, left_out or {})
    return Calibrated(profile, validation)


def _report_slide(progress: Progress, stage: str, done: int, total: int) -> Progress:
    """Report this slide's place, and return a `Progress` that lets its scoring be cancelled."""
    progress(stage, done, total)
    return lambda *_: progress(stage, done, total)


def _suggest_slides(
    unsigned: Mapping[str, Loader], fitting: Fitting, progress: Progress
) -> list[str]:
    """Return the slides on whose score the offsets that are still likely disagree most, with
    slides of a score that has few cases first among equals."""
    examples, worth = fitting.examples, {}
    offsets = offsets_that_fit(examples, _LIKELY_OFFSETS)
    cases = np.bincount(examples.grades, examples.weights, examples.margins.shape[1] + 1)
    for done, (name, load) in enumerate(unsigned.items()):
        of_slide = _report_slide(progress, "Choosing slides to sign", done, len(unsigned))
        if response := Response.of(load(of_slide)):
            grades = (response.along(offsets) > 0).sum(axis=0)
            shares = np.bincount(grades, minlength=len(cases)) / len(grades)
            worth[name] = 1 - shares @ shares + shares @ (0.5 / (1 + cases))
    return sorted(worth, key=lambda name: -worth[name])[:_SUGGESTED]
