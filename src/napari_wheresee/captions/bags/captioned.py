"""What a user's own model said of part of a slide, and where it looked."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_wheresee.captions.bags.config import BagConfig
from napari_wheresee.captions.phrases import Phrase, text_of
from napari_wheresee.geometry.boxes import Box


@dataclass(eq=False)
class Captioned:
    # Level-0 (x, y).
    outline: NDArray[np.float64]
    patches: list[Box]
    phrases: list[Phrase]
    model: BagConfig
    number: int = 0
    edit: str | None = None

    @property
    def caption(self) -> str:
        return text_of(self.phrases)

    def holds(self, x: float, y: float) -> bool:
        return bool(cv2.pointPolygonTest(self.outline.astype(np.float32), (x, y), False) >= 0)

    def attention(self, phrases: Sequence[Phrase]) -> tuple[NDArray[np.float32], tuple[float, ...]]:
        """Return a map of the attention, with a peak of 1 and a pixel for each cell of each patch,
        and the corner and size of its first pixel."""
        cells, boxes = self.model.patching.cells, np.array(self.patches)
        corner, size = boxes[:, :2].min(axis=0), boxes[0, 2:]
        columns, rows = ((boxes[:, :2] - corner) // size).T
        weights = np.mean([phrase.attention for phrase in phrases], axis=0)
        picture = np.zeros((rows.max() + 1, cells, columns.max() + 1, cells), np.float32)
        picture[rows, :, columns, :] = weights.reshape(-1, cells, cells) / weights.max()
        place = (*corner.tolist(), *(size / cells).tolist())
        return picture.reshape(len(picture) * cells, -1), place
