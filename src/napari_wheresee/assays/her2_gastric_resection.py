"""HER2 in a resected gastro-oesophageal adenocarcinoma, after CAP/ASCP/ASCO 2016."""

from napari_wheresee.assays import her2
from napari_wheresee.assays.assay import ROUNDING, Grounds, Reach


class Her2GastricResection(her2.GastricHer2):
    name, title = "her2-gastric-resection", "HER2, gastric resection"
    rule_name = "10% rule"

    def grade(self, reach: Reach) -> int:
        """Apply the 10% rule. Unlike in the breast, exactly 10% is enough."""
        return sum(bool(share >= her2.SHARE - ROUNDING) for share in reach.shares[1:])

    def grounds(self, reach: Reach) -> Grounds:
        grade = self.grade(reach)
        return Grounds(grade) if grade else Grounds(1, "which is under 10%")
