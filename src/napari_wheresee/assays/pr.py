"""The progesterone receptor in breast carcinoma, after ASCO/CAP 2020."""

from napari_wheresee.assays.assay import ROUNDING
from napari_wheresee.assays.nuclear import HormoneReceptor

_POSITIVE = 0.01


class Pr(HormoneReceptor):
    name, title, marker = "pr", "PR", "PR"
    other_names = ("PgR",)
    scores, strong_grade = ("negative", "positive"), 1
    turning_points = (_POSITIVE,)

    def grade_at(self, positive: float) -> int:
        return int(positive >= _POSITIVE - ROUNDING)
