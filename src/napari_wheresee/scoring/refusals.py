"""Every reason for giving no score rather than a wrong one."""

import numpy as np
from numpy.typing import NDArray

from napari_wheresee.agent.config import AgentConfig
from napari_wheresee.scoring.field import UNKNOWN_PIXEL_SIZE, SlideField
from napari_wheresee.slides import Slide
from napari_wheresee.tissue.quality import has_eosin, is_blurred
from napari_wheresee.tissue.survey import survey

COARSEST_SCORED_MPP = 1.2
# 20× scanners give 0.44 to 0.55 µm/px, all near enough to the model's 0.46.
_NOMINAL_SLACK = 1.2
_LEAST_TISSUE = 0.05

NO_TISSUE = "There is too little tissue here to score."
OUTSIDE = "The tile lies outside the image."
TOO_SMALL = "The part of the image in this tile is smaller than one glimpse."
EOSIN = "This looks like H&E, not immunohistochemistry with DAB."
OFF_TARGET = "The brown staining here is not on cell membranes."
BLURRED = "The tissue is too blurred to judge its membranes."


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


def coarseness_warning(slide: Slide, config: AgentConfig) -> str | None:
    widest = config.mpp * max(config.reductions)
    if slide.pixel_size and max(slide.pixel_size) > widest * _NOMINAL_SLACK:
        return (
            f"At {max(slide.pixel_size):.3g} µm per pixel the image is coarser than the model's "
            f"{widest:.2g}; faint membranes may be missed."
        )
    return None


def before_looking(field: SlideField, tissue: NDArray[np.bool_], config: AgentConfig) -> str | None:
    width, height = field.visible.width, field.visible.height
    if not (width and height):
        return OUTSIDE
    # A pixel or two may be lost in rounding to the slide's own grid.
    if min(width, height) < 0.97 * config.glimpse_size:
        return TOO_SMALL
    if field.damage:
        return field.damage
    if tissue.sum() * config.context_reduction**2 < _LEAST_TISSUE * width * height:
        return NO_TISSUE
    return EOSIN if has_eosin(field.context, tissue) else None


def after_looking(field: SlideField, off_target_logit: float) -> str | None:
    if field.damage:
        return field.damage
    if is_blurred(field.wide_crops):
        return BLURRED
    return OFF_TARGET if off_target_logit > 0 else None
