"""How drawn cells are stained for each score. Densities are of DAB, in log10 units."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from napari_wheresee.training.data.synthetic.laboratory import Dyes, log_uniform
from napari_wheresee.training.data.synthetic.swatch import Part

UNKNOWN = -1
_FAINT_CYTOPLASM, _STRONG_CYTOPLASM = 0.08, 0.3


class Content(IntEnum):
    """What one pixel of a tile's context shows. Tumour follows in the order of its grade."""

    NO_TUMOUR = 0
    UNSTAINED = 1
    FAINT = 2
    MODERATE = 3
    INTENSE = 4
    OFF_TARGET = 5


class Traits(NamedTuple):
    """What a report would say of one spot."""

    # None, faint, weak to moderate, intense.
    darkness: int = 0
    complete: int = UNKNOWN
    # Clear, faint, strong.
    cytoplasm: int = 0
    off_target: int = 0

    @property
    def content(self) -> int:
        if self.off_target:
            return UNKNOWN if self.off_target == UNKNOWN else Content.OFF_TARGET
        # Real tissue that is only known to be unstained need not be tumour.
        if self.darkness == UNKNOWN or (not self.darkness and self.cytoplasm == UNKNOWN):
            return UNKNOWN
        return Content.UNSTAINED + self.darkness


TRAIT_CLASSES = Traits(darkness=4, complete=2, cytoplasm=3, off_target=2)


@dataclass(frozen=True)
class Staining:
    grade: int = 0
    membrane: float = 0
    # The darkness between the arcs of an outline, relative to the arcs.
    completeness: float = 0
    halo: float = 0
    cytoplasm: float = 0
    spots: float = 0

    @property
    def traits(self) -> Traits:
        cytoplasm = (self.cytoplasm > _FAINT_CYTOPLASM) + (self.cytoplasm > _STRONG_CYTOPLASM)
        if self.grade:
            return Traits(self.grade, int(self.completeness > 0.5), cytoplasm)
        return Traits(cytoplasm=cytoplasm, off_target=int(cytoplasm == 2 or self.spots > 0))

    def matrix(self, dyes: Dyes, body: float, refraction: float) -> NDArray[np.float32]:
        """Return parts × RGB. `body` is the counterstain of cytoplasm, relative to nuclei."""
        rows = np.zeros((len(Part), 3), np.float32)
        rows[Part.CHROMATIN] = dyes.counterstain * dyes.haematoxylin
        rows[Part.CYTOPLASM] = body * rows[Part.CHROMATIN] + self.cytoplasm * dyes.dab
        rows[Part.SPOTS] = self.spots * dyes.dab
        rows[Part.ARCS] = self.membrane * dyes.dab
        rows[Part.GAPS] = self.completeness * rows[Part.ARCS]
        rows[Part.HALO] = self.halo * dyes.dab
        rows[Part.REFRACTILE] = refraction * np.array([1, 1, 0.85])
        return rows


def random_staining(rng: np.random.Generator, grade: int) -> Staining:
    """Return a staining of this grade, near densities measured on breast and gastric tissue."""
    uniform = rng.uniform
    if grade == 0:
        return Staining(
            cytoplasm=rng.choice([0, uniform(0, 0.07), uniform(0.07, 0.16)], p=[0.48, 0.43, 0.09])
        )
    if grade == 1:
        membrane = log_uniform(rng, 0.12, 0.38)
        return Staining(1, membrane, uniform(0, 0.4), uniform(0, 0.04), uniform(0, 0.17))
    if grade == 2 and rng.random() < 0.12:
        return Staining(2, uniform(0.6, 1.1), uniform(0, 0.3), uniform(0, 0.06), uniform(0, 0.2))
    if grade == 2:
        membrane = log_uniform(rng, 0.34, 1.15)
        halo = uniform(0, min(0.16, 0.3 * membrane))
        # The darkest rings are 2+ only around clear cytoplasm.
        cytoplasm = log_uniform(rng, 0.02, 0.38 if membrane < 0.7 else 0.16)
        return Staining(2, membrane, uniform(0.7, 1), halo, cytoplasm)
    halo, cytoplasm = uniform(0.3, 0.9), log_uniform(rng, 0.15, 0.9)
    membrane = max(0.4, uniform(1.3, 2.4) - halo - cytoplasm)
    return Staining(3, membrane, uniform(0.8, 1), halo, cytoplasm)


def off_target_staining(rng: np.random.Generator) -> Staining:
    """Return strong brown in cytoplasm or in nuclei, which does not count."""
    if rng.random() < 0.5:
        return Staining(cytoplasm=log_uniform(rng, 0.35, 1.6))
    return Staining(spots=log_uniform(rng, 0.35, 1.6), cytoplasm=rng.uniform(0, 0.06))
