"""Every reason for giving no score rather than a wrong one."""

import numpy as np
from numpy.typing import NDArray

from napari_wheresee.agent.config import AgentConfig
from napari_wheresee.models.config import ModelConfig
from napari_wheresee.scoring.field import UNKNOWN_PIXEL_SIZE, SlideField
from napari_wheresee.slides import Slide
from napari_wheresee.slides.pixel_size import NOMINAL_SLACK
from napari_wheresee.slides.source import PixelSize
from napari_wheresee.tissue.quality import has_eosin, is_blurred
from napari_wheresee.tissue.stains import Density, brown
from napari_wheresee.tissue.survey import survey

COARSEST_SCORED_MPP = 1.2
_LEAST_TISSUE = 0.05
# The calibrated chance of a score two or more grades from the likeliest.
_TOO_DIVIDED = 0.25
# DAB densities that a tenth of a glimpse cannot reach under a 0 and under a 1+.
_TOO_BROWN = (0.3, 0.55)
# A density that the darkest membranes of any 3+ pass.
_LEAST_INTENSE = 0.25

NO_TISSUE = "There is too little tissue here to score."
OUTSIDE = "The tile lies outside the image."
TOO_SMALL = "The part of the image in this tile is smaller than one glimpse."
EOSIN = "This looks like H&E, not immunohistochemistry with DAB."
OFF_TARGET = "The brown staining here is not on cell membranes."
TOO_PALE = "The pattern suggests 3+, but the staining is too pale to bear that out."
DIVIDED = "The glimpses point to scores two or more grades apart."
BLURRED = "The tissue is too blurred to judge its membranes."
OUTSIDE_REGIONS = "The tile lies outside the regions."
NOTHING_LEFT = "The regions leave nothing of this slide to score."
# Tiles with these are left out of a slide's list.
EMPTY = (NO_TISSUE, TOO_SMALL)


def for_slide(slide: Slide) -> str | None:
    if problem := survey(slide).not_brightfield:
        return f"No score can be given: {problem}."
    if slide.pixel_size is None:
        return UNKNOWN_PIXEL_SIZE
    if max(slide.pixel_size) > COARSEST_SCORED_MPP:
        return (
            f"At {max(slide.pixel_size):.3g} µm per pixel the image is too coarse to show "
            f"membranes; the limit is {COARSEST_SCORED_MPP}."
        )
    return None


def coarseness_warning(size: PixelSize | None, config: AgentConfig) -> str | None:
    widest = config.mpp * max(config.reductions)
    if size and max(size) > widest * NOMINAL_SLACK:
        return (
            f"At {max(size):.3g} µm per pixel the image is coarser than the model's "
            f"{widest:.2g}; faint membranes may be missed."
        )
    return None


def before_looking(field: SlideField, tissue: NDArray[np.bool_], config: AgentConfig) -> str | None:
    width, height = field.visible.width, field.visible.height
    if not (width and height):
        return OUTSIDE
    # A pixel or two may be lost in rounding to the slide's own grid.
    if min(width, height) < 0.97 * config.closest_field or not field.open.any():
        return TOO_SMALL
    if field.damage:
        return field.damage
    if tissue.mean() < _LEAST_TISSUE * field.share_inside:
        return NO_TISSUE
    return EOSIN if has_eosin(field.context, tissue) else None


def after_looking(
    crops: list[Density], chances: NDArray[np.floating], off_target_logit: float, model: ModelConfig
) -> str | None:
    """`crops` are the wider ones of the glimpses."""
    if is_blurred(crops):
        return BLURRED
    if model.knows_off_target and off_target_logit > 0:
        return OFF_TARGET
    grade = int(chances.argmax())
    if model.is_her2 and (reason := _against_the_stain(crops, grade)):
        return reason
    if model.temperature is None:
        return None
    distant = np.abs(np.arange(len(chances)) - grade) >= 2
    return DIVIDED if chances[distant].sum() > _TOO_DIVIDED else None


def _against_the_stain(crops: list[Density], grade: int) -> str | None:
    """A check by plain measurement, for stains that the network has never met."""
    if grade == 2:
        return None
    ranked = np.sort([brown(crop[::2, ::2]).ravel() for crop in crops])
    tenths, peaks = (ranked[:, round(share * (ranked.shape[1] - 1))] for share in (0.9, 0.99))
    if grade == 3:
        return TOO_PALE if peaks.max() < _LEAST_INTENSE else None
    return OFF_TARGET if np.median(tenths) > _TOO_BROWN[grade] else None
