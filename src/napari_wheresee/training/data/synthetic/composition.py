"""Stacks the layers of one training tile, and tracks what shows where."""

import numpy as np
from numpy.typing import NDArray

from napari_wheresee.agent.config import AgentConfig
from napari_wheresee.agent.field import mean_in_view, open_cells
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.training.data.synthetic.layers import Layer
from napari_wheresee.training.data.synthetic.scene import Stack, Truth, context_crop
from napari_wheresee.training.data.synthetic.staining import UNKNOWN, Content, Traits
from napari_wheresee.training.data.synthetic.swatch import Map

# Shares of a wide crop: enough to be told, and too little to be seen.
_SEEN, _UNSEEN = 0.15, 0.01
# The share of a pixel that decides its content.
_FILLED = 0.35


class Composition:
    """A tile's layers and the traits that they show. Zones and covers are the context's size."""

    def __init__(self, config: AgentConfig, visible: Box) -> None:
        self.config, self.visible = config, visible
        self.crop = context_crop(config)
        self.stack: Stack = []
        self._shown: list[tuple[Traits, Map]] = []
        centres = (np.arange(self.crop.size) + 0.5) * self.crop.reduction
        across = (centres > visible.x) & (centres < visible.right)
        down = (centres > visible.y) & (centres < visible.bottom)
        self.on_image = np.outer(down, across).astype(np.float32)

    def add(self, layer: Layer, zone: Map | None = None, cover: Map | None = None) -> None:
        """Add a layer, which hides what lies under `cover`, or else under all its zone."""
        self.stack.append((layer, zone))
        if (hidden := zone if cover is None else cover) is not None:
            self._hide(hidden)

    def show(self, traits: Traits, cover: NDArray) -> None:
        self._hide(cover)
        self._shown.append((traits, cover.astype(np.float32)))

    def truth(self, score: int, off_target: bool) -> Truth | None:
        """Return the truth, or None if the score's evidence is covered up or off the image."""
        cells = self.config.cells
        traits = np.tile(np.array(Traits()), (cells**2, 1))
        anything = np.zeros(cells**2, bool)
        for each, cover in sorted(self._shown, key=lambda shown: _rank(shown[0])):
            share = self.share_in_view(cover)
            traits[(share > _UNSEEN)[:, None] & (traits != each)] = UNKNOWN
            traits[share > _SEEN] = each
            anything |= share > _SEEN
        darkness, _, _, strays = traits.T
        deciding = strays == 1 if off_target else anything & (darkness >= score)
        is_open = open_cells(self.visible, self.config).ravel()
        truth = Truth(
            score, off_target, traits, deciding & is_open, anything & is_open, self._contents()
        )
        return truth if truth.deciding.any() else None

    def share_in_view(self, cover: NDArray) -> Map:
        """Return for each map cell how much of a wide crop there is covered."""
        return mean_in_view(cover * self.on_image, self.config.widest_field, self.config)

    def _contents(self) -> NDArray[np.int8]:
        contents = np.full(self.on_image.shape, Content.NO_TUMOUR, np.int8)
        most = np.full_like(self.on_image, _FILLED)
        for traits, cover in self._shown:
            contents[cover * self.on_image > most] = traits.content
            most = np.maximum(most, cover)
        return contents

    def _hide(self, cover: NDArray) -> None:
        self._shown = [(traits, (below - cover).clip(0)) for traits, below in self._shown]


def _rank(traits: Traits) -> tuple[float, int]:
    """Return a sort key by which the darker membrane wins where two patterns share a crop."""
    return 0.5 if traits.darkness == UNKNOWN else traits.darkness, abs(traits.off_target)
