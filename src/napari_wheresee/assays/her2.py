"""What the HER2 guidelines share: the classes, the cut-offs of a membrane, and the categories."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from napari_wheresee.assays.assay import Assay, Boundary, Contradiction, Part, Reach
from napari_wheresee.assays.cut_offs import CutOffs
from napari_wheresee.cells.table import Cells
from napari_wheresee.tissue.stains import Density, brown

CLASSES = ("0", "1+", "2+", "3+")
NONE, FAINT, WEAK, MODERATE, INTENSE = range(5)


_CATEGORIES = {
    "0": "Negative",
    "1+": "Negative",
    "2+": "Equivocal: needs in-situ hybridisation (ISH)",
    "3+": "Positive",
}
# The share of the tumour cells at which a score changes.
SHARE = 0.1
# Scattered cells below this share are as likely to be the count's own errors.
COUNTING_ERROR = 0.01
# DAB densities that a tenth of a glimpse cannot reach under a 0 and under a 1+.
_TOO_BROWN = (0.3, 0.55)
# A density that the darkest membranes of any 3+ pass.
_LEAST_INTENSE = 0.25

# A darker stain shows background on membranes and closes more rings, and a paler one loses its
# faint lines altogether. With these, copies of real images with half and twice the DAB come
# nearest to the counts of their originals.
_FAINT_A_DOUBLING, _RING_POWER, _WHEN_PALE = 0.15, 0.15, 2

_BOUNDARIES = tuple(Boundary(grade, SHARE) for grade in (1, 2, 3))


def _density(default: float, title: str, description: str) -> Any:
    return Field(default, ge=0, le=2, title=title, description=description)


def _share(default: float, title: str, description: str) -> Any:
    return Field(default, ge=0.05, le=1, title=title, description=description)


class MembraneCutOffs(CutOffs):
    """docs/reference/method.md gives the reason for each. Densities are of DAB, in log10 units."""

    rising = (("faint", "weak", "moderate", "intense"), ("partial", "basolateral", "complete"))
    freedoms = 3

    faint: float = _density(0.0, "Faint", "A paler membrane does not count as stained.")
    weak: float = _density(0.2, "Weak", "The density from which a membrane is weakly stained.")
    moderate: float = _density(0.4, "Moderate", "The density from which it is moderately stained.")
    intense: float = _density(0.6, "Intense", "The density from which it is intensely stained.")
    intense_width: float = Field(
        default=2.5,
        ge=0.5,
        le=5,
        title="Width",
        description="A thinner line, in µm, must be darker to be intense.",
    )
    partial: float = _share(
        0.25, "Partial", "The least share of a membrane that counts as stained."
    )
    basolateral: float = _share(
        0.5, "Basolateral", "The share that makes the staining basolateral."
    )
    complete: float = _share(0.7, "Complete", "The share that makes the staining complete.")

    def _shifted(self, offsets: Sequence[float]) -> dict[str, float]:
        first, second = (2 ** -max(each, _WHEN_PALE * each) for each in offsets[:2])
        rings = 2 ** (-_RING_POWER * offsets[1])
        return {
            "faint": self.faint - _FAINT_A_DOUBLING * offsets[0],
            "partial": self.partial * first,
            "weak": self.weak * second,
            "moderate": self.moderate * second,
            "basolateral": self.basolateral * rings,
            "complete": self.complete * rings,
            "intense": self.intense * 2 ** -offsets[2],
        }


class Her2(Assay):
    marker, classes, scores, strong_grade = "HER2", CLASSES, CLASSES, 2
    stained_part, tile_scores, rules = Part.MEMBRANE, CLASSES, ("guideline", "dominant")
    stain_measures = ("darkness", "completeness")
    map_keys = CLASSES
    picture_meaning = (
        "The marks lie just outside the membrane that was measured. Under it are the cell's class, "
        "the share of its membrane that is stained, and that stain's density."
    )
    can_be_drawn = has_captions = has_contest = True
    cut_offs: MembraneCutOffs = MembraneCutOffs()
    # `least_dab_of_focus` with the usual cut-offs. docs/reference/method.md says how it was set.
    dab_of_focus = 0.15

    def intensities(self, cells: Cells) -> NDArray[np.int64]:
        """Return the intensity of each cell's membrane, from `NONE` to `INTENSE`."""
        at = self.cut_offs
        darkness, width = (cells[name].astype(np.float32) for name in ("darkness", "width"))
        thinned = darkness * np.minimum(width / at.intense_width, 1)
        levels = FAINT + np.digitize(darkness, (at.weak, at.moderate)) + (thinned >= at.intense)
        # A line no darker than the nucleus inside it is that nucleus's rim.
        is_membrane = reaches(cells, at.partial) & (darkness > cells["nucleus"])
        return np.where(is_membrane & (darkness >= at.faint), levels, NONE)

    @property
    def least_dab_of_focus(self) -> float:
        own, usual = self.cut_offs, MembraneCutOffs()
        shares = (
            own.intense / usual.intense,
            own.complete / usual.complete,
            own.partial / usual.partial,
        )
        return self.dab_of_focus * min(1, *shares) * min(1, own.intense_width / usual.intense_width)

    def measures_in_words(self, cell: np.void) -> str:
        around = f"Cytoplasm {cell['cytoplasm']:.2f}, nucleus {cell['nucleus']:.2f}."
        if not cell["completeness"]:
            return f"No membrane is stained. {around}"
        line = f"density {cell['darkness']:.2f}, {cell['width']:.1f} µm wide"
        return f"Membrane {cell['completeness']:.0%} stained, {line}. {around}"

    def measures_in_brief(self, cell: np.void) -> str:
        return f"{cell['completeness'].item():.0%}, {cell['darkness']:.2f}"

    def boundaries(self, cells: float) -> Sequence[Boundary]:
        return _BOUNDARIES

    def map_digits(self, reaching: NDArray[np.int64]) -> NDArray[np.int64]:
        return np.asarray((2 * reaching >= np.maximum(reaching[:, :1], 1)).sum(axis=1))

    def category(self, score: str) -> str:
        return _CATEGORIES[score]

    def further_test(self, plausible: Sequence[str]) -> str | None:
        return "order ISH" if "2+" in plausible else None

    def is_ultralow(self, reach: Reach) -> bool:
        return bool(reach.clustered[1] or reach.shares[1] >= COUNTING_ERROR)

    def contradiction(self, crops: list[Density], grade: int) -> Contradiction | None:
        if grade == 2:
            return None
        ranked = np.sort([brown(crop[::2, ::2]).ravel() for crop in crops])
        tenths, peaks = (ranked[:, round(share * (ranked.shape[1] - 1))] for share in (0.9, 0.99))
        if grade == 3:
            return Contradiction.TOO_PALE if peaks.max() < _LEAST_INTENSE else None
        return Contradiction.TOO_BROWN if np.median(tenths) > _TOO_BROWN[grade] else None


class GastricHer2(Her2):
    """Gastric HER2. Glands stain at their sides and base, so intensity alone makes a class."""

    source = "CAP/ASCP/ASCO 2016 for gastro-oesophageal adenocarcinoma"
    stainings = ("no staining", "faint staining", "weak to moderate staining", "strong staining")

    def cell_grades(self, cells: Cells) -> NDArray[np.uint8]:
        return np.array([0, 1, 2, 2, 3], np.uint8)[self.intensities(cells)]


def reaches(cells: Cells, share: float) -> NDArray[np.bool_]:
    """Return the cells with this share of membrane stained, compared as stored so ties reach it."""
    return np.asarray(cells["completeness"] >= np.float16(share))
