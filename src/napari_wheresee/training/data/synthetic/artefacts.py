"""What lies on a section and does not count: folds, blood, pigment, holes, dust and ink."""

import numpy as np

from napari_wheresee.training.data.synthetic import zones
from napari_wheresee.training.data.synthetic.composition import Composition
from napari_wheresee.training.data.synthetic.laboratory import Dyes, log_uniform
from napari_wheresee.training.data.synthetic.layers import DrawnLayer, FlatLayer, Placement
from napari_wheresee.training.data.synthetic.scene import Fold
from napari_wheresee.training.data.synthetic.staining import UNKNOWN, Staining, Traits
from napari_wheresee.training.data.synthetic.stock import Stock


class Artefacts:
    def __init__(
        self, tile: Composition, stock: Stock, dyes: Dyes, rng: np.random.Generator, zoom: float = 1
    ) -> None:
        self._tile, self._stock, self._dyes, self._rng, self._zoom = tile, stock, dyes, rng, zoom

    def add_some(self) -> None:
        rng, tile, size = self._rng, self._tile, self._tile.crop.size
        if rng.random() < 0.08:
            fold = Fold(list(tile.stack), tile.crop.reduction, rng.uniform(0.8, 2.2))
            tile.add(fold, band := zones.band(rng, size, rng.uniform(1.5, 5)))
            tile.show(Traits(UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN), band)
        if rng.random() < 0.12:
            self.add_debris(log_uniform(rng, 0.02, 0.2))
        if rng.random() < 0.2:
            glass = zones.islands(rng, size, rng.uniform(0.1, 0.75), edge=0.4)
            tile.add(FlatLayer(np.zeros(3, np.float32)), glass)
        if rng.random() < 0.2:
            dust, ink = np.ones(3), rng.permutation([1, 0.8, 0.3])
            colour = rng.choice([dust, ink, self._dyes.dab]) * log_uniform(rng, 0.15, 1.5)
            shape = zones.spot if rng.random() < 0.7 else zones.band
            tile.add(FlatLayer(colour.astype(np.float32)), shape(rng, size, rng.uniform(1, 5)))

    def add_debris(self, share: float) -> None:
        """Add blood or pigment, brown by its own enzymes or iron, over `share` of the tile."""
        rng = self._rng
        blood = rng.random() < 0.5
        darkness = log_uniform(rng, *((0.08, 0.5) if blood else (0.3, 1.3)))
        swatch = self._stock.pick(rng, "blood" if blood else "pigment")
        body, refraction = rng.uniform(0.05, 0.45), rng.uniform(0.01, 0.13)
        stains = Staining(spots=darkness).matrix(self._dyes, body, refraction)
        layer = DrawnLayer(Placement.random(rng, swatch, self._zoom), stains)
        self._tile.add(layer, zones.islands(rng, self._tile.crop.size, share))
