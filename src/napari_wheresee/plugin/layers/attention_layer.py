"""The low-power attention: each tile's chance of being read early."""

from napari.layers import Image

from napari_wheresee.exporting.attention_picture import KEY, levels_of
from napari_wheresee.plugin.layers.keyed_map import KeyedMap
from napari_wheresee.plugin.layers.overlays import Overlays
from napari_wheresee.review.findings import Findings

ATTENTION_LAYER = "Low-power attention"

_OPACITY = 0.45


class AttentionLayer:
    """A map that covers only the unread tiles. Once all are read it has them all, and is hidden."""

    def __init__(self, overlays: Overlays, image: Image) -> None:
        self._overlays = overlays
        self.squares = KeyedMap(overlays, image, ATTENTION_LAYER, _OPACITY)
        self._source: object = None
        self._is_whole = True

    def show(self, findings: Findings) -> None:
        if findings.tiles is self._source:
            return
        score_map, self._source = findings.review.score_map, findings.tiles
        self._is_whole = not findings.coverage.pending
        if score_map and score_map.overviews:
            self.squares.show(*levels_of(score_map, findings), KEY)
        else:
            self.squares.clear()

    def fade(self, is_close_up: bool) -> None:
        self._overlays.lift(ATTENTION_LAYER, self._is_whole or is_close_up)
