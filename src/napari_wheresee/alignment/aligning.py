"""Aligning two slides, from their low-power views to the stored result."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from napari_wheresee.alignment.alignment import Alignment, Pair
from napari_wheresee.alignment.assembling import assemble
from napari_wheresee.alignment.clicks import pairs_in, turns_of, with_clicks
from napari_wheresee.alignment.low_power import View, measure_tissue, view_of
from napari_wheresee.alignment.motions import Motions
from napari_wheresee.alignment.storage import StoredPair
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.common.progress import Progress, unreported
from napari_wheresee.slides import Slide

# The views have about the square of this many pixels of tissue, and at most so many in all.
_TISSUE_SIDE, _MOST_PIXELS = 520, 2_500_000
# With less of the tissue matched, only a control or a crumb is the same on both.
_LEAST_SHARE = 0.25


def align(
    first: Slide, second: Slide, pairs: ArrayLike | None = None, progress: Progress = unreported
) -> Alignment:
    """Return the map between two open slides that are sections of one block.

    `pairs` puts a poor alignment right. Each of its two or more rows is a level-0 (x, y) on
    `first` and the same spot on `second`. They are remembered for these two slides, until an empty
    list takes them back. An alignment of two files is stored, and is made again if either changes.

    Raises WhereSeeError if the sections do not match.
    """
    stored = StoredPair(first, second)
    clicked = stored.clicked if pairs is None else _check_pairs(pairs)
    if known := stored.alignment(clicked):
        return known
    for views in _views_to_try(first, second, clicked, progress):
        motions, clicks = Motions(*views), pairs_in(*views, clicked)
        if clicked:
            motions.follow(*clicks, turns_of(*clicks))
        motions.search()
        if found := with_clicks(motions.found, views[0], *clicks):
            alignment = assemble(*views, found, clicked)
            if alignment.parts and (clicked or alignment.matched_share >= _LEAST_SHARE):
                stored.keep(alignment)
                return alignment
    if pairs is not None and not clicked:
        stored.forget()
    raise WhereSeeError(
        f"{first.name} and {second.name} do not match. They seem to be from different blocks, or "
        "from levels that are too far apart."
    )


def _check_pairs(pairs: ArrayLike) -> tuple[Pair, ...]:
    try:
        given = np.asarray_chkfinite(pairs, float).reshape(-1, 2, 2).tolist()
    except (TypeError, ValueError) as error:
        raise WhereSeeError("Each pair must be an (x, y) on each of the two slides.") from error
    return tuple(((x, y), (u, v)) for (x, y), (u, v) in given)


def _views_to_try(
    first: Slide, second: Slide, clicked: Sequence[Pair], progress: Progress
) -> Iterator[tuple[View, View]]:
    """Yield views of both slides at one scale, or at each likely one if a pixel size is unknown."""
    (box, area), (other_box, other_area) = (measure_tissue(e, progress) for e in (first, second))
    size, other_size = (np.array(each.pixel_size or (1.0, 1.0)) for each in (first, second))
    ratios = [1.0]
    if not (first.mpp and second.mpp):
        by_area = np.sqrt(area * size.prod() / (other_area * other_size.prod()))
        stated = size[0] / other_size[0]
        doublings = round(np.log2(by_area * other_size[0] / size[0]))
        ratios = [stated * 2.0**doublings, stated, by_area]
        if clicked[1:]:
            spans = np.reshape(clicked, (-1, 2, 2)).std(axis=0) * (size, other_size)
            ratios = [np.divide(*np.linalg.norm(spans, axis=1) + 1e-9)]
    for at, ratio in enumerate(ratios):
        if all(abs(np.log(ratio / each)) > 0.06 for each in ratios[:at]):
            progress("Aligning", at, len(ratios))
            scaled = other_size * ratio
            tissue = max(area * size.prod(), other_area * scaled.prod())
            whole = max(np.prod(box[2:] * size), np.prod(other_box[2:] * scaled))
            pixel = max(np.sqrt(tissue) / _TISSUE_SIDE, np.sqrt(whole / _MOST_PIXELS))
            yield view_of(first, box, pixel / size), view_of(second, other_box, pixel / scaled)
