"""The mix of painted tiles, each with its score and the map of traits that go with it."""

import numpy as np

from napari_wheresee.agent.config import AgentConfig
from napari_wheresee.assays import her2
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.training.data.synthetic import zones
from napari_wheresee.training.data.synthetic.artefacts import Artefacts
from napari_wheresee.training.data.synthetic.composition import Composition
from napari_wheresee.training.data.synthetic.laboratory import Dyes, Scanner, log_uniform
from napari_wheresee.training.data.synthetic.scene import Scene
from napari_wheresee.training.data.synthetic.staining import UNKNOWN, Traits
from napari_wheresee.training.data.synthetic.stock import Stock
from napari_wheresee.training.data.synthetic.swatch import Map, noise, soften

from bundled_training.cameras import random_camera
from bundled_training.painted.membranes import Paint, off_target_paint, random_paint
from bundled_training.painted.painting import (
    PITCH,
    Cut,
    Painting,
    Tissues,
    is_mostly_labelled,
)
from bundled_training.sections.noise import Rng
from bundled_training.sections.section import Label

_OFF_TARGET_SHARE, _SMALL_IMAGE_SHARE, _CAMERA_SHARE = 0.08, 0.45, 0.35
# Of the tiles that score 0.
_WITHOUT_TUMOUR = 0.2
# Of the others: those whose real membranes are rescaled, and the peak that each score gets.
_OWN_MEMBRANES, _OWN_PEAKS = 0.2, {1: (0.12, 0.24), 2: (0.32, 0.72), 3: (1.05, 2.3)}
# The share of a tile that tumour must fill for a tenth of it to be seen.
_ROOM_FOR_A_FOCUS = 0.15
# Field pixels in one of the scanner's: the coarsest that is scored, and a 20× scan.
_COARSEST_PIXEL, _TWENTY_TIMES = 5.2, 2.2


class PaintedScenes:
    def __init__(self, tissues: Tissues, config: AgentConfig, stock: Stock) -> None:
        self.tissues, self.config, self.stock = tissues, config, stock

    def make(self, rng: Rng) -> Scene:
        """A tile of any score, each as likely as the others."""
        off_target = rng.random() < _OFF_TARGET_SHARE
        score = 0 if off_target else int(rng.integers(len(her2.CLASSES)))
        while True:
            small = rng.random() < _SMALL_IMAGE_SHARE
            bare = not (score or off_target) and rng.random() < _WITHOUT_TUMOUR
            own = score > 0 and rng.random() < _OWN_MEMBRANES
            share = log_uniform(rng, 0.12, 0.95) if small else 1
            stained = self.tissues.cut_stained(rng, *self._size_and_mpp(share)) if own else None
            cut = stained or self.cut(rng, share, Label.OTHER if bare else Label.TUMOUR)
            tile = PaintedTile(self, cut, rng)
            if rng.random() < 0.25:
                tile.cut_edge()
            if off_target:
                tile.paint(off_target_paint(rng))
            elif stained:
                tile.rescale_own(score)
            else:
                tile.paint_score(score)
            if rng.random() < 0.35:
                tile.painting.add_stray_brown()
            tile.lay()
            tile.artefacts.add_some()
            choose = random_camera if rng.random() < _CAMERA_SHARE else Scanner.random
            if scene := tile.finish(score, off_target, choose(rng, _COARSEST_PIXEL)):
                return scene

    def make_focus(self, rng: Rng) -> Scene:
        """A tile whose score is decided by 10 to 25% of its tumour, among other brown."""
        score = int(rng.integers(len(her2.CLASSES)))
        while True:
            tile = PaintedTile(self, self.cut(rng, 1), rng)
            if tile.tumour.mean() < _ROOM_FOR_A_FOCUS:
                continue
            tile.paint(random_paint(rng, int(rng.integers(max(1, score)))))
            # Strong brown in cells with no stained membrane anywhere is refused, not scored 0.
            if score:
                tile.paint(off_target_paint(rng), rng.uniform(0.2, 0.45))
            tile.paint(random_paint(rng, score), rng.uniform(0.1, 0.25))
            if rng.random() < 0.35:
                tile.painting.add_stray_brown()
            tile.lay()
            tile.artefacts.add_debris(rng.uniform(0.05, 0.15))
            if scene := tile.finish(score, False, Scanner.random(rng, _TWENTY_TIMES)):
                return scene

    def make_described(self, rng: Rng) -> tuple["PaintedTile", Scene]:
        """For captions: any share of the tumour stains, and nothing hides any of it."""
        score = int(rng.integers(len(her2.CLASSES)))
        while True:
            share = rng.choice([1, rng.uniform(0.25, 0.9)])
            cut = self.cut(rng, share)
            while not is_mostly_labelled(cut.planes):
                cut = self.cut(rng, share)
            tile = PaintedTile(self, cut, rng)
            if rng.random() < 0.35:
                tile.cut_edge()
            patchy = score > 0 and rng.random() < 0.65
            rest = int(rng.integers(score)) * (rng.random() < 0.4) if patchy else score
            tile.paint(random_paint(rng, rest))
            if patchy:
                tile.paint(random_paint(rng, score), rng.uniform(0.03, 0.75))
            tile.lay()
            if scene := tile.finish(score, False, Scanner.random(rng, _COARSEST_PIXEL)):
                return tile, scene

    def cut(self, rng: Rng, share: float, label: Label = Label.TUMOUR) -> Cut:
        """`share` is the image's side as a share of the tile's."""
        return self.tissues.cut(rng, *self._size_and_mpp(share), label)

    def _size_and_mpp(self, share: float) -> tuple[int, float]:
        config = self.config
        # In context pixels, with as many left over on either side.
        side = config.context_size - 2 * int(config.context_size * (1 - share) / 2)
        return side * config.context_reduction // PITCH, config.mpp * PITCH


