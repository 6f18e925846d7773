"""What training and scoring share of choosing where to look."""

import zlib

import numpy as np
from numpy.typing import NDArray

from napari_wheresee.agent.config import AgentConfig

# The logit of a closed cell.
FORBIDDEN = -1e4
# Of the paper's head: its Gaussian, in half-widths of the tile, and the cells that it sees.
SPREAD, COARSE_CELLS = 0.22, 8
# Of random looks on DAB: the density that shows, and the logit of a cell without it.
VISIBLE_DAB, UNSTAINED = 0.03, -30.0


def luck(contexts: np.ndarray, config: AgentConfig) -> NDArray[np.float32]:
    """Gumbel noise seeded by each tile's pixels, so that random looks repeat on the same tile."""
    shape = (config.glimpses, config.cells**2)
    draws = [np.random.default_rng(zlib.crc32(c.tobytes())).gumbel(size=shape) for c in contexts]
    return np.stack(draws).astype(np.float32)
