"""The checks that give a slide or a tile no score rather than a wrong one."""

import numpy as np
from numpy.typing import NDArray

from napari_wheresee.agent.config import AgentConfig
from napari_wheresee.assays.assay import Assay, Contradiction
from napari_wheresee.models.config import ModelConfig
from napari_wheresee.scoring.exchanged_colours import are_exchanged, nuclei_are_exchanged
from napari_wheresee.scoring.field import SlideField
from napari_wheresee.scoring.reasons import Code, Reason
from napari_wheresee.slides import Slide
from napari_wheresee.slides.pixel_size import NOMINAL_SLACK
from napari_wheresee.slides.source import PixelSize
from napari_wheresee.tissue.eosin import has_eosin
from napari_wheresee.tissue.focus import Focus, focus_of
from napari_wheresee.tissue.stains import Density
from napari_wheresee.tissue.survey import survey

COARSEST_SCORED_MPP = 1.2
# The share of a tile that is worth a look, and the share that is if it holds cells.
LEAST_TISSUE, LEAST_COUNTED = 0.05, 0.004
# The calibrated chance of a score two or more grades from the likeliest.
_TOO_DIVIDED = 0.25
_CONTRADICTED = {Contradiction.TOO_BROWN: Code.OFF_TARGET, Contradiction.TOO_PALE: Code.TOO_PALE}

# Tiles with these are left out of a slide's list.
EMPTY = (Code.NO_TISSUE, Code.MARKED, Code.TOO_SMALL)


def for_slide(slide: Slide) -> Reason | None:
    if problem := survey(slide).not_brightfield:
        return Code.NOT_BRIGHTFIELD(problem)
    if slide.pixel_size is None:
        return Code.UNKNOWN_PIXEL_SIZE()
    if max(slide.pixel_size) > COARSEST_SCORED_MPP:
        return Code.TOO_COARSE(f"{max(slide.pixel_size):.3g}", COARSEST_SCORED_MPP)
    return None


def coarseness_warning(size: PixelSize | None, config: AgentConfig) -> str | None:
    widest = config.mpp * max(config.reductions)
    if size and max(size) > widest * NOMINAL_SLACK:
        return (
            f"At {max(size):.3g} µm per pixel the image is coarser than the model's "
            f"{widest:.2g}; faint membranes may be missed."
        )
    return None


def before_looking(
    field: SlideField, tissue: NDArray[np.bool_], config: AgentConfig, least_tissue: float
) -> Reason | None:
    width, height = field.visible.width, field.visible.height
    too_little = not tissue.any() or tissue.mean() < least_tissue * field.share_inside
    if too_little and field.marks is not None:
        return Code.MARKED()
    if not (width and height):
        return Code.OUTSIDE()
    # A pixel or two may be lost in rounding to the slide's own grid.
    if min(width, height) < 0.97 * config.closest_field or not field.open.any():
        return Code.TOO_SMALL()
    if field.damage:
        return field.damage
    if tissue.mean() < least_tissue * field.share_inside:
        return Code.NO_TISSUE()
    return Code.EOSIN() if has_eosin(field.context, tissue) else None


def focus_in(crops: list[Density], config: AgentConfig) -> Focus:
    return focus_of(crops, config.mpp * max(config.reductions))


def for_nuclei(crops: list[Density], focus: Focus) -> Reason | None:
    if focus is Focus.BLURRED:
        return Code.NUCLEI_BLURRED()
    return Code.EXCHANGED() if nuclei_are_exchanged(crops) else None


def after_looking(
    crops: list[Density],
    chances: NDArray[np.floating],
    off_target_logit: float,
    model: ModelConfig,
    assay: Assay | None,
    focus: Focus | None = None,
) -> Reason | None:
    """`crops` are the wider ones of the glimpses. Their `focus` is judged here unless given."""
    if (focus or focus_in(crops, model.agent)) is Focus.BLURRED:
        return Code.BLURRED()
    if are_exchanged(crops):
        return Code.EXCHANGED()
    if model.knows_off_target and off_target_logit > 0:
        return Code.OFF_TARGET()
    grade = int(chances.argmax())
    if assay and (contradiction := assay.contradiction(crops, grade)):
        return _CONTRADICTED[contradiction]()
    if model.temperature is None:
        return None
    distant = np.abs(np.arange(len(chances)) - grade) >= 2
    return Code.DIVIDED() if chances[distant].sum() > _TOO_DIVIDED else None
