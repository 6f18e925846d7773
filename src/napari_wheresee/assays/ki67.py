"""Ki-67 in breast carcinoma, after the International Ki67 in Breast Cancer Working Group."""

from napari_wheresee.assays.assay import ROUNDING
from napari_wheresee.assays.nuclear import Nuclear

_LOW, _HIGH = 0.05, 0.3


class Ki67(Nuclear):
    name, title, marker = "ki67", "Ki-67", "Ki-67"
    other_names = ("MIB-1", "MKI67")
    source = "the International Ki67 in Breast Cancer Working Group"
    scores, strong_grade = ("low", "intermediate", "high"), 2
    turning_points = (_LOW, _HIGH)
    enough_cells = 500
    has_hot_spot = is_pooled = True

    def grade_at(self, positive: float) -> int:
        return (positive > _LOW + ROUNDING) + (positive >= _HIGH - ROUNDING)

    def comment(self, score: str, ultralow: bool | None) -> str | None:
        between = "Between 5% and 30%, the working group draws no conclusion from Ki-67."
        return between if score == "intermediate" else None
