"""HER2 in a biopsy of gastro-oesophageal adenocarcinoma, after CAP/ASCP/ASCO 2016."""

from collections.abc import Sequence

from napari_wheresee.assays import her2
from napari_wheresee.assays.assay import Grounds, Shares


class Her2GastricBiopsy(her2.GastricHer2):
    name, title = "her2-gastric-biopsy", "HER2, gastric biopsy"
    rule_name, deciding_share = "Cluster rule", None

    def grade(self, at_least: Shares, clustered: Sequence[bool]) -> int:
        """One cluster decides, whatever its share."""
        return max((grade for grade, found in enumerate(clustered) if found), default=0)

    def grounds(self, at_least: Shares, clustered: Sequence[bool]) -> Grounds:
        grade = self.grade(at_least, clustered)
        return Grounds(max(grade, 1), "some of them in a cluster" if grade else "but in no cluster")
