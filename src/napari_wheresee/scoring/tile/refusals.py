"""The checks that give a slide or a tile no score rather than a wrong one."""

import numpy as np
from numpy.typing import NDArray

from napari_wheresee.assays.assay import Assay, Contradiction, Part
from napari_wheresee.cells.ridges import lines_are_blue
from napari_wheresee.models.config import ModelConfig
from napari_wheresee.scoring.results.reasons import Code, Reason
from napari_wheresee.scoring.tile.field import SlideField
from napari_wheresee.slides import Slide
from napari_wheresee.tissue import dyes
from napari_wheresee.tissue.focus import Focus
from napari_wheresee.tissue.stains import Density
from napari_wheresee.tissue.survey import survey

COARSEST_SCORED_MPP = 1.2
# The least share of tissue for which a tile is read: by the agent alone, and if cells are counted.
LEAST_TISSUE, LEAST_COUNTED = 0.05, 0.004
# The calibrated chance of a score two or more grades from the likeliest.
_TOO_DIVIDED = 0.25
_LOOKS_AT_PINK = 4
_CONTRADICTED = {Contradiction.TOO_BROWN: Code.OFF_TARGET, Contradiction.TOO_PALE: Code.TOO_PALE}


def for_slide(slide: Slide) -> Reason | None:
    if problem := survey(slide).not_brightfield:
        return Code.NOT_BRIGHTFIELD(problem)
    if slide.pixel_size is None:
        return Code.UNKNOWN_PIXEL_SIZE()
    if max(slide.pixel_size) > COARSEST_SCORED_MPP:
        return Code.TOO_COARSE(f"{max(slide.pixel_size):.3g}", COARSEST_SCORED_MPP)
    return None


def before_looking(field: SlideField, least_tissue: float) -> Reason | None:
    width, height, tissue = field.visible.width, field.visible.height, field.tissue
    too_little = not tissue.any() or tissue.mean() < least_tissue * field.share_inside
    if too_little and field.marks is not None:
        return Code.MARKED()
    if not (width and height):
        return Code.OUTSIDE()
    # A pixel or two may be lost in rounding to the slide's own grid.
    if min(width, height) < 0.97 * field.config.closest_field or not field.open.any():
        return Code.TOO_SMALL()
    if field.damage:
        return field.damage
    if tissue.mean() < least_tissue * field.share_inside:
        return Code.NO_TISSUE()
    if not dyes.is_pink(field.context, tissue):
        return None
    # Only a closer look shows nuclei that are plain blue.
    rows, columns = tissue.nonzero()
    picks = np.linspace(0, len(rows), _LOOKS_AT_PINK + 2, dtype=int)[1:-1]
    for place in zip(columns[picks], rows[picks], strict=True):
        field.look(*np.multiply(place, field.config.context_reduction).tolist())
    return Code.RED_CHROMOGEN() if dyes.is_red(*dyes.dyes_in(field.wide_crops)) else Code.EOSIN()


def for_image(crops: list[Density], focus: Focus, assay: Assay | None) -> Reason | None:
    """Return why the glimpses' wider `crops` cannot be scored: their blur or their colours."""
    is_nuclear = assay is not None and assay.stained_part is Part.NUCLEUS
    if focus is Focus.BLURRED or (focus is Focus.NUCLEI_ONLY and not is_nuclear):
        return Code.NUCLEI_BLURRED() if is_nuclear else Code.BLURRED()
    if dyes.is_red(*(both := dyes.dyes_in(crops))):
        return Code.RED_CHROMOGEN()
    if is_nuclear:
        return Code.EXCHANGED() if dyes.nuclei_are_exchanged(crops) else None
    # Hues alone would refuse a laboratory with a cyan counterstain and a reddish DAB.
    return Code.EXCHANGED() if dyes.hues_are_exchanged(*both) and lines_are_blue(crops) else None


def for_agent(
    crops: list[Density],
    chances: NDArray[np.floating],
    off_target_logit: float,
    model: ModelConfig,
    assay: Assay | None,
) -> Reason | None:
    """Return why the agent's reading of these crops cannot stand by itself."""
    if model.knows_off_target and off_target_logit > 0:
        return Code.OFF_TARGET()
    grade = int(chances.argmax())
    if assay and (contradiction := assay.contradiction(crops, grade)):
        return _CONTRADICTED[contradiction]()
    if model.temperature is None:
        return None
    distant = np.abs(np.arange(len(chances)) - grade) >= 2
    return Code.DIVIDED() if chances[distant].sum() > _TOO_DIVIDED else None
