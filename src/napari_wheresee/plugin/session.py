"""One image layer being worked on: its slide, its scored tiles and their layers."""

from dataclasses import dataclass, replace
from typing import Any

from napari.layers import Image

from napari_wheresee.models.config import ModelConfig
from napari_wheresee.plugin.chosen_model import ChosenModel
from napari_wheresee.plugin.coordinates import View, pixel_size_of, placement_for
from napari_wheresee.plugin.overlays import Overlays
from napari_wheresee.plugin.slide_layers import slide_of
from napari_wheresee.scoring.field import read_crop
from napari_wheresee.scoring.results import TileResult
from napari_wheresee.slides import Slide, pixel_size
from napari_wheresee.slides.remembered import remember_mpp
from napari_wheresee.slides.source import RGB, PixelSize


@dataclass(frozen=True)
class Scored:
    result: TileResult
    # For each glimpse, its crops.
    crops: list[list[RGB]]
    pixel_size: PixelSize | None
    model: ModelConfig
    number: int = 0


def score_with_crops(slide: Slide, x: float, y: float, model: ChosenModel) -> Scored:
    """Runs off the main thread, which is also where torch gets imported."""
    from napari_wheresee.scoring.tile import score_tile

    size, config = slide.pixel_size, model.config.agent
    result = score_tile(slide, x, y, model.loaded)
    crops = [[read_crop(slide, box, config) for box in each.boxes] for each in result.glimpses]
    return Scored(result, crops, size, model.config)


class SlideSession:
    def __init__(self, viewer: Any, layer: Image) -> None:
        self.layer = layer
        self.slide = slide_of(layer)
        self.view = View(viewer, layer)
        self.overlays = Overlays(viewer, layer)
        self.tiles: list[Scored] = []
        self.follow_layer()

    def follow_layer(self) -> None:
        """The layer's scale and units are the pixel size, so what is shown is what is scored."""
        self.slide.pixel_size = pixel_size_of(self.layer)
        self.overlays.follow_image()

    def set_mpp(self, mpp: float) -> None:
        size = pixel_size.checked(mpp)
        self.layer.translate = self.layer.translate / abs(self.layer.scale) * mpp
        for name, value in placement_for(size).items():
            setattr(self.layer, name, value)

    def remember_mpp(self) -> None:
        if self.slide._fingerprint and self.slide.mpp:
            remember_mpp(self.slide._fingerprint, self.slide.mpp)

    def keep(self, scored: Scored) -> Scored:
        """Number a result and draw it. Scoring a tile again adds no second copy."""
        kept = next((each for each in self.tiles if each.result == scored.result), None)
        if kept is None:
            kept = replace(scored, number=len(self.tiles) + 1)
            self.tiles.append(kept)
        self.overlays.add(kept.number, kept.result, kept.model.agent.field_names)
        return kept

    def scored_at(self, x: float, y: float) -> Scored | None:
        under = (each for each in reversed(self.tiles) if each.result.box.holds(x, y))
        return next(under, None)
