"""HER2 in breast carcinoma, after ASCO/CAP 2018 as affirmed in 2023."""

import numpy as np
from numpy.typing import NDArray

from napari_wheresee.assays import her2
from napari_wheresee.assays.assay import ROUNDING, Grounds, Reach
from napari_wheresee.cells.table import Cells


class Her2Breast(her2.Her2):
    name, title = "her2-breast", "HER2, breast"
    source = "ASCO/CAP 2018 for breast carcinoma"
    rule_name = "10% rule"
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
        intense = intensity == her2.INTENSE
        kinds = {
            3: complete & intense,
            2: complete & (intensity >= her2.WEAK)
            | basolateral & (intensity >= her2.MODERATE)
            | intense,
            1: intensity >= her2.FAINT,
        }
        return np.select([*kinds.values()], [*kinds]).astype(np.uint8)

    def grade(self, reach: Reach) -> int:
        shares = reach.shares
        grade = sum(bool(share > her2.SHARE + ROUNDING) for share in shares[1:])
        # A 3+ must be contiguous, and intense staining of 10% or less is never negative.
        if reach.clustered[3]:
            return max(grade, 2)
        is_real = shares[3] >= max(her2.COUNTING_ERROR, self.cluster_size / reach.cells) - ROUNDING
        return 2 if is_real else min(grade, 2)

    def grounds(self, reach: Reach) -> Grounds:
        grade = self.grade(reach)
        enough = [share > her2.SHARE + ROUNDING for share in reach.shares]
        if grade == 0:
            return Grounds(1, "which is not over 10%")
        if enough[3] and grade < 3:
            return Grounds(3, "but they are scattered")
        if enough[grade]:
            return Grounds(grade)
        return Grounds(3, "some of them in a cluster" if reach.clustered[3] else "though scattered")

    def comment(self, score: str, ultralow: bool | None) -> str | None:
        """Return the term of drug trials for the score. It is no category of the guideline."""
        if score == "1+":
            return "Drug trials call this HER2-low."
        if score == "2+":
            return "If ISH shows no amplification, drug trials call this HER2-low."
        return "Some cells stain (0+); drug trials call this HER2-ultralow." if ultralow else None
