"""Building an alignment from the motions that were found and any clicked pairs."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.interpolate import RegularGridInterpolator
from scipy.spatial.distance import cdist

from napari_wheresee.alignment.alignment import Alignment, Pair, Part, Side
from napari_wheresee.alignment.clicks import pairs_in
from napari_wheresee.alignment.flow import dense_shift
from napari_wheresee.alignment.growing import Grown
from napari_wheresee.alignment.low_power import Mask, Picture, Points, View, pixel_grid
from napari_wheresee.alignment.motions import SAME_PLACE
from napari_wheresee.alignment.territories import STEP, Matches, outline_of, territories_of
from napari_wheresee.alignment.warp import Warp
from napari_wheresee.geometry.regions import Area

# In the view's pixels: between the stored shifts, and around the tissue.
_GRID, _MARGIN = 8, 24
# Neighbouring matches err together. On real landmarks, the error was this many times their misfit.
_ERROR_PER_MISFIT = 4
# A click is no more exact than this, and moves the tissue within about the second distance.
_CLICK_SLACK, _CLICK_REACH = 5, 60


def assemble(
    first: View, second: View, motions: Sequence[Grown], clicked: Sequence[Pair]
) -> Alignment:
    here, there = (
        territories_of(view, [Matches(getattr(e.warp, side), e.sides, e.support) for e in motions])
        for view, side in ((first, "first"), (second, "second"))
    )
    clicks, parts = pairs_in(first, second, clicked), []
    for motion, own, other in zip(motions, here.own, there.own, strict=True):
        if (own & here.tissue).any() and other.any():
            shapes = (outline_of(m, v, max(m.shape)) for m, v in ((own, first), (other, second)))
            parts.append(_part(first, second, motion, own, clicks, *shapes))
    own_side, other_side = (
        Side(outline_of(each.tissue, view), outline_of(each.matched, view))
        for each, view in ((here, first), (there, second))
    )
    misfit = np.median(np.concatenate([each.warp.misfits() for each in motions]))
    error = float(_ERROR_PER_MISFIT * misfit * second.pixel[0])
    return Alignment(tuple(parts), own_side, other_side, error, tuple(clicked))


def _part(
    first: View,
    second: View,
    motion: Grown,
    own: Mask,
    clicks: tuple[Points, Points],
    *territories: Area,
) -> Part:
    own = np.pad(own.repeat(STEP, 0).repeat(STEP, 1), (0, STEP), "edge")
    own = own[: first.tissue.shape[0], : first.tissue.shape[1]]
    x, y, width, height = cv2.boundingRect((own & first.tissue).view(np.uint8))
    corner = np.array([x, y], float) - _MARGIN
    columns, rows = (np.array([width, height]) + 2 * _MARGIN) // _GRID + 1
    nodes = corner + (pixel_grid(rows, columns).reshape(-1, 2) + 0.5) * _GRID - 0.5
    stiff = motion.warp.stiffened()
    if motion.evidence:
        ends = _refine(first, second, motion.warp, own, corner, nodes.reshape(rows, columns, 2))
    else:
        ends = stiff.forward(nodes)
    places, ends = first.on_slide(nodes), second.on_slide(_fit_clicks(clicks, nodes, ends))
    linear = stiff.turn * second.pixel[:, None] / first.pixel
    shifts = (ends - places @ linear.T).round(1).reshape(rows, columns, 2)
    return Part(linear, shifts, places[0], _GRID * first.pixel, *territories)


def _refine(
    first: View, second: View, warp: Warp, own: Mask, corner: Points, nodes: Points
) -> Points:
    """Return where the nodes go, once the two stains have been made most alike."""
    flat, stiff = nodes.reshape(-1, 2), warp.stiffened()
    size = np.multiply(nodes.shape[1::-1], _GRID).tolist()

    def dense(at_nodes: Points) -> Picture:
        return np.asarray(cv2.resize(at_nodes.astype(np.float32).reshape(nodes.shape), size))

    def read(picture: np.ndarray, places: Picture) -> Picture:
        return np.asarray(
            cv2.remap(picture.astype("f4"), places.astype("f4"), None, cv2.INTER_LINEAR)
        )

    expected = _warp_grid(stiff, nodes)
    crop = pixel_grid(*size[::-1]) + corner
    there = dense(expected - flat @ stiff.turn.T) + crop @ stiff.turn.T
    known = read(own & first.is_known, crop) * read(second.is_known, there)
    start = dense((_warp_grid(warp, nodes) - expected) @ np.linalg.inv(stiff.turn).T)
    shift = dense_shift(read(first.stain, crop), read(second.stain, there), known, start)
    at_nodes = cv2.resize(shift, nodes.shape[1::-1], interpolation=cv2.INTER_AREA)
    return expected + at_nodes.reshape(-1, 2) @ stiff.turn.T


def _warp_grid(warp: Warp, nodes: Points) -> Points:
    """Return where the warp takes the nodes. It is smooth, so most are interpolated."""
    picks = [np.linspace(e[0], e[-1], len(e) // 3 + 2) for e in (nodes[:, 0, 1], nodes[0, :, 0])]
    few = np.dstack(np.meshgrid(*picks, indexing="ij")[::-1])
    ends = warp.forward(few.reshape(-1, 2)).reshape(few.shape)
    return np.asarray(RegularGridInterpolator(picks, ends)(nodes.reshape(-1, 2)[:, ::-1]))


def _fit_clicks(clicks: tuple[Points, Points], nodes: Points, ends: Points) -> Points:
    """Return the ends, bent so that each clicked point of this part maps to its partner."""
    own, other = clicks
    errors = other - ends[cdist(own, nodes).argmin(axis=1)]
    lengths = np.linalg.norm(errors, axis=1)
    is_used = (lengths > _CLICK_SLACK + _GRID / 2) & (lengths < 2 * SAME_PLACE)
    own, errors = own[is_used], errors[is_used]
    among, around = (
        np.exp(-cdist(e, own, "sqeuclidean") / (2 * _CLICK_REACH**2)) for e in (own, nodes)
    )
    return ends + around @ np.linalg.solve(among + 0.05 * np.eye(len(own)), errors)
