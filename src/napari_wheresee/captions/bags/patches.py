"""Cutting slides into patches by physical size, and reading patches that are files."""

import logging
import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_wheresee.captions.bags.config import Patching, Stain
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.progress import Progress, unreported
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.slides import Slide, open_slide
from napari_wheresee.slides.pixel_size import NOMINAL_SLACK
from napari_wheresee.slides.source import RGB
from napari_wheresee.tissue.dyes import is_pink
from napari_wheresee.tissue.grid import Fit, Grid
from napari_wheresee.tissue.mask import tissue_mask
from napari_wheresee.tissue.stains import Colour, darkness, optical_density
from napari_wheresee.tissue.survey import survey

_log = logging.getLogger(__name__)

# A file no larger than this is a patch already.
_LARGEST_PATCH = 1024
_SMALLEST_PATCH = 32
_LEAST_TISSUE = 0.25
_MASK_MPP, _MASK_BLOCK = 3.7, 512
_STAINED = 0.08
# A patch may hold no glass to measure.
_USUAL_GLASS = (240.0, 240.0, 240.0)


class ExcludedError(WhereSeeError):
    """The image is readable, but this model must not be run on it."""


def tissue_patches(
    slide: Slide, patching: Patching, region: Box | None = None, outline: NDArray | None = None
) -> list[Box]:
    """Return the tissue patches of a grid centred on the region, within the (x, y) outline."""
    if problem := survey(slide).not_brightfield:
        raise ExcludedError(f"No caption can be given: {problem}.")
    if slide.pixel_size is None:
        raise ExcludedError("The image does not state its pixel size; give it in µm (--mpp).")
    _check_fine_enough(slide, patching)
    region = (region or slide.bounds).clipped(slide.bounds)
    width, height = (round(patching.size * patching.mpp / side) for side in slide.pixel_size)
    grid = Grid.over(region, width, height, Fit.NEAREST)
    if 0 in grid.shape:
        side = patching.size * patching.mpp
        raise ExcludedError(f"The region is smaller than one patch, which is {side:.0f} µm a side.")
    boxes = grid.tiles(_tissue_shares(slide, grid, patching) >= _LEAST_TISSUE)
    if outline is not None:
        contour = np.asarray(outline, np.float32)
        boxes = [box for box in boxes if cv2.pointPolygonTest(contour, box.centre, False) >= 0]
    if not boxes:
        raise ExcludedError("There is too little tissue here to caption.")
    _log.info("%s: %d of %d patches have tissue.", slide.name, len(boxes), math.prod(grid.shape))
    return boxes


def read_boxes(
    slide: Slide, boxes: Sequence[Box], patching: Patching, progress: Progress = unreported
) -> Iterator[RGB]:
    for done, box in enumerate(boxes, 1):
        yield slide.read_region(*box, size=(patching.size, patching.size))
        progress("reading patches", done, len(boxes))


def read_files(
    paths: Sequence[Path],
    patching: Patching,
    mpp: float | None,
    most: int | None = None,
    progress: Progress = unreported,
) -> Iterator[RGB]:
    """Yield the patches of a bag. With `most`, yield about that many from all over it."""
    for done, path in enumerate(pick_evenly(paths, most), 1):
        try:
            with open_slide(path, mpp) as slide:
                if max(slide.width, slide.height) <= _LARGEST_PATCH:
                    yield _read_patch(slide, patching)
                    progress("reading patches", done, len(paths))
                else:
                    boxes = pick_evenly(
                        tissue_patches(slide, patching), most and most // len(paths) + 1
                    )
                    yield from read_boxes(slide, boxes, patching, progress)
        except ExcludedError as error:
            raise ExcludedError(f"{path.name}: {error}") from error


def pick_evenly(items: Sequence, most: int | None) -> Sequence:
    return items[:: math.ceil(len(items) / most)] if most else items


def stain_of(patches: Iterable[RGB], glass: Colour = _USUAL_GLASS) -> Stain | None:
    """Return H&E if most stain is in patches with eosin, else IHC, or None if there is none."""
    stained = pink = 0
    for patch in patches:
        density = optical_density(patch, glass)
        mask = darkness(density) > _STAINED
        stained += (area := int(mask.sum()))
        pink += area * is_pink(density, mask)
    return None if not stained else Stain.HE if 2 * pink > stained else Stain.IHC


def _check_fine_enough(slide: Slide, patching: Patching) -> None:
    if slide.pixel_size and max(slide.pixel_size) > patching.mpp * NOMINAL_SLACK:
        raise ExcludedError(
            f"At {max(slide.pixel_size):.3g} µm per pixel the image is too coarse for this model, "
            f"which reads {patching.magnification:g}× ({patching.mpp:.3g} µm per pixel)."
        )


def _read_patch(patch: Slide, patching: Patching) -> RGB:
    """Read a patch at the model's magnification, which is assumed if it states no pixel size."""
    _check_fine_enough(patch, patching)
    across, down = (side / patching.mpp for side in patch.pixel_size or (patching.mpp,) * 2)
    size = round(patch.width * across), round(patch.height * down)
    if min(size) < _SMALLEST_PATCH:
        raise ExcludedError(f"A patch must be at least {_SMALLEST_PATCH} pixels a side.")
    return patch.read_region(0, 0, patch.width, patch.height, size=size)


def _tissue_shares(slide: Slide, grid: Grid, patching: Patching) -> NDArray:
    """Return each patch's share of tissue, read in blocks to take no more memory than a tile."""
    side = max(4, round(patching.size * patching.mpp / _MASK_MPP))
    step, shares = max(1, _MASK_BLOCK // side), np.zeros(grid.shape)
    for place, block in grid.blocks(step, step):
        rows, columns = block.shape
        pixels = slide.read_region(*block.bounds, size=(columns * side, rows * side))
        mask = tissue_mask(optical_density(pixels, survey(slide).glass))
        shares[place] = block.shares(mask, block.bounds)
    return shares
