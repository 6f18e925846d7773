"""The tumour's outline, for the part of the slide in view and as finely as the screen shows it."""

from napari.layers import Image

from napari_wheresee.drawing.mosaic import Mosaic
from napari_wheresee.drawing.palette import TUMOUR_OUTLINE
from napari_wheresee.exporting.layers.cell_layers import OUTLINE_LAYER
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.plugin.layers.coordinates import View
from napari_wheresee.plugin.layers.lines import Lines
from napari_wheresee.plugin.layers.overlays import Overlays
from napari_wheresee.review.findings import Findings

_MARGIN = 1.3
# Screen pixels across one square of the map: the fewest that are outlined one by one, and the most
# at which the outline says more than the cells themselves.
_FINEST, _COARSEST = 5, 26


class TumourOutline:
    def __init__(self, overlays: Overlays, image: Image, view: View) -> None:
        self._lines, self._view = Lines(overlays, image, OUTLINE_LAYER), view
        self._overlays = overlays
        self._source: object = None
        self._tumour: Mosaic | None = None
        self._drawn: tuple[Box, float] | None = None

    def show(self, findings: Findings) -> None:
        left_out = {box for box, entry in findings.decided.items() if entry.is_excluded}
        if (source := (findings.tiles, left_out)) != self._source:
            self._source, self._drawn = source, None
            self._tumour = findings.tumour if findings.review.score_map else None
        tumour, view, pixel = self._tumour, self._view.visible(), self._view.screen_pixel
        if tumour is None or tumour.width / pixel > _COARSEST:
            self._drawn = None
            self._lines.show([])
            return
        width, seen = 0.7 * self._overlays.edge_width, view.clipped(tumour.box)
        if self._drawn and self._drawn[1] == width and seen.clipped(self._drawn[0]) == seen:
            return
        area = self._view.visible(_MARGIN)
        self._drawn = area, width
        part = tumour.within(area, round(max(area.width, area.height) / pixel / _FINEST))
        self._lines.show(([*ring, ring[0]] for ring, _ in part.rings()), TUMOUR_OUTLINE, width)
