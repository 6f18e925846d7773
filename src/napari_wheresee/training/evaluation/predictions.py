"""A model's answer for each scored image, given as `wheresee score` would give it."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal

from pydantic import BaseModel

from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.files import read_versioned, write_text
from napari_wheresee.common.progress import Progress
from napari_wheresee.models.folder import Model
from napari_wheresee.review.findings import Findings
from napari_wheresee.scoring.score import score_area
from napari_wheresee.slides import open_slide
from napari_wheresee.training.data.labels import LabelledImage
from napari_wheresee.training.evaluation.baseline import dab_peak
from napari_wheresee.training.evaluation.kept import area_of, kept_for, measure, read_kept

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Prediction:
    image: LabelledImage
    # Grades count from 0, in the order of the classes.
    truth: int
    given: int | None
    confidence: float | None
    reason: str | None
    # The percentage of complete membrane staining.
    percentage: float | None
    dab: float
    fold: int | None = None
    # Where cells were counted: the grade that each reader would give by itself.
    readers: dict[str, int | None] = field(default_factory=dict)
    tumour_cells: int | None = None
    plausible: tuple[str, ...] = ()
    category: str | None = None


class _Answer(BaseModel):
    """The part of a prediction that does not depend on the label."""

    format_version: Literal[1] = 1
    given: int | None
    confidence: float | None
    reason: str | None
    percentage: float | None
    dab: float
    readers: dict[str, int | None]
    tumour_cells: int | None
    plausible: tuple[str, ...]
    category: str | None


def check_readable(images: Sequence[LabelledImage], model: Model | None = None) -> None:
    """Check before any slow work that the images can be scored, unless `model` has done so."""
    for image in images:
        if model and kept_for("scores", image, model).exists():
            continue
        with open_slide(image.path, image.mpp) as slide:
            if slide.mpp is None:
                raise WhereSeeError(
                    f"Cannot score {image.path}: its pixel size is unknown; "
                    "add an mpp column or give --mpp."
                )
            if image.region and image.region.clipped(slide.bounds) != image.region:
                _log.warning("A region is cut at the edge of %s.", image.path)


def predict(
    images: Sequence[LabelledImage],
    model: Model,
    progress: Progress,
    fold: int | None = None,
    stage: str = "scoring",
) -> list[Prediction]:
    _log.info("Scoring %d images with %s.", len(images), model.config.name)
    predictions = []
    for image in images:
        answer = _read_or_score(image, model).model_dump(exclude={"format_version"})
        truth = model.config.classes.index(image.label)
        predictions.append(Prediction(image, truth, fold=fold, **answer))
        progress(stage, len(predictions), len(images))
    return predictions


def _read_or_score(image: LabelledImage, model: Model) -> _Answer:
    path = kept_for("answer", image, model)
    with suppress(WhereSeeError):
        return read_versioned(path, _Answer)
    answer = _score_image(image, model)
    with suppress(WhereSeeError):
        write_text(path, answer.model_dump_json())
    return answer


def _score_image(image: LabelledImage, model: Model) -> _Answer:
    grades: dict[str | None, int] = {name: at for at, name in enumerate(model.config.classes)}
    with open_slide(image.path, image.mpp) as slide:
        area, readers = area_of(image, slide), {}
        result = score_area(slide, area, model.choosing(replace(model.choice, cells=False)))
        dab = dab_peak(slide, area)
        if model.method.finder:
            both = read_kept(kept_for("scores", image, model)) or measure(image, slide, model)
            alone, result = result, Findings(both, "").machine
            readers = {"count_alone": result.count_score, "agent_alone": alone.score}
    complete = result.complete_membrane
    if result.cells and result.score and model.assay:
        complete = float(result.cells.at_least[model.assay.strong_grade])
    return _Answer(
        given=grades.get(result.score),
        confidence=result.confidence,
        reason=result.reason and str(result.reason),
        percentage=None if complete is None else 100 * complete,
        dab=dab,
        readers={name: grades.get(score) for name, score in readers.items()},
        tumour_cells=result.cells.tumour if result.cells else None,
        plausible=result.plausible,
        category=result.category,
    )
