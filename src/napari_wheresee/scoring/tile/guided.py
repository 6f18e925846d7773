"""A tile scored from glimpses that a person chose, and the agent's map after each of them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from napari_wheresee.agent.field import Point
from napari_wheresee.agent.scorer import Reading
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.geometry.regions import Area
from napari_wheresee.models.folder import Model
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.scoring.results.measured import MeasuredTile
from napari_wheresee.scoring.tile.captioning import add_caption
from napari_wheresee.scoring.tile.field import SlideField
from napari_wheresee.scoring.tile.glimpsing import add_glimpses, check_image
from napari_wheresee.slides import Slide
from napari_wheresee.tissue.stains import Density
from napari_wheresee.tissue.survey import survey

# The agent was trained on a fixed number of looks, and is not trusted far beyond it.
_EXTRA_LOOKS = 3

Looks = Sequence[tuple[Box, ...]]


class _GuidedField(SlideField):
    script: Looks = ()

    def look(self, x: float, y: float) -> Density:
        return self.look_through(self.script[len(self.looks)])


class Guide:
    """Scores a tile again as a person changes its glimpses. `part` is what regions leave of it."""

    def __init__(self, slide: Slide, tile: MeasuredTile, part: Area | None, model: Model) -> None:
        self._slide, self._tile, self._part, self._model = slide, tile, part, model
        self._looks = [glimpse.boxes for glimpse in tile.glimpses]

    def look_at(self, x: float, y: float) -> MeasuredTile:
        config, field = self._model.config.agent, self._field()
        if len(self._looks) >= config.glimpses + _EXTRA_LOOKS:
            raise WhereSeeError(f"{len(self._looks)} glimpses are the most; strike one out first.")
        if not field.holds(x, y):
            raise WhereSeeError("That place is outside this tile, or outside the regions.")
        return self._measure([*self._looks, field.boxes_at(*field.point_at(x, y))])

    def strike_out(self, index: int) -> MeasuredTile:
        if len(self._looks) == 1:
            raise WhereSeeError("The last glimpse cannot be struck out; exclude the tile instead.")
        return self._measure(self._looks[:index] + self._looks[index + 1 :])

    def maps(self) -> NDArray[np.float32]:
        """Return where the agent would look next, after none, one and up to all of the glimpses."""
        side = self._model.config.agent.cells
        _, reading = self._read([*self._looks, self._looks[-1]])
        return softmax(reading.preferences, axis=1).reshape(-1, side, side)

    def _field(self) -> _GuidedField:
        config, glass = self._model.config.agent, survey(self._slide).glass
        return _GuidedField(self._slide, self._tile.box, glass, config, self._part)

    def _measure(self, looks: Looks) -> MeasuredTile:
        model, count = self._model, self._tile.cells
        kept = ("tissue", "tissue_cells", "marked_cells", "cut", "piece")
        tile = MeasuredTile(
            *self._tile.box,
            cells=count and replace(count, counted=1.0),
            **{name: getattr(self._tile, name) for name in kept},
        )
        field, reading = self._read(looks)
        tile = check_image(add_glimpses(tile, field, reading, model), field, model)
        basis = Basis.of(self._slide, model.config, model.hash, model.method)
        return add_caption(tile, field, basis)

    def _read(self, looks: Looks) -> tuple[SlideField, Reading]:
        field = self._field()
        field.script = looks
        cells = [self._cell_of(field, field.point_at(*boxes[0].centre)) for boxes in looks]
        return field, self._model.scorer.read([field], field.open[None], np.array([cells]))[0]

    def _cell_of(self, field: SlideField, point: Point) -> int:
        config = self._model.config.agent
        rows, columns = field.open.nonzero()
        centres = (np.stack([columns, rows], axis=1) + 0.5) * config.cell_size
        nearest = np.square(centres - point).sum(axis=1).argmin()
        return int(rows[nearest] * config.cells + columns[nearest])
