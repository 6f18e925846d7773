"""What the agent may see of a tile: the context, and the glimpses that it asks for."""

from collections.abc import Sequence
from typing import Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_wheresee.agent.config import CONTEXT_STRIDE, AgentConfig
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.tissue.stains import Density

Point = tuple[float, float]


class Field(Protocol):
    """A tile for the agent to look at. `visible` is its part on the image, in field pixels."""

    visible: Box
    context: Density

    def look(self, x: float, y: float) -> Density:
        """Return the crops around a point, one for each magnification."""
        ...


class Fields(Protocol):
    """A batch of fields that are looked at together."""

    visible: list[Box]
    contexts: Density

    def look(self, points: Sequence[Point]) -> Density:
        """Return the crops around one point of each field."""
        ...


class FieldList:
    def __init__(self, fields: Sequence[Field]) -> None:
        self._fields = fields
        self.visible = [field.visible for field in fields]
        self.contexts = np.stack([field.context for field in fields])

    def look(self, points: Sequence[Point]) -> Density:
        return np.stack([f.look(*point) for f, point in zip(self._fields, points, strict=True)])


def open_cells(visible: Box, config: AgentConfig) -> NDArray[np.bool_]:
    """Return which map cells have their centres on the image."""
    centres = (np.arange(config.cells) + 0.5) * config.cell_size
    across = (centres >= visible.x) & (centres <= visible.right)
    down = (centres >= visible.y) & (centres <= visible.bottom)
    return down[:, None] & across


def point_of(cell: int, visible: Box, config: AgentConfig) -> Point:
    """Return a cell's centre, moved just enough to keep the closest crop on the image."""
    row, column = divmod(cell, config.cells)
    half = config.closest_field / 2
    x, y = (column + 0.5) * config.cell_size, (row + 0.5) * config.cell_size
    return (
        min(max(x, visible.x + half), visible.right - half),
        min(max(y, visible.y + half), visible.bottom - half),
    )


def mean_in_view(plane: np.ndarray, field: int, config: AgentConfig) -> NDArray[np.float32]:
    """Return each map cell's mean of a context-sized plane, over a crop `field` pixels wide."""
    side = max(1, field // config.context_reduction)
    middle = slice(CONTEXT_STRIDE // 2, None, CONTEXT_STRIDE)
    return np.asarray(cv2.blur(plane, (side, side))[middle, middle].ravel(), np.float32)
