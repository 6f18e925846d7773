"""HER2 in a resected gastro-oesophageal adenocarcinoma, after CAP/ASCP/ASCO 2016."""

from collections.abc import Sequence

import numpy as np

from napari_wheresee.assays import her2
from napari_wheresee.assays.assay import ROUNDING, Grounds, Shares

_SHARE = 0.1


class Her2GastricResection(her2.GastricHer2):
    name, title = "her2-gastric-resection", "HER2, gastric resection"
    rule_name, deciding_share = "10% rule", _SHARE

    def grade(self, at_least: Shares, clustered: Sequence[bool]) -> int:
        """Unlike in the breast, exactly 10% is enough."""
        return int(np.flatnonzero(at_least >= _SHARE - ROUNDING)[-1])

    def grounds(self, at_least: Shares, clustered: Sequence[bool]) -> Grounds:
        grade = self.grade(at_least, clustered)
        return Grounds(grade) if grade else Grounds(1, "which is under 10%")
