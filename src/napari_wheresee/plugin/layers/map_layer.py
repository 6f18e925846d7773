"""The score map's layer."""

import numpy as np
from napari.layers import Image

from napari_wheresee.exporting.layers.tile_layers import MAP_OPACITY, SCORE_MAP
from napari_wheresee.exporting.map_picture import MapPicture
from napari_wheresee.plugin.layers import styles
from napari_wheresee.plugin.layers.keyed_map import KeyedMap
from napari_wheresee.plugin.layers.overlays import Overlays
from napari_wheresee.review.findings import Findings

# Screen pixels across a tile, between which the map fades. By the second its cells are drawn.
_FADING = (styles.CELLS_FROM * 0.6, styles.CELLS_FROM * 1.3)


class MapLayer:
    def __init__(self, overlays: Overlays, image: Image) -> None:
        self._overlays, self.squares = overlays, KeyedMap(overlays, image, SCORE_MAP, MAP_OPACITY)
        self._findings: Findings | None = None
        self._picture: MapPicture | None = None
        self._offered: dict[Findings, MapPicture] = {}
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
            self.squares.show(before.cells, before.grid, before.legend)
        elif score_map and score_map.grid:
            self._picture = picture = self._offered.pop(findings, None) or MapPicture(findings)
            self.squares.show(picture.cells, picture.grid, picture.legend)
        elif before:
            before.cells.fill(0)
            self.squares.clear()

    def offer(self, findings: Findings, picture: MapPicture | None) -> None:
        """Keep a ready-made picture of findings that are about to be shown."""
        self._offered = {findings: picture} if picture else {}

    def zoomed(self, tile_on_screen: float) -> None:
        self._opacity = round(float(np.interp(tile_on_screen, _FADING, (MAP_OPACITY, 0))), 2)
        self.squares.set_opacity(self._opacity)
        self.fade()

    @property
    def is_faded(self) -> bool:
        return not self._opacity

    def fade(self) -> None:
        """Hide the map once it has faded out, since drawing it would slow every pan."""
        self._overlays.lift(SCORE_MAP, self.is_faded)
