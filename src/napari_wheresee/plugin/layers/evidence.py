"""The layers that explain a result: lit glimpses, captioned regions and maps of attention."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from napari.layers import Image, Shapes
from napari.utils import Colormap
from numpy.typing import NDArray

from napari_wheresee.captions.bags.captioned import Captioned
from napari_wheresee.captions.phrases import Phrase
from napari_wheresee.drawing.palette import glimpse_colour
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.plugin.layers import styles
from napari_wheresee.plugin.layers.coordinates import GRID, placement_of, to_data
from napari_wheresee.plugin.layers.overlays import REGIONS, Overlays, without_events
from napari_wheresee.scoring.results.measured import Glimpse

LIT, ATTENTION, NEXT_LOOK = "Caption evidence", "Caption attention", "Where to look next"

# Green stands out on both H&E and DAB.
_ATTENTION_COLOURS = Colormap([(0, 0.8, 0.2, 0), (0, 0.9, 0.2, 1)], name="attention")
_REGION_COLOUR = "#006b2d"


class Evidence:
    """Draws layers that are kept with the slide's overlays, to be hidden, moved and saved alike."""

    def __init__(self, overlays: Overlays, image: Image) -> None:
        self._overlays, self._image = overlays, image

    def light(self, glimpses: Sequence[Glimpse], lit: Sequence[int]) -> None:
        """Frame the `lit` glimpses, outside the wider field so that none of its stain is hidden."""
        if not lit and self._overlays.get(LIT) is None:
            return
        layer = self._shapes(LIT, styles.OUTLINE)
        layer.editable = False
        boxes = [glimpses[index].boxes[-1] for index in lit]
        frames = [
            to_data(Box.around(*b.centre, 1.1 * b.width, 1.1 * b.height).corners) for b in boxes
        ]
        colours = [glimpse_colour(index + 1) for index in lit]
        with without_events(layer):
            layer.data = []
            for edges, width in (("black", 0.1), (colours, 0.055)) if lit else ():
                layer.add_rectangles(
                    frames,
                    edge_color=edges,
                    edge_width=width * boxes[0].width,
                    face_color="transparent",
                )

    def add_region(self, region: Captioned) -> None:
        layer = self._shapes(REGIONS, REGIONS)
        if region.number in list(layer.features.get("region", ())):
            return
        row = {"region": region.number, "model": region.model.name}
        row |= {"caption": region.edit or region.caption, "original_caption": region.caption}
        features = pd.concat([layer.features, pd.DataFrame([row])], ignore_index=True)
        layer.add_polygons(
            [to_data(region.outline)],
            edge_color=_REGION_COLOUR,
            edge_width=np.ptp(region.outline, axis=0).max() / 150,
            face_color="transparent",
        )
        layer.features = features

    def show_attention(self, region: Captioned | None, phrase: Phrase | None = None) -> None:
        """Show the attention of one phrase or of the whole caption. Without a region, clear it."""
        if region is None:
            self._clear(ATTENTION)
        else:
            # Attention is peaked; the gamma lets the runners-up show.
            self._show_heat_map(
                ATTENTION, *region.attention([phrase] if phrase else region.phrases), 0.6
            )

    def show_next_look(self, tile: Box, chances: NDArray[np.float32]) -> None:
        grid = (tile.x, tile.y, tile.width / chances.shape[1], tile.height / len(chances))
        self._show_heat_map(NEXT_LOOK, chances / chances.max(), grid, 0.7)

    def clear_next_look(self) -> None:
        self._clear(NEXT_LOOK)

    def _clear(self, name: str) -> None:
        # Removing the layer would cost the next click a garbage collection.
        if (layer := self._overlays.get(name)) is not None and layer.data.any():
            layer.data = np.zeros_like(layer.data)

    def _show_heat_map(
        self, name: str, weights: NDArray[np.float32], grid: tuple[float, ...], gamma: float
    ) -> None:
        if (layer := self._overlays.get(name)) is not None:
            layer.data = weights
            if layer.metadata[GRID] != grid:
                layer.metadata[GRID] = grid
                self._overlays.follow_image()
            return
        style: dict[str, Any] = {"colormap": _ATTENTION_COLOURS, "contrast_limits": (0, 1)}
        style |= {"gamma": gamma, "opacity": 0.55, "name": name, "metadata": {GRID: grid}}
        layer = Image(weights, **style, **placement_of(self._image, grid))
        self._overlays.adopt(name, layer, lowest=name == NEXT_LOOK)

    def _shapes(self, name: str, role: str) -> Shapes:
        if self._overlays.get(name) is None:
            style = {"name": name, "ndim": 2, "opacity": 1, "metadata": {styles.ROLE: role}}
            self._overlays.adopt(name, Shapes(**style, **placement_of(self._image)))
        return self._overlays.get(name)
