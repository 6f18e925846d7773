"""One image layer being worked on: its slide, its review and their layers."""

import uuid
from collections.abc import Sequence
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np
from napari.layers import Image

from napari_wheresee.captions.bags.captioned import Captioned
from napari_wheresee.drawing.palette import HOT_SPOT, PATH
from napari_wheresee.exporting.layers.tile_layers import POINTS, TILES, cut_out_items, items_of
from napari_wheresee.exporting.result_fields import result_fields
from napari_wheresee.geometry.boxes import Box, TileId
from napari_wheresee.geometry.regions import Region, RegionClass
from napari_wheresee.importing.annotations import Annotation
from napari_wheresee.importing.region_files import Imported
from napari_wheresee.microarray.cores import Core
from napari_wheresee.plugin.layers.attention_layer import AttentionLayer
from napari_wheresee.plugin.layers.cell_layer import CellLayer
from napari_wheresee.plugin.layers.coordinates import View, pixel_size_of, placement_for
from napari_wheresee.plugin.layers.core_layer import CoreLayer
from napari_wheresee.plugin.layers.evidence import Evidence
from napari_wheresee.plugin.layers.lines import Lines
from napari_wheresee.plugin.layers.map_layer import MapLayer
from napari_wheresee.plugin.layers.overlays import REGIONS, Overlays
from napari_wheresee.plugin.layers.proposal_layer import ProposalLayer
from napari_wheresee.plugin.layers.region_layer import RegionLayer
from napari_wheresee.plugin.layers.reopened import MADE_FOR, RESULT
from napari_wheresee.plugin.layers.slide_layers import is_scorable, slide_of
from napari_wheresee.plugin.layers.stroke_layer import StrokeLayer
from napari_wheresee.plugin.layers.styles import LEGIBLE_TILE, ROLE
from napari_wheresee.plugin.layers.tumour_outline import TumourOutline
from napari_wheresee.review.editor import Editor
from napari_wheresee.review.entry import Entry
from napari_wheresee.review.findings import Findings
from napari_wheresee.review.record import Review
from napari_wheresee.review.region_list import name_tags
from napari_wheresee.review.reviewer import Reader
from napari_wheresee.scoring.slide.grid import FEW_TILES
from napari_wheresee.slides import pixel_size
from napari_wheresee.slides.remembered import remember_mpp

GLIMPSE_PATH, SKETCH = "Order of glimpses", "Ruler"

_KEY = "wheresee_review"
# Cells appear beside the glimpses once the view is narrower than this share of the tile.
_ZOOMED_IN = 0.8
_by_token: "WeakValueDictionary[str, SlideSession]" = WeakValueDictionary()


def session_of(metadata: dict[str, Any]) -> "SlideSession | None":
    """Return the session that a slide's or an overlay's metadata, or a copy of it, belongs to."""
    return _by_token.get(metadata.get(_KEY, ""))


class RegionImport(NamedTuple):
    annotations: list[Annotation]
    answers: dict[str, RegionClass]
    imported: Imported
    # The review's regions before and after the import.
    before: tuple[Region, ...]
    regions: tuple[Region, ...]


