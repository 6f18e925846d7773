"""A model's answer for each scored image, given as `wheresee score` would give it."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from napari_wheresee.errors import WhereSeeError
from napari_wheresee.geometry import Box
from napari_wheresee.models.folder import Model
from napari_wheresee.progress import Progress
from napari_wheresee.scoring.decision.groups import Scope
from napari_wheresee.scoring.decision.summary import summarise
from napari_wheresee.scoring.decision.tiles import decide_tile
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.scoring.results.decided import SlideResult
from napari_wheresee.scoring.score import score_area
from napari_wheresee.scoring.tile.reading import read_tiles
from napari_wheresee.slides import Slide, open_slide
from napari_wheresee.training.data.labels import LabelledImage
from napari_wheresee.training.evaluation.baseline import dab_peak

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Prediction:
    image: LabelledImage
    # Grades count from 0, in the order of the classes.
    truth: int
    given: int | None
    confidence: float | None
    reason: str | None
    # Of complete membrane staining.
    percentage: float | None
    dab: float
    fold: int | None = None
    # Where cells were counted: the grade that each reader would give by itself.
    readers: dict[str, int | None] = field(default_factory=dict)
    tumour_cells: int | None = None
    plausible: tuple[str, ...] = ()
    category: str | None = None


def check_readable(images: Sequence[LabelledImage]) -> None:
    """Before anything slow."""
    for image in images:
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
    classes, predictions = model.config.classes, []
    grades: dict[str | None, int | None] = {None: None} | {n: g for g, n in enumerate(classes)}
    for image in images:
        with open_slide(image.path, image.mpp) as slide:
            whole = slide.bounds
            area = (image.region or whole).clipped(whole)
            if not (area.width and area.height):
                raise WhereSeeError(f"Cannot score {image.path}: its region lies outside it.")
            result, readers = _result(slide, area, image, model), {}
            if model.method.finder:
                alone = model.choosing(replace(model.choice, cells=False))
                readers = {"count_alone": result.count_score}
                readers["agent_alone"] = _result(slide, area, image, alone).score
            complete = result.complete_membrane
            if result.cells and result.score and model.assay:
                complete = float(result.cells.at_least[model.assay.strong_grade])
            predictions.append(
                Prediction(
                    image,
                    truth=classes.index(image.label),
                    given=grades[result.score],
                    confidence=result.confidence,
                    reason=result.reason,
                    percentage=None if complete is None else 100 * complete,
                    dab=dab_peak(slide, area),
                    fold=fold,
                    readers={name: grades[score] for name, score in readers.items()},
                    tumour_cells=result.cells.tumour if result.cells else None,
                    plausible=result.plausible,
                    category=result.category,
                )
            )
        progress(stage, len(predictions), len(images))
    return predictions


def _result(slide: Slide, area: Box, image: LabelledImage, model: Model) -> SlideResult:
    if not image.tile:
        return score_area(slide, area, model)
    basis = Basis.of(slide, model.config, model.hash, model.method)
    tiles = [decide_tile(each, basis) for each in read_tiles(slide, [image.tile], model)]
    return summarise(tiles, Scope(basis, str(image.path), has_region=True))
