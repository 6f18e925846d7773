"""The strokes of the brush."""

from collections.abc import Sequence

from napari.layers import Image

from napari_wheresee.drawing.palette import STROKE_COLOURS
from napari_wheresee.plugin.layers.lines import Lines
from napari_wheresee.plugin.layers.overlays import Overlays
from napari_wheresee.scoring.decision.corrections import Stroke

NAMES = {True: "Brushed as tumour", False: "Brushed as not tumour"}


class StrokeLayer:
    """Draws only the strokes' edges, so that the cells under them stay in sight."""

    def __init__(self, overlays: Overlays, image: Image) -> None:
        self._overlays = overlays
        self._lines = {kind: Lines(overlays, image, name) for kind, name in NAMES.items()}
        self._drawn: dict[bool, tuple[list[Stroke], float]] = {}

    def show(self, strokes: Sequence[Stroke]) -> None:
        for kind, lines in self._lines.items():
            wanted = [each for each in strokes if each.tumour is kind], self._overlays.edge_width
            if wanted != self._drawn.get(kind):
                self._drawn[kind] = own, width = wanted
                lines.show(
                    (each.shape.exterior.coords for each in own), STROKE_COLOURS[kind], width
                )
