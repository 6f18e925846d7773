"""What the HER2 guidelines share: the classes, the cut-offs of a membrane, and the categories."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from napari_wheresee.assays.assay import Assay, Contradiction, Shares
from napari_wheresee.cells.table import Cells
from napari_wheresee.tissue.stains import Density, brown

MARKER = "HER2"
CLASSES = ("0", "1+", "2+", "3+")
NONE, FAINT, WEAK, MODERATE, INTENSE = range(5)

# Shares such as 0.1 are not exact in floating point.
ROUNDING = 1e-9

_CATEGORIES = {
    "0": "Negative",
    "1+": "Negative",
    "2+": "Equivocal: needs in-situ hybridisation (ISH)",
    "3+": "Positive",
}
# Scattered cells below this share are as likely to be the count's own errors.
_LEAST_ULTRALOW = 0.01
# DAB densities that a tenth of a glimpse cannot reach under a 0 and under a 1+.
_TOO_BROWN = (0.3, 0.55)
# A density that the darkest membranes of any 3+ pass.
_LEAST_INTENSE = 0.25


class MembraneCutOffs(BaseModel):
    """docs/reference/assays.md gives the reason for each. Densities are of DAB, in log10 units."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    weak: float = 0.2
    moderate: float = 0.4
    intense: float = 0.6
    # µm. A thinner line must be darker in proportion to be intense.
    intense_width: float = 2.5
    # Shares of the way around a cell.
    partial: float = 0.25
    basolateral: float = 0.5
    complete: float = 0.7


class Her2(Assay):
    marker, classes, strong_grade = MARKER, CLASSES, 2
    absence_unproven = "0+ (ultralow) was not assessed: a few glimpses cannot prove absence."
    can_be_drawn = has_contest = True
    cut_offs: MembraneCutOffs = MembraneCutOffs()

    def intensities(self, cells: Cells) -> NDArray[np.int64]:
        """From `NONE` to `INTENSE`."""
        at = self.cut_offs
        darkness, width = (cells[name].astype(np.float32) for name in ("darkness", "width"))
        thinned = darkness * np.minimum(width / at.intense_width, 1)
        levels = FAINT + np.digitize(darkness, (at.weak, at.moderate)) + (thinned >= at.intense)
        # A line no darker than the nucleus inside it is that nucleus's rim.
        is_membrane = reaches(cells, at.partial) & (darkness > cells["nucleus"])
        return np.where(is_membrane, levels, NONE)

    def category(self, score: str) -> str:
        return _CATEGORIES[score]

    def is_ultralow(self, at_least: Shares, clustered: Sequence[bool]) -> bool:
        return bool(clustered[1] or at_least[1] >= _LEAST_ULTRALOW)

    def contradiction(self, crops: list[Density], grade: int) -> Contradiction | None:
        if grade == 2:
            return None
        ranked = np.sort([brown(crop[::2, ::2]).ravel() for crop in crops])
        tenths, peaks = (ranked[:, round(share * (ranked.shape[1] - 1))] for share in (0.9, 0.99))
        if grade == 3:
            return Contradiction.TOO_PALE if peaks.max() < _LEAST_INTENSE else None
        return Contradiction.TOO_BROWN if np.median(tenths) > _TOO_BROWN[grade] else None


class GastricHer2(Her2):
    """Glands stain at their sides and base, so intensity alone makes a cell's class."""

    source = "CAP/ASCP/ASCO 2016 for gastro-oesophageal adenocarcinoma"

    def cell_grades(self, cells: Cells) -> NDArray[np.uint8]:
        return np.array([0, 1, 2, 2, 3], np.uint8)[self.intensities(cells)]


def reaches(cells: Cells, share: float) -> NDArray[np.bool_]:
    """Compared as it is stored, so that a cell exactly at a cut-off reaches it."""
    return np.asarray(cells["completeness"] >= np.float16(share))
