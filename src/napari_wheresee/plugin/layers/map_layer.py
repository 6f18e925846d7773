"""The score map's layer."""

from collections.abc import Sequence

import numpy as np
from napari.layers import Image, Labels

from napari_wheresee.exchange.layers import MAP_OPACITY, SCORE_MAP
from napari_wheresee.exchange.map_picture import MapPicture
from napari_wheresee.plugin.layers import styles
from napari_wheresee.plugin.layers.coordinates import GRID, placement_of
from napari_wheresee.plugin.layers.overlays import Overlays
from napari_wheresee.review.findings import Findings
from napari_wheresee.scoring.results import TileResult

# Screen pixels across a tile, between which the map fades. By the second its cells are drawn.
_FADING = (styles.CELLS_FROM * 0.6, styles.CELLS_FROM * 1.3)


class MapLayer:
    def __init__(self, overlays: Overlays, image: Image) -> None:
        self._overlays, self._image = overlays, image
        self._findings: Findings | None = None
        self._picture: MapPicture | None = None
        self._opacity = MAP_OPACITY

    def show(self, findings: Findings) -> None:
        if findings is self._findings:
            return
        earlier, self._findings = self._findings, findings
        score_map, before = findings.review.score_map, self._picture
        if before and earlier and earlier.tiles is findings.tiles:
            # Only decisions differ.
            touched = earlier.decided.keys() | findings.decided.keys()
            before.repaint(filter(None, map(findings.entry_of, touched)))
            self._draw(False)
        elif score_map and score_map.grid:
            self._picture = picture = MapPicture(findings)
            self._draw(not before or (before.grid, before.legend) != (picture.grid, picture.legend))
        elif before:
            before.cells.fill(0)
            self._draw(False)

    def add(self, tiles: Sequence[TileResult]) -> None:
        """Tiles that have just been scored, and are not in the review yet."""
        if self._picture and tiles:
            self._picture.add(tiles)
            self._draw(False)

    def zoomed(self, tile_on_screen: float) -> None:
        opacity = round(float(np.interp(tile_on_screen, _FADING, (MAP_OPACITY, 0))), 2)
        if opacity != self._opacity and (layer := self._overlays.get(SCORE_MAP)) is not None:
            layer.opacity = opacity
        self._opacity = opacity
        self.fade()

    def fade(self) -> None:
        """Once it cannot be seen it is not drawn, which would slow every pan."""
        self._overlays.lift(SCORE_MAP, not self._opacity)

    def _draw(self, moved: bool) -> None:
        picture, layer = self._picture, self._overlays.get(SCORE_MAP)
        assert picture is not None
        look = styles.keyed_cells(*zip(*picture.legend, strict=True))
        if layer is None:
            look |= {"name": SCORE_MAP, "opacity": self._opacity}
            look |= {"metadata": {GRID: picture.grid, styles.ROLE: SCORE_MAP}}
            layer = Labels(picture.cells.copy(), **look, **placement_of(self._image, picture.grid))
            layer.editable = False
            self._overlays.adopt(SCORE_MAP, layer, lowest=True)
        elif moved or layer.data.shape != picture.cells.shape:
            layer.data, layer.metadata[GRID] = picture.cells.copy(), picture.grid
            layer.colormap, layer.features = look["colormap"], look["features"]
            self._overlays.follow_image()
        elif (layer.data != picture.cells).any():
            layer.data[...] = picture.cells
            layer.refresh(extent=False, highlight=False, thumbnail=False)
