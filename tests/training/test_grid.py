import numpy as np
import pytest

from napari_wheresee.geometry.boxes import Box
from napari_wheresee.tissue.grid import Fit, Grid


@pytest.mark.parametrize(
    ("fit", "width", "overlap", "lefts"),
    [
        (Fit.COVER, 203, 0, [-38, 62, 162]),
        (Fit.COVER, 30, 0, [-25]),
        (Fit.NEAREST, 203, 0, [12, 112]),
        (Fit.NEAREST, 30, 0, []),
        (Fit.FLUSH, 220, 0.5, [10, 70, 130]),
        (Fit.FLUSH, 30, 0.5, [-25]),
    ],
)
def test_where_each_fit_puts_its_tiles(fit, width, overlap, lefts):
    (row,) = Grid.over(Box(10, 5, width, 40), 100, 40, fit, overlap).rows
    assert row == [Box(left, 5, 100, 40) for left in lefts]


def test_shares_are_the_same_from_one_mask_and_block_by_block():
    grid = Grid.over(Box(7, 9, 300, 80), 100, 40, Fit.COVER)
    mask = np.zeros((8, 12), bool)
    mask[4:, 6:] = True
    shares = grid.shares(mask, grid.bounds)
    assert shares.tolist() == [[0, 0, 0], [0, 0.5, 1]]
    assert grid.tiles(shares > 0.6) == [Box(207, 49, 100, 40)]
    for (down, across), block in grid.blocks(1, 2):
        part = mask[4 * down.start : 4 * down.stop, 4 * across.start : 4 * across.stop]
        assert np.array_equal(block.shares(part, block.bounds), shares[down, across])
