"""What training and scoring share of choosing where to look."""

import zlib

import numpy as np
from numpy.typing import NDArray

from napari_wheresee.agent.config import AgentConfig
from napari_wheresee.agent.field import mean_in_view
from napari_wheresee.tissue.stains import Density, brown

# The logit of a closed cell.
FORBIDDEN = -1e4
# The density of DAB that shows.
VISIBLE_DAB = 0.03


def draw_noise(contexts: np.ndarray, config: AgentConfig) -> NDArray[np.float32]:
    """Draw Gumbel noise seeded by each tile's pixels, so that its random looks repeat."""
    shape = (config.glimpses, config.cells**2)
    draws = [np.random.default_rng(zlib.crc32(c.tobytes())).gumbel(size=shape) for c in contexts]
    return np.stack(draws).astype(np.float32)


def too_pale_for_first_look(
    contexts: Density, allowed: NDArray[np.bool_], config: AgentConfig
) -> NDArray[np.bool_]:
    """Return the cells too pale for a first look, as tiles × cells. At low power a 3+ focus can
    pass for brown cytoplasm, so the network is made to look at the strongest brown."""
    browns = allowed * [mean_in_view(brown(c), config.closest_field, config) for c in contexts]
    strongest = browns.max(axis=1, keepdims=True)
    return np.asarray((browns < config.first_look_brown * strongest) & (strongest > VISIBLE_DAB))
