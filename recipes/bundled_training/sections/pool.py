"""Choosing where to cut from canvases, and at what angle and scale."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from napari_wheresee.training.data.synthetic.laboratory import log_uniform

from bundled_training.sections.canvas import Canvas
from bundled_training.sections.noise import Rng
from bundled_training.sections.section import Label

# Cells differ in size, and a stated pixel size may be wrong by 40%.
_ZOOM_SPREAD, _MOST_ZOOM = 0.3, 0.58
# Outlined nuclei are mostly of normal tissues, so they are enlarged up to a carcinoma's size.
_NUCLEUS_WIDTHS, _ENLARGING = (10, 36), (0.33, 1.4)
# A large case counts for more than a small one, but far less than by its size.
_SIZE_POWER = 0.4


class Pool:
    """Nuclei to centre a tile on, drawn case by case."""

    def __init__(self, canvases: Sequence[Canvas], label: Label | None) -> None:
        self._for_nuclei_alone = label is None
        self._entries = [
            (canvas, places)
            for canvas in canvases
            if len(places := canvas.places[(canvas.places[:, 2] == label) | (label is None)])
        ]
        # By area, or crowded lymphocytes would leave few draws to stroma, which is harder to tell.
        sizes = [
            (canvas.case, len(places) if label is None else canvas.area_of(label))
            for canvas, places in self._entries
        ]
        of_case: defaultdict[str, int] = defaultdict(int)
        for case, size in sizes:
            of_case[case] += size
        weights = [size * of_case[case] ** (_SIZE_POWER - 1) for case, size in sizes]
        self._limits = np.cumsum(weights) / sum(weights)

    def draw(
        self, rng: Rng, size: int, scale: float = 1, stretching: float = 0.06
    ) -> tuple[Canvas, NDArray[np.uint8]]:
        """`scale` is the usual number of the canvas's pixels in one of the cut's."""
        canvas, places = self._entries[int(np.searchsorted(self._limits[:-1], rng.random()))]
        height, width = canvas.halves[0].shape[:2]
        margin = min(size, height, width) / 2
        x, y = np.clip(
            places[rng.integers(len(places)), :2] + rng.normal(0, size / 8, 2),
            margin,
            (width - margin, height - margin),
        )
        angle = rng.uniform(0, 2 * np.pi)
        zoom = scale * np.exp(np.clip(rng.normal(0, _ZOOM_SPREAD), -_MOST_ZOOM, _MOST_ZOOM))
        if self._for_nuclei_alone:
            zoom = np.clip(canvas.nucleus_width / log_uniform(rng, *_NUCLEUS_WIDTHS), *_ENLARGING)
        stretch = np.exp(rng.normal(0, stretching))
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        turn *= (zoom * stretch * rng.choice([-1, 1]), zoom / stretch)
        return canvas, canvas.cut(x, y, size, turn)