class SlideSession:
    def __init__(self, viewer: Any, layer: Image, reader: Reader) -> None:
        self.layer = layer
        self.slide = slide_of(layer)
        self.editor = Editor(self.slide, reader)
        # An image without a file has nowhere else to keep each reader's review.
        self._unsaved: dict[str, Editor] = {}
        self._without_answers: Findings | None = None
        former_token = layer.metadata.get(_KEY)
        token = layer.metadata[_KEY] = uuid.uuid4().hex
        _by_token[token] = self
        self.view = View(viewer, layer)
        stamp = self.editor.review.slide if self.slide.path else None
        self.overlays = Overlays(viewer, layer, {_KEY: token, MADE_FOR: stamp})
        self.evidence = Evidence(self.overlays, layer)
        self.map = MapLayer(self.overlays, layer)
        self._attention = AttentionLayer(self.overlays, layer)
        self.regions = RegionLayer(viewer, self.overlays, layer, self.view)
        self.cells = CellLayer(self.overlays, layer, self.view)
        self.strokes = StrokeLayer(self.overlays, layer)
        self._outline = TumourOutline(self.overlays, layer, self.view)
        self._path = Lines(self.overlays, layer, GLIMPSE_PATH, under=POINTS)
        self._sketch = Lines(self.overlays, layer, SKETCH)
        self._spots = Lines(self.overlays, layer, "Matched points")
        self._cores = CoreLayer(self.overlays, layer)
        self._proposals = ProposalLayer(self.overlays, layer)
        # The number of the microarray's current core.
        self.core_number: int | None = None
        # What the review would come to with a classifier that is on offer.
        self.preview: Findings | None = None
        self.imports: list[RegionImport] = []
        self.captioned: list[Captioned] = []
        spots = self.editor.review.spots
        # The tile on show, and how many of its glimpses while they are stepped through.
        self.shown: TileId | None = spots[-1].tile.id if spots else None
        self.step: int | None = None
        # The tiles that Next doubtful has gone to.
        self.offered: set[TileId] = set()
        self._unkept: Entry | None = None
        # A tile that the agent has read, and whose cells are still being counted.
        self.counting: Entry | None = None
        self.is_closed = False
        self.follow_layer()
        self._replace_leftovers(viewer, former_token)

    def _replace_leftovers(self, viewer: Any, token: str | None) -> None:
        """Remove the overlays left by an earlier dock, or from before this layer was removed.

        Those that no review can draw again are kept, and hide with the rest.
        """
        if token is None or (token in _by_token and not _by_token[token].is_closed):
            return
        own = (e for e in viewer.layers if e.metadata.get(_KEY) == token and not is_scorable(e))
        with viewer.layers.batched_update():
            for each in [*own]:
                if self.slide.path and each.metadata.get(ROLE) != REGIONS:
                    viewer.layers.remove(each)
                else:
                    self.overlays.take_in(each)

    @property
    def findings(self) -> Findings:
        """What may be shown, which in a blind read is the regions and the controls alone."""
        if not self.editor.is_hidden:
            return self.editor.findings
        review, kept = self.editor.review, self._without_answers
        marked = tuple(each for each in review.control_pieces if not each.is_drawn)
        if not (
            kept and kept.review.regions is review.regions and kept.review.control_pieces == marked
        ):
            bare = Review(slide=review.slide, regions=review.regions, control_pieces=marked)
            kept = self._without_answers = Findings(bare, self.slide.name)
        return kept

    @property
    def last_import(self) -> RegionImport | None:
        """The latest import of regions that no undo or edit has taken back."""
        regions = self.editor.review.regions
        return next((each for each in reversed(self.imports) if each.regions == regions), None)

    @property
    def core(self) -> Core | None:
        cores = self.editor.review.array.cores if self.editor.review.array else ()
        return next((core for core in cores if core.number == self.core_number), None)

    @property
    def hot_spot(self) -> Box | None:
        """The hot spot of the current core, or else of the slide."""
        findings, core = self.findings, self.core
        if not (findings.assay and findings.assay.has_hot_spot):
            return None
        spot = (findings.with_hot_spot(core) if core else findings.reviewed).hot_spot
        return spot.box if spot else None

    def read_as(self, reader: Reader) -> None:
        before = self.editor
        if self.slide.path:
            before.close()
        else:
            self._unsaved[before.reader.name] = before
        self.editor = self._unsaved.get(reader.name) or Editor(self.slide, reader)
        self.editor.reader = reader
        if reader.name and (shared := self._unsaved.get("")):
            self.editor.adopt(shared.review)
        self.preview = self.cells.trial = None
        self.offered.clear()
        self.show(None)

    @property
    def entry(self) -> Entry | None:
        return self._unkept or (self.findings.entry_of(self.shown) if self.shown else None)

    def show(self, tile: TileId | None, unkept: Entry | None = None) -> None:
        self.shown, self.step, self._unkept = tile, None, unkept
        self.overlays.lift_mask(False)

    def close(self) -> None:
        self.is_closed = True
        self.editor.close()
        self.regions.detach()

    def prepare(self, tile: Box) -> bool:
        """Add one missing layer that will be needed, and return whether there was one."""
        is_large = self.slide.width * self.slide.height > FEW_TILES * tile.width * tile.height
        maps = (self.map.squares, self._attention.squares) * is_large
        return self.overlays.prepare() or any(each.prepare() for each in maps)

    def draw(self) -> None:
        findings = self.findings
        self.overlays.note(RESULT, result_fields(findings))
        self.map.show(self.preview or findings)
        self.map.fade()
        self._attention.show(findings)
        self._attention.fade(self.map.is_faded)
        self.regions.show(findings.review.regions)
        self.draw_glimpses()

    def draw_glimpses(self) -> None:
        """Draw the glimpses of every single tile, and of the grid's tile that is on show."""
        findings, shown = self.findings, self.entry
        spots = filter(None, (findings.entry_of(spot.tile.id) for spot in findings.review.spots))
        drawn = {entry.id: entry for entry in sorted(spots, key=lambda entry: entry.number)}
        drawn |= {shown.id: shown} if shown else {}
        tiles = [items_of(e, self.step if e is shown else None) for e in drawn.values()]
        if self.counting:
            tiles.append(items_of(self.counting) | {TILES: []})
        self.overlays.show([cut_out_items(findings), *tiles])

    def draw_cells(self, is_asked: bool = True) -> None:
        """Draw the cells and all else that depends on the view, once that has come to rest."""
        findings, shown = self.preview or self.findings, self.entry
        glimpses, view = shown.shown.glimpses if shown else (), self.view.visible()
        is_quiet = False
        if shown and glimpses and not is_asked and self.view.shows(shown.box.corners):
            is_quiet = self.step is not None or min(view[2:]) > _ZOOMED_IN * shown.box.width
        self._outline.show(findings)
        self.cells.show(findings, shown, is_quiet)
        path = [(each.x, each.y) for each in glimpses[: self.step]] * (not len(self.cells.cells))
        self._path.show([path], PATH, self.overlays.edge_width)
        self._cores.show(self.editor.review.array, self.core, self.hot_spot, name_tags(findings))
        self._proposals.show(findings.review.proposed or ())
        self.strokes.show(findings.review.corrections.strokes)

    def sketch(self, path: Sequence[tuple[float, float]]) -> None:
        """Draw a line that belongs to no review, such as the ruler's, in place of the last."""
        self._sketch.show([path], "black", 1.5 * self.overlays.edge_width)

    def ring(self, points: Sequence[tuple[float, float]]) -> None:
        """Draw a ring around each point, in place of the last rings."""
        turns = np.linspace(0, 2 * np.pi, 13)
        circle = 7 * self.view.screen_pixel * np.column_stack([np.cos(turns), np.sin(turns)])
        self._spots.show(
            [each + circle for each in points], HOT_SPOT, 1.5 * self.overlays.edge_width
        )

    def zoomed(self, tile_width: int, edge_width: float) -> None:
        on_screen = tile_width / self.view.screen_pixel
        self.overlays.set_edge_width(edge_width)
        self.overlays.show_numbers(on_screen >= LEGIBLE_TILE)
        self.regions.zoomed()
        self.map.zoomed(on_screen)
        self._attention.fade(self.map.is_faded)

    def follow_layer(self) -> None:
        """Take the pixel size from the layer, so that what is shown is what is scored."""
        self.slide.pixel_size = pixel_size_of(self.layer)
        self.overlays.follow_image()

    def set_mpp(self, mpp: float) -> None:
        size = pixel_size.check_pixel_size(mpp)
        self.layer.translate = self.layer.translate / abs(self.layer.scale) * mpp
        for name, value in placement_for(size).items():
            setattr(self.layer, name, value)

    def remember_mpp(self) -> None:
        if self.slide.path and self.slide.mpp:
            remember_mpp(self.slide.path, self.slide.mpp)

    def keep_captioned(self, region: Captioned) -> Captioned:
        """Keep and draw a captioned region. If it is kept already, return that, with its edit."""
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
