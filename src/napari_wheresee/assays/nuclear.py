"""What the nuclear markers share: a nucleus's classes, and a result that is a percentage."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from napari_wheresee.assays.assay import ROUNDING, Assay, Grounds, Shares
from napari_wheresee.assays.cut_offs import CutOffs
from napari_wheresee.cells.table import Cells

# A haze of brown over the whole cell is no stain of its nucleus.
_OVER_CYTOPLASM = 1.25
# DAB densities from which cytoplasm and a membrane are plainly stained, and that membrane's share.
_BROWN_CYTOPLASM, _BROWN_MEMBRANE, _AROUND = 0.15, 0.12, 0.4


def _density(default: float, title: str, description: str) -> Any:
    return Field(default, ge=0.02, le=1.5, title=title, description=description)


class NuclearCutOffs(CutOffs):
    """docs/reference/assays.md gives the reason for each. Densities are of DAB, in log10 units."""

    rising = (("weak", "moderate", "strong"),)

    weak: float = _density(0.1, "Weak", "A paler nucleus does not count as stained.")
    moderate: float = _density(0.4, "Moderate", "The density from which it is moderately stained.")
    strong: float = _density(0.6, "Strong", "The density from which it is strongly stained.")


class Nuclear(Assay):
    is_nuclear = True
    classes = ("0", "1+", "2+", "3+")
    stainings = ("no staining", "weak staining", "moderate staining", "strong staining")
    rule_name, deciding_share = "Share of stained nuclei", None
    # The shares of stained nuclei at which the score changes.
    turning_points: ClassVar[tuple[float, ...]]
    cut_offs: NuclearCutOffs = NuclearCutOffs()

    @abstractmethod
    def grade_at(self, positive: float) -> int:
        """For this share of stained tumour nuclei."""

    def cell_grades(self, cells: Cells) -> NDArray[np.uint8]:
        at = self.cut_offs
        # Compared as it is stored, so that a cell exactly at a cut-off reaches it.
        grades = np.digitize(cells["nucleus"], np.array([at.weak, at.moderate, at.strong], "f2"))
        return np.asarray(grades * _stands_out(cells), np.uint8)

    def strong_cells(self, cells: Cells) -> NDArray[np.bool_]:
        """None, since a cluster of stained nuclei is as likely to be lymphocytes as tumour."""
        return np.zeros(len(cells), bool)

    def stained_elsewhere(self, cells: Cells) -> NDArray[np.bool_]:
        membrane = (cells["completeness"] >= _AROUND) & (cells["darkness"] >= _BROWN_MEMBRANE)
        membrane &= cells["darkness"] > 2 * cells["nucleus"]
        cytoplasm = (cells["cytoplasm"] >= _BROWN_CYTOPLASM) & ~_stands_out(cells)
        return np.asarray(membrane | cytoplasm)

    def grade(self, at_least: Shares, clustered: Sequence[bool]) -> int:
        return self.grade_at(float(at_least[1]))

    def grounds(self, at_least: Shares, clustered: Sequence[bool]) -> Grounds:
        return Grounds(1)

    def rescaled(self, cells: Cells, factor: float) -> Cells:
        other = cells.copy()
        for name in ("nucleus", "cytoplasm"):
            other[name] *= factor
        return other

    def measures_in_words(self, cell: np.void) -> str:
        return f"Density of the nucleus {cell['nucleus']:.2f}, around it {cell['cytoplasm']:.2f}."

    def category(self, score: str) -> str:
        return score.capitalize()


class HormoneReceptor(Nuclear):
    source = "ASCO/CAP 2020 for breast carcinoma"

    def allred(self, at_least: Shares) -> tuple[int, int]:
        positive = float(at_least[1])
        if not positive:
            return 0, 0
        passed = (positive > share + ROUNDING for share in (0.1, 1 / 3, 2 / 3))
        proportion = 1 + (positive >= 0.01 - ROUNDING) + sum(passed)
        return proportion, int(at_least[1:].sum() / positive + 0.5 + ROUNDING)


def _stands_out(cells: Cells) -> NDArray[np.bool_]:
    return np.asarray(cells["nucleus"] > _OVER_CYTOPLASM * cells["cytoplasm"])
