"""Each tile's chance of being read early, as a small picture of levels."""

import numpy as np

from napari_wheresee.drawing.mosaic import Mosaic
from napari_wheresee.drawing.palette import ATTENTION
from napari_wheresee.exporting.map_picture import Key
from napari_wheresee.review.findings import Findings
from napari_wheresee.scoring.results.tile_maps import CELLS
from napari_wheresee.scoring.slide.score_map import ScoreMap

LEVELS = ("Low", "Middling", "High", "May be a focus")
KEY = tuple(map(Key, LEVELS, ATTENTION))

# The limits between the levels, as shares of this percentile of the slide's chances.
_STEPS, _HIGH_PERCENTILE = (0.25, 0.6), 90
# A tile with less tissue would show as a square on bare glass.
_LEAST_TISSUE = 0.02


def levels_of(score_map: ScoreMap, findings: Findings) -> tuple[np.ndarray, tuple[float, ...]]:
    """Return a picture of each tile's place in `LEVELS`, from 1, and where its squares lie."""
    sampler, unread = findings.tiles.sampler, findings.coverage.pending
    assert sampler is not None
    high = np.percentile(sampler.chances, _HIGH_PERCENTILE)
    levels = np.where(
        sampler.is_brown, len(LEVELS), 1 + np.digitize(sampler.chances / high, _STEPS)
    )
    levels *= sampler.is_brown | (sampler.tissue >= _LEAST_TISSUE)
    shown = sampler.places_of([task.id for task in unread]) if unread else np.s_[:]
    x, y, width, height, squares = Mosaic.over(score_map.grid)
    grid, picture = (x, y, width * CELLS, height * CELLS), squares[::CELLS, ::CELLS].copy()
    columns, rows = (
        np.rint((np.array(score_map.grid)[shown, :2] - grid[:2]) / grid[2:]).astype(int).T
    )
    np.maximum.at(picture, (rows, columns), levels[shown].astype(np.uint8))
    return picture, grid
