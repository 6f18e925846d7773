"""The DAB that each score puts on real cells. Densities are in log10 units, and widths in µm."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import ndtri

from napari_wheresee.cells.finding import MPP
from napari_wheresee.cells.inputs import Plane
from napari_wheresee.training.data.synthetic.laboratory import log_uniform
from napari_wheresee.training.data.synthetic.staining import Staining, Traits
from napari_wheresee.training.data.synthetic.swatch import soften

from bundled_training.sections.canvas import Channel
from bundled_training.sections.noise import Rng, noise_like

# Density times width, which blur leaves as it is.
_MOST_OF_2, _LEAST_OF_3 = 0.95, 1.25


@dataclass(frozen=True)
class Paint:
    grade: int = 0
    darkness: float = 0
    # At half the line's density.
    width: float = 1
    # The share of a cell's outline that is stained.
    completeness: float = 0
    cytoplasm: float = 0
    nuclei: float = 0

    @property
    def traits(self) -> Traits:
        complete = self.completeness > 0.7
        return Staining(self.grade, 0, complete, 0, self.cytoplasm, self.nuclei).traits


def random_paint(rng: Rng, grade: int) -> Paint:
    """Widths are spread around those of Scheel et al. 2018: 0.64, 1.0 and 2.14 µm."""
    uniform = rng.uniform
    if grade == 0:
        tints = [0, uniform(0, 0.06), uniform(0.06, 0.16)]
        return Paint(cytoplasm=rng.choice(tints, p=[0.5, 0.4, 0.1]))
    if grade == 1:
        darkness = log_uniform(rng, 0.11, 0.32)
        completeness = uniform(0.25, 0.85 if darkness < 0.17 else 0.55)
        return Paint(1, darkness, uniform(0.55, 1), completeness, log_uniform(rng, 0.015, 0.2))
    if grade == 2:
        basolateral, width = rng.random() < 0.2, uniform(0.7, 1.3)
        darkness = log_uniform(rng, 0.48 if basolateral else 0.24, min(1.1, _MOST_OF_2 / width))
        completeness = uniform(0.4, 0.65) if basolateral else uniform(0.72, 1)
        cytoplasm = log_uniform(rng, 0.02, 0.4 if darkness < 0.7 else 0.2)
        return Paint(2, darkness, width, completeness, cytoplasm)
    darkness = log_uniform(rng, 0.7, 1.9)
    cytoplasm = darkness * log_uniform(rng, 0.1, 0.5)
    width = uniform(max(1.2, _LEAST_OF_3 / darkness), 2.7)
    return Paint(3, darkness - cytoplasm / 2, width, uniform(0.85, 1), cytoplasm)


def off_target_paint(rng: Rng) -> Paint:
    if rng.random() < 0.6:
        return Paint(cytoplasm=log_uniform(rng, 0.35, 1.5))
    return Paint(nuclei=log_uniform(rng, 0.35, 1.5), cytoplasm=rng.uniform(0, 0.05))


class Brush:
    """Holds the unevenness of one section's staining, which all its paints share.

    Real membranes are far less tidy than cells' outlines, and the agent must not learn that only
    a tidy line is a membrane.
    """

    def __init__(self, cut: Plane, rng: Rng) -> None:
        cell, uniform, rough = cut[Channel.CELL], rng.uniform, rng.uniform(0.15, 1)

        def noise(*grains: int) -> Plane:
            return noise_like(cell, int(rng.choice(grains)), rng)

        self._nucleus = cut[Channel.NUCLEUS]
        self.inside = soften(cell > 0, 1)
        around = soften(cell > 0, 2.5)
        # Whole cells and whole patches differ, and a line swells and is beaded along its length.
        of_cells = uniform(0.2, 1.2) * soften((cell - 0.5) * (cell > 0), 1.5)
        strength = np.exp(of_cells + uniform(0.05, 0.25) * noise(50, 110))
        swelling = np.exp(0.4 * rough * noise(7, 10, 14))
        beads = (1 + rough * uniform(0.1, 0.45) * noise(3, 5)).clip(0)
        # The rim of a nest has one membrane, where neighbours have two.
        rim = np.maximum(2 * around - 1, uniform(0.25, 1))
        self._line = strength * swelling * beads * rim * (1 - 0.15 * rough)
        distance = self._distance_from_lines(cut, rough, rng)
        self._distance = np.square(distance) / (swelling * (1 + 0.3 * noise(10)).clip(0.3))
        self._gaps = 0.9 * noise(10, 14, 20) + 0.45 * noise(50)
        granules = (1 + log_uniform(rng, 0.08, 0.6) * noise(3, 5)).clip(0)
        spared = 1 - uniform(0.55, 1) * self._nucleus
        blotches = np.exp(0.5 * rough * noise(10, 14, 20) - 0.12 * rough)
        ragged = (2 * around - 0.5 + 0.5 * rough * noise(7, 14) * around).clip(0, 1)
        self._body = ragged * strength * granules * blotches * spared
        self._specks = (noise(3, 5, 7) - uniform(1.3, 2.6)).clip(0) * around * rough
        self._halo, self._stained_nuclei = uniform(0.03, 0.25), (noise(14) + 1.3).clip(0, 1.2)

    def _distance_from_lines(self, cut: Plane, rough: float, rng: Rng) -> Plane:
        """Bent outlines, with some lines close around nuclei and some of cells that show none."""
        outline = cut[Channel.FROM_OUTLINE]
        rows, columns = np.indices(outline.shape, np.float32)
        x, y = (each + 2 * rough * noise_like(outline, 14, rng) for each in (columns, rows))
        distance = cv2.remap(outline, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        barred = 12 * (1 - self.inside)
        for across in (14 * (soften(self._nucleus, 3) - 0.22), 10 * noise_like(outline, 20, rng)):
            absent = 4 * (noise_like(outline, 20, rng) + rng.uniform(1.6 - 1.8 * rough, 2)).clip(0)
            distance = np.minimum(distance, np.abs(across) + absent + barred)
        return np.asarray(distance + 3 * self._nucleus.clip(0.5) - 1.5, np.float32)

    def dab(self, paint: Paint) -> Plane:
        dab = paint.cytoplasm * self._body
        if paint.nuclei:
            dab += paint.nuclei * self._nucleus * self._stained_nuclei * self.inside
        if paint.darkness:
            spread = self._distance * (-0.5 * (2.355 * MPP / paint.width) ** 2)
            line = (1 - self._halo) * np.exp(spread) + self._halo / (1 - spread / 3) * self.inside
            arcs = (0.5 + 0.9 * (self._gaps + float(ndtri(min(paint.completeness, 0.99))))).clip(
                0, 1
            )
            dab += paint.darkness * (line * arcs * self._line + self._specks)
        return np.asarray(dab, np.float32)
