"""What the agent may see of a tile: the context, and the glimpses that it asks for."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from napari_wheresee.agent.config import AgentConfig
from napari_wheresee.geometry import Box
from napari_wheresee.tissue.stains import Density


class Field(Protocol):
    """The environment. `visible` is the part of the tile on the image, in field pixels."""

    visible: Box
    context: Density

    def look(self, x: float, y: float) -> Density:
        """The crops around a point, one for each magnification."""
        ...


def open_cells(visible: Box, config: AgentConfig) -> NDArray[np.bool_]:
    """The map cells whose centres lie on the image."""
    centres = (np.arange(config.cells) + 0.5) * config.cell_size
    across = (centres >= visible.x) & (centres <= visible.right)
    down = (centres >= visible.y) & (centres <= visible.bottom)
    return down[:, None] & across


def point_of(cell: int, visible: Box, config: AgentConfig) -> tuple[float, float]:
    """A cell's centre, moved just enough to keep the closest crop on the image."""
    row, column = divmod(cell, config.cells)
    half = config.glimpse_size * config.reductions[0] / 2
    x, y = (column + 0.5) * config.cell_size, (row + 0.5) * config.cell_size
    return (
        min(max(x, visible.x + half), visible.right - half),
        min(max(y, visible.y + half), visible.bottom - half),
    )
