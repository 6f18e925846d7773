"""The mix of synthetic HER2 tiles, each with its score and the map of traits that go with it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from napari_wheresee.agent.config import AgentConfig
from napari_wheresee.assays import her2
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.tissue.mask import tissue_mask
from napari_wheresee.training.data.labels import OFF_TARGET
from napari_wheresee.training.data.real.layer import RealLayer, random_turn
from napari_wheresee.training.data.real.specimens import VISIBLE_BROWN, Shelves, Specimen
from napari_wheresee.training.data.real.tiling import local_brown
from napari_wheresee.training.data.synthetic import zones
from napari_wheresee.training.data.synthetic.artefacts import Artefacts
from napari_wheresee.training.data.synthetic.composition import Composition
from napari_wheresee.training.data.synthetic.laboratory import Dyes, Scanner, log_uniform
from napari_wheresee.training.data.synthetic.layers import DrawnLayer, Placement
from napari_wheresee.training.data.synthetic.scene import Scene
from napari_wheresee.training.data.synthetic.staining import (
    UNKNOWN,
    Staining,
    Traits,
    off_target_staining,
    random_staining,
)
from napari_wheresee.training.data.synthetic.stock import Kind, Stock
from napari_wheresee.training.data.synthetic.swatch import Map, Part

_OFF_TARGET_SHARE = 0.15
_SMALL_IMAGE_SHARE = 0.25
# How many times smaller than usual the cells look, and how often. Stated pixel sizes can be wrong.
_ZOOMS, _ZOOM_ODDS = ((0.6, 0.8), (0.8, 1.25), (1.25, 2.2)), (0.06, 0.66, 0.28)
# Field pixels in one of the scanner's: the coarsest that is scored, and a 20× scan.
_COARSEST_PIXEL, _TWENTY_TIMES = 5.2, 2.2
# The 98th percentile of DAB to which real membranes are re-stained, for each score.
_RESTAINED_PEAKS = ((0.001, 0.015), (0.07, 0.21), (0.3, 0.7), (1.1, 2.0))
_RESTAINED_SHARES = (0.3, 0.7, 0.5, 0.55)
_LARGEST_GAIN = 3.5
# DAB that absorbs so much red is nearly black, and its brown no longer measures it.
_BLACK = 0.4
# Mean densities of brown off the membranes: the least that is refused, the most that scores 0.
_REFUSED_BROWN, _HARMLESS_BROWN = 0.14, 0.08
_UNCLEAR = Traits(UNKNOWN, UNKNOWN, UNKNOWN)


class SceneMaker:
    """Makes synthetic tiles. Swatches are kept in `folder`, if given, for other processes."""

    def __init__(
        self,
        specimens: list[Specimen],
        config: AgentConfig,
        swatches: int,
        seed: int,
        folder: Path | None = None,
    ) -> None:
        self.config, self.shelves = config, Shelves(specimens)
        self.stock = Stock(swatches, seed, folder)

    def make(self, rng: np.random.Generator, real_share: float) -> Scene:
        """Return a tile of any score, each as likely as the others."""
        off_target = rng.random() < _OFF_TARGET_SHARE
        score = 0 if off_target else int(rng.integers(len(her2.CLASSES)))
        while True:
            zoom = log_uniform(rng, *_ZOOMS[rng.choice(len(_ZOOMS), p=_ZOOM_ODDS)])
            builder = _Builder(self, rng, zoom, small=rng.random() < _SMALL_IMAGE_SHARE)
            if off_target or (score == 0 and rng.random() < 0.2):
                real = rng.random() < 1.3 * real_share and builder.add_real_brown(off_target)
            else:
                real = rng.random() < real_share and builder.add_real(score)
            if not real:
                builder.add_drawn(score, off_target)
            builder.artefacts.add_some()
            if scene := builder.finish(score, off_target, _COARSEST_PIXEL / max(1, zoom)):
                return scene

    def make_focus(self, rng: np.random.Generator) -> Scene:
        """Return a tile whose score is decided by 10 to 25% of it, among brown that is ignored."""
        score = int(rng.integers(len(her2.CLASSES)))
        while True:
            builder = _Builder(self, rng, log_uniform(rng, 0.8, 1.25), small=False)
            builder.add_focus(score)
            if scene := builder.finish(score, False, _TWENTY_TIMES):
                return scene


class _Builder:
    def __init__(
        self, maker: SceneMaker, rng: np.random.Generator, zoom: float, small: bool
    ) -> None:
        self._stock, self._shelves, self._rng, self._zoom = maker.stock, maker.shelves, rng, zoom
        self._dyes = Dyes.random(rng)
        self._body, self._refraction = rng.uniform(0.05, 0.45), rng.uniform(0.01, 0.13)
        side, least = maker.config.tile_size, maker.config.closest_field
        width = height = float(side)
        if small:
            width = rng.choice([log_uniform(rng, least, side), max(least, side / 2)])
            height = np.clip(width * rng.uniform(0.7, 1.3), least, side)
        self._small, self._size = small, maker.config.context_size
        self._tile = Composition(maker.config, Box.around(side / 2, side / 2, width, height))
        self.artefacts = Artefacts(self._tile, maker.stock, self._dyes, rng, zoom)

    def add_real(self, score: int) -> bool:
        """Try to add real tissue as it was scored, or real membranes as dark as `score` asks."""
        rng, tile, label = self._rng, self._tile, her2.CLASSES[score]
        own, donors = self._shelves.has(label), self._shelves.has("2+", "3+")
        restain = donors and (not own or rng.random() < _RESTAINED_SHARES[score])
        if not (restain or own):
            return False
        layer = self._pick_real_layer(*(("2+", "3+") if restain else (label,)))
        if restain and layer.specimen.counterstain > _BLACK:
            return False
        tissue, browns, top = self._measure(layer)
        gain = rng.uniform(0.9, 1.2)
        if restain:
            gain = log_uniform(rng, *_RESTAINED_PEAKS[score]) / (top * layer.specimen.peak_ratio)
            if gain > _LARGEST_GAIN:
                return False
        # Breast tumours show more brown in their cytoplasm than the gastric ones we have.
        seepage = rng.choice([0, rng.uniform(0.2, (0.5, 1.0, 0.6, 1.5)[score])], p=[0.4, 0.6])
        haze = rng.choice([0, rng.uniform(0, 0.12 if score else 0.08)])
        tile.add(replace(layer, gain=gain, seepage=seepage, haze=haze))
        if score:
            tile.show(_UNCLEAR, tissue & (browns > top / 8))
            tile.show(Traits(score, UNKNOWN, UNKNOWN), browns > 0.7 * top)
        else:
            tile.show(Traits(cytoplasm=UNKNOWN), browns > 0.5 * top if restain else tissue)
        return True

    def add_real_brown(self, off_target: bool) -> bool:
        """Try to add brown off the membranes: strong enough to refuse, or faint enough for 0."""
        rng, tile = self._rng, self._tile
        traits = Traits(cytoplasm=UNKNOWN, off_target=int(off_target))
        if off_target and self._shelves.has("0") and rng.random() < 0.25:
            layer, darkness = self._pick_real_layer("0"), log_uniform(rng, 0.5, 1.4)
            tissue = self._measure(layer)[0]
            if rng.random() < 0.4:
                layer = replace(layer, haze=darkness)
            else:
                layer = replace(layer, nuclear=darkness)
                tissue &= local_brown(layer.render(tile.crop)[0]) > _HARMLESS_BROWN
            tile.add(layer)
            tile.show(traits, tissue)
            return True
        if not self._shelves.has(OFF_TARGET):
            return False
        layer = self._pick_real_layer(OFF_TARGET)
        _, browns, top = self._measure(layer)
        gain = log_uniform(rng, 0.7, 1.4)
        gain = max(gain, _REFUSED_BROWN / top) if off_target else min(gain, _HARMLESS_BROWN / top)
        if gain > _LARGEST_GAIN:
            return False
        tile.add(replace(layer, gain=gain))
        tile.show(traits, browns > min(0.5 * top, 2 * VISIBLE_BROWN))
        return True

    def add_drawn(self, score: int, off_target: bool) -> None:
        """Add drawn tumour in real or drawn stroma, among weaker clones and brown distractors."""
        rng = self._rng
        self._add_backdrop()
        cells = self._place_swatch("tumour")
        if not (self._small or off_target) and score in (0, 2) and rng.random() < 0.07:
            # The guideline's small foci: faint in under 10% is 0, intense in under 10% is 2+.
            self._add_cells(cells, random_staining(rng, 0), None)
            spot = zones.spot(rng, self._size, rng.uniform(4, 8))
            self._add_cells(cells, random_staining(rng, score + 1), spot)
            return
        extent = self._islands(rng.uniform(0.15, 0.9)) if rng.random() < 0.5 else None
        staining = off_target_staining(rng) if off_target else random_staining(rng, score)
        if rng.random() < 0.55:
            self._add_cells(cells, staining, extent)
            return
        self._add_cells(cells, random_staining(rng, int(rng.integers(max(1, score)))), extent)
        if score and rng.random() < 0.2:
            self._add_distractor()
        self._add_cells(cells, staining, self._islands(log_uniform(rng, 0.13, 0.8)))

    def add_focus(self, score: int) -> None:
        rng = self._rng
        self._add_backdrop()
        cells, weaker = self._place_swatch("tumour"), int(rng.integers(max(1, score)))
        self._add_cells(cells, random_staining(rng, weaker), self._islands(rng.uniform(0.4, 0.9)))
        self.artefacts.add_debris(rng.uniform(0.05, 0.15))
        # Strong brown in cells with no stained membrane anywhere is refused, not scored 0.
        if score:
            self._add_distractor()
        self._add_cells(cells, random_staining(rng, score), self._islands(rng.uniform(0.1, 0.25)))

    def finish(self, score: int, off_target: bool, coarsest: float) -> Scene | None:
        tile, scanner = self._tile, Scanner.random(self._rng, coarsest)
        if (truth := tile.truth(score, off_target)) is None:
            return None
        return Scene(tile.stack, tile.visible, truth, tile.config, self._rng, scanner)

    def _measure(self, layer: RealLayer) -> tuple[NDArray[np.bool_], Map, float]:
        """Return a layer's tissue, its brown, and the mean of the brownest six glimpses' worth."""
        original, on_image = layer.original(self._tile.crop), self._tile.on_image
        browns = local_brown(original) * on_image
        telling = round(min(400, 0.4 * on_image.sum()))
        top = float(np.sort(browns, axis=None)[-telling:].mean()) + 1e-3
        return tissue_mask(original), browns, top

    def _add_backdrop(self) -> None:
        rng = self._rng
        if self._shelves.has("0") and rng.random() < 0.4:
            self._tile.add(self._pick_real_layer("0"))
            return
        pigment = rng.choice([0, rng.uniform(0.3, 1.2)], p=[0.8, 0.2])
        staining = Staining(cytoplasm=rng.choice([0, rng.uniform(0, 0.08)]), spots=pigment)
        self._tile.add(self._stain_swatch(self._place_swatch("stroma"), staining))

    def _add_distractor(self) -> None:
        rng = self._rng
        zone = self._islands(rng.uniform(0.2, 0.45))
        if self._shelves.has(OFF_TARGET) and rng.random() < 0.3:
            self._tile.add(self._pick_real_layer(OFF_TARGET), zone)
            self._tile.show(Traits(cytoplasm=UNKNOWN, off_target=UNKNOWN), zone)
        else:
            self._add_cells(self._place_swatch("tumour"), off_target_staining(rng), zone)

    def _add_cells(self, cells: Placement, staining: Staining, zone: Map | None) -> None:
        parts = cells.in_context(self._tile.crop)
        inside = 1 if zone is None else zone
        self._tile.add(self._stain_swatch(cells, staining), zone, parts[..., Part.COVER] * inside)
        body = parts[..., Part.CYTOPLASM] + parts[..., Part.CHROMATIN]
        stained = 2 * parts[..., Part.SPOTS] if staining.spots else body
        self._tile.show(staining.traits, (stained * inside).clip(0, 1))

    def _place_swatch(self, kind: Kind) -> Placement:
        return Placement.random(self._rng, self._stock.pick(self._rng, kind), self._zoom)

    def _stain_swatch(self, placement: Placement, staining: Staining) -> DrawnLayer:
        return DrawnLayer(placement, staining.matrix(self._dyes, self._body, self._refraction))

    def _pick_real_layer(self, *labels: str) -> RealLayer:
        """Return a re-dyed real layer, with a point that bears out its label somewhere in view."""
        rng, visible = self._rng, self._tile.visible
        specimen = self._shelves.pick(rng, *labels)
        at = visible.centre + rng.uniform(-0.35, 0.35, 2) * visible[2:]
        turn = random_turn(rng) * self._zoom
        layer = RealLayer.placed(specimen, rng.choice(specimen.anchors), at, turn)
        return layer.redyed(rng, self._dyes)

    def _islands(self, share: float) -> Map:
        return zones.islands(self._rng, self._size, share)
