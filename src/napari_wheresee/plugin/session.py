"""One image layer being worked on: its slide, its review and their layers."""

from collections.abc import Callable
from typing import Any

from napari.layers import Image

from napari_wheresee.exchange.layers import items_of
from napari_wheresee.geometry import Box
from napari_wheresee.plugin.layers.coordinates import View, pixel_size_of, placement_for
from napari_wheresee.plugin.layers.evidence import Captioned, Evidence
from napari_wheresee.plugin.layers.map_layer import MapLayer
from napari_wheresee.plugin.layers.overlays import REGIONS, Overlays
from napari_wheresee.plugin.layers.region_layers import RegionLayers
from napari_wheresee.plugin.layers.slide_layers import slide_of
from napari_wheresee.plugin.layers.styles import LEGIBLE_TILE
from napari_wheresee.plugin.manifest import open_reviews
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.findings import Findings
from napari_wheresee.slides import pixel_size
from napari_wheresee.slides.remembered import remember_mpp


class SlideSession:
    def __init__(self, viewer: Any, layer: Image) -> None:
        self.layer = layer
        self.slide = slide_of(layer)
        self.editor = Editor(self.slide)
        self.view = View(viewer, layer)
        self.overlays = Overlays(viewer, layer, open_reviews.register(self))
        self.evidence = Evidence(self.overlays, layer)
        self.map = MapLayer(self.overlays, layer)
        self.region_layers = RegionLayers(viewer, self.overlays, layer, self.view)
        self.captioned: list[Captioned] = []
        spots = self.editor.review.spots
        # The tile on show, and how many of its glimpses while they are stepped through.
        self.shown: Box | None = spots[-1].tile.box if spots else None
        self.step: int | None = None
        self.on_closing: list[Callable[[], object]] = []
        self.follow_layer()

    @property
    def findings(self) -> Findings:
        return self.editor.findings

    def close(self) -> None:
        for listener in list(self.on_closing):
            listener()
        self.editor.close()
        self.region_layers.detach()

    def draw(self) -> None:
        """Glimpses are drawn for single tiles, and of the grid only for the tile on show."""
        findings = self.findings
        self.map.show(findings)
        self.region_layers.show(findings.review.regions)
        spots = findings.entries[: len(findings.review.spots)]
        shown = findings.entry_of(self.shown) if self.shown else None
        drawn = spots if shown is None or shown.number <= len(spots) else [*spots, shown]
        self.overlays.show([items_of(e, self.step if e is shown else None) for e in drawn])

    def zoomed(self, tile_width: int, edge_width: float) -> None:
        on_screen = tile_width / self.view.screen_pixel
        self.overlays.set_edge_width(edge_width)
        self.overlays.show_numbers(on_screen >= LEGIBLE_TILE)
        self.region_layers.zoomed()
        self.map.zoomed(on_screen)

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
        if self.slide.fingerprint and self.slide.mpp:
            remember_mpp(self.slide.fingerprint, self.slide.mpp)

    def keep_captioned(self, region: Captioned) -> Captioned:
        """Captioning a region again adds no second copy, and keeps its edit."""
        same = (r for r in self.captioned if (r.patches, r.model) == (region.patches, region.model))
        kept = next((each for each in same if each.caption == region.caption), region)
        if kept is region:
            self.captioned.append(region)
            region.number = len(self.captioned)
        self.evidence.add_region(kept)
        return kept

    def edit_captioned(self, region: Captioned, text: str | None) -> None:
        region.edit = text
        if (layer := self.overlays.get(REGIONS)) is not None:
            features = layer.features.copy()
            features.loc[features["region"] == region.number, "caption"] = text or region.caption
            layer.features = features
