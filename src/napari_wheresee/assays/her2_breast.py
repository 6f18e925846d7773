"""HER2 in breast carcinoma, after ASCO/CAP 2018 as affirmed in 2023."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from napari_wheresee.assays import her2
from napari_wheresee.assays.assay import ROUNDING, Grounds, Shares
from napari_wheresee.cells.table import Cells

_SHARE = 0.1


class Her2Breast(her2.Her2):
    name, title = "her2-breast", "HER2, breast"
    source = "ASCO/CAP 2018 for breast carcinoma"
    rule_name, deciding_share = "10% rule", _SHARE
    stainings = (
        "no staining",
        "faint or incomplete staining",
        "weak to moderate complete staining",
        "intense complete staining",
    )
    ultralow_name = "0+"

    def cell_grades(self, cells: Cells) -> NDArray[np.uint8]:
        intensity = self.intensities(cells)
        complete = her2.reaches(cells, self.cut_offs.complete)
        basolateral = her2.reaches(cells, self.cut_offs.basolateral)
        kinds = {
            3: complete & (intensity == her2.INTENSE),
            2: complete & (intensity >= her2.WEAK) | basolateral & (intensity >= her2.MODERATE),
            1: intensity >= her2.FAINT,
        }
        return np.select([*kinds.values()], [*kinds]).astype(np.uint8)

    def grade(self, at_least: Shares, clustered: Sequence[bool]) -> int:
        grade = int(np.flatnonzero(at_least > _SHARE + ROUNDING)[-1])
        # A 3+ must be contiguous, and intense staining of 10% or less is never negative.
        return max(grade, 2) if clustered[3] else min(grade, 2)

    def grounds(self, at_least: Shares, clustered: Sequence[bool]) -> Grounds:
        grade, enough = self.grade(at_least, clustered), at_least > _SHARE + ROUNDING
        if grade == 0:
            return Grounds(1, "which is not over 10%")
        if enough[3] and grade < 3:
            return Grounds(3, "but they are scattered")
        return Grounds(grade) if enough[grade] else Grounds(3, "some of them in a cluster")

    def comment(self, score: str, ultralow: bool | None) -> str | None:
        """The terms are those of drug trials, and no categories of the guideline."""
        if score == "1+":
            return "Drug trials call this HER2-low."
        if score == "2+":
            return "If ISH shows no amplification, drug trials call this HER2-low."
        return "Some cells stain (0+); drug trials call this HER2-ultralow." if ultralow else None
