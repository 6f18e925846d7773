"""One image layer being worked on: its slide, its scored tiles and their layers."""

from dataclasses import dataclass, replace
from typing import Any

from napari.layers import Image

from napari_wheresee.models.config import ModelConfig
from napari_wheresee.plugin.chosen_model import ChosenModel
from napari_wheresee.plugin.coordinates import View, pixel_size_of, placement_for
from napari_wheresee.plugin.evidence import Evidence, Region
from napari_wheresee.plugin.overlays import REGIONS, TILES, Overlays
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
    # The caption as the user rewrote it.
    edit: str | None = None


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
        self.evidence = Evidence(self.overlays, layer)
        self.tiles: list[Scored] = []
        self.regions: list[Region] = []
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
        return self.edit_tile(kept, kept.edit) if kept.edit else kept

    def edit_tile(self, scored: Scored, text: str | None) -> Scored:
        edited = self.tiles[scored.number - 1] = replace(scored, edit=text)
        self.overlays.set_caption(TILES, scored.number, text or scored.result.caption or "")
        return edited

    def keep_region(self, region: Region) -> Region:
        """Captioning a region again adds no second copy, and keeps its edit."""
        same = (r for r in self.regions if (r.patches, r.model) == (region.patches, region.model))
        kept = next((each for each in same if each.caption == region.caption), region)
        if kept is region:
            self.regions.append(region)
            region.number = len(self.regions)
        self.evidence.add_region(kept)
        return kept

    def edit_region(self, region: Region, text: str | None) -> None:
        region.edit = text
        self.overlays.set_caption(REGIONS, region.number, text or region.caption)

    def scored_at(self, x: float, y: float) -> Scored | None:
        under = (each for each in reversed(self.tiles) if each.result.box.holds(x, y))
        return next(under, None)
