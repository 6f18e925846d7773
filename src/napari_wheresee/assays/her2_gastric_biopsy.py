"""HER2 in a biopsy of gastro-oesophageal adenocarcinoma, after CAP/ASCP/ASCO 2016."""

from collections.abc import Sequence

from napari_wheresee.assays import her2
from napari_wheresee.assays.assay import Boundary, Grounds, Reach


class Her2GastricBiopsy(her2.GastricHer2):
    name, title = "her2-gastric-biopsy", "HER2, gastric biopsy"
    rule_name = "Cluster rule"

    def grade(self, reach: Reach) -> int:
        """Return the highest grade that has a cluster, whatever its share."""
        return max((grade for grade, found in enumerate(reach.clustered) if found), default=0)

    def boundaries(self, cells: float) -> Sequence[Boundary]:
        share = min(her2.SHARE, self.cluster_size / cells)
        return [Boundary(grade, share) for grade in (1, 2, 3)]

    def grounds(self, reach: Reach) -> Grounds:
        grade = self.grade(reach)
        return Grounds(max(grade, 1), "some of them in a cluster" if grade else "but in no cluster")
