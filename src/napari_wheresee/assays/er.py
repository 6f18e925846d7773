"""The oestrogen receptor in breast carcinoma, after ASCO/CAP 2020."""

from napari_wheresee.assays.assay import ROUNDING
from napari_wheresee.assays.nuclear import HormoneReceptor

_POSITIVE, _LOW = 0.01, 0.1
_COMMENTS = {
    "negative": "Check that normal ducts, if there are any, are stained.",
    "low positive": "From 1% to 10% of the nuclei stain. Report the state of the controls with it.",
}


class Er(HormoneReceptor):
    name, title, marker = "er", "ER", "ER"
    scores, strong_grade = ("negative", "low positive", "positive"), 2
    turning_points = (_POSITIVE, _LOW)

    def grade_at(self, positive: float) -> int:
        return (positive >= _POSITIVE - ROUNDING) + (positive > _LOW + ROUNDING)

    def category(self, score: str) -> str:
        return "ER low positive" if score == "low positive" else super().category(score)

    def comment(self, score: str, ultralow: bool | None) -> str | None:
        return _COMMENTS.get(score)