class PaintedTile:
    """A cut in the middle of a tile, and the paint that is put on it."""

    def __init__(self, maker: PaintedScenes, cut: Cut, rng: Rng) -> None:
        config, self._rng = maker.config, rng
        side, self._middle = cut.planes.shape[-1] * PITCH, config.tile_size / 2
        # In context pixels.
        self._side = side // config.context_reduction
        self._margin = (config.context_size - self._side) // 2
        self.painting = Painting(*cut, rng)
        self.tumour = self.painting.tumour(self._side)
        self._tile = Composition(config, Box.around(self._middle, self._middle, side, side))
        self.artefacts = Artefacts(self._tile, maker.stock, Dyes.random(rng), rng)
        self.coats: list[tuple[Traits, Map]] = []

    def cut_edge(self) -> None:
        rng = self._rng
        rim = rng.choice([0, log_uniform(rng, 0.1, 0.9)], p=[0.35, 0.65])
        self.painting.cut_edge(zones.islands(rng, self._side, rng.uniform(0.1, 0.7), 2), rim)
        self.tumour = self.painting.tumour(self._side)

    def rescale_own(self, score: int) -> None:
        self.painting.rescale_own(log_uniform(self._rng, *_OWN_PEAKS[score]))
        self.coats = [(Traits(score, UNKNOWN, UNKNOWN), self.tumour)]

    def paint_score(self, score: int) -> None:
        """All the tumour, or over a tenth of it among weaker clones."""
        rng = self._rng
        if not score or rng.random() < 0.55:
            self.paint(random_paint(rng, score))
            return
        self.paint(random_paint(rng, int(rng.integers(score))))
        if rng.random() < 0.1:
            self.paint(off_target_paint(rng), rng.uniform(0.2, 0.45))
        self.paint(random_paint(rng, score), rng.uniform(0.13, 0.8))

    def paint(self, paint: Paint, share: float = 1) -> None:
        """Patches that hold `share` of the tumour."""
        zone = np.ones_like(self.tumour)
        if share < 1:
            height = noise(self._rng, self._side, self._side * self._rng.uniform(0.15, 0.5))
            weights = self.tumour + 1e-6
            level = np.quantile(height, 1 - share, weights=weights, method="inverted_cdf")
            zone = soften(height >= level, 0.7)
        self.painting.paint(paint, zone)
        self.coats = [(below, cover * (1 - zone)) for below, cover in self.coats]
        self.coats.append((paint.traits, zone * self.tumour))

    def lay(self) -> None:
        self._tile.add(self.painting.layer(self._middle))
        for traits, cover in self.coats:
            self._tile.show(traits, np.pad(cover, self._margin))
        if self.tumour.mean() < 0.01 and not self.coats[-1][0].off_target:
            tissue = np.pad(self.painting.tissue(self._side), self._margin)
            self._tile.show(Traits(cytoplasm=UNKNOWN), tissue)

    def finish(self, score: int, off_target: bool, scanner: Scanner | None) -> Scene | None:
        tile = self._tile
        if (truth := tile.truth(score, off_target)) is None:
            return None
        return Scene(tile.stack, tile.visible, truth, tile.config, self._rng, scanner)
