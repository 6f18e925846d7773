"""What the nuclear markers share: a nucleus's classes, and a result that is a percentage."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from napari_wheresee.assays.assay import (
    ROUNDING,
    Assay,
    Boundary,
    Grounds,
    Part,
    Reach,
    Shares,
    h_score,
)
from napari_wheresee.assays.cut_offs import CutOffs
from napari_wheresee.cells.table import Cells

# A haze of brown over the whole cell is no stain of its nucleus.
_OVER_CYTOPLASM = 1.25
# DAB densities from which cytoplasm and a membrane are plainly stained, and that membrane's share.
_BROWN_CYTOPLASM, _BROWN_MEMBRANE, _AROUND = 0.15, 0.12, 0.4
# Fewer stained nuclei than this share are as likely to be the count's own errors.
_LEAST_ALLRED = 0.001
_WITH_A_DECIMAL = 0.15


def _density(default: float, title: str, description: str) -> Any:
    return Field(default, ge=0.02, le=1.5, title=title, description=description)


class NuclearCutOffs(CutOffs):
    """docs/reference/method.md gives the reason for each. Densities are of DAB, in log10 units."""

    rising = (("weak", "moderate", "strong"),)
    # Only the lowest cut-off bears on the result.
    freedoms = 1

    weak: float = _density(0.1, "Weak", "A paler nucleus does not count as stained.")
    moderate: float = _density(0.4, "Moderate", "The density from which it is moderately stained.")
    strong: float = _density(0.6, "Strong", "The density from which it is strongly stained.")

    def _shifted(self, offsets: Sequence[float]) -> dict[str, float]:
        return {name: value * 2 ** -offsets[0] for name, value in self}


class Nuclear(Assay):
    stained_part = Part.NUCLEUS
    stain_measures = ("nucleus", "cytoplasm")
    more_json = ("positive_interval", "mean_intensity", "allred")
    map_keys = ("None stained", "Up to a third", "To two thirds", "More")
    picture_meaning = (
        "The ring is around the nucleus that was measured. Under it are its class and the density "
        "of its stain."
    )
    classes = ("0", "1+", "2+", "3+")
    stainings = ("no staining", "weak staining", "moderate staining", "strong staining")
    rule_name = "Share of stained nuclei"
    # The shares of stained nuclei at which the score changes.
    turning_points: ClassVar[tuple[float, ...]]
    cut_offs: NuclearCutOffs = NuclearCutOffs()

    @abstractmethod
    def grade_at(self, positive: float) -> int:
        """Return the grade for this share of stained tumour nuclei."""

    def cell_grades(self, cells: Cells) -> NDArray[np.uint8]:
        at = self.cut_offs
        # Compared as it is stored, so that a cell exactly at a cut-off reaches it.
        grades = np.digitize(cells["nucleus"], np.array([at.weak, at.moderate, at.strong], "f2"))
        return np.asarray(grades * _stands_out(cells), np.uint8)

    def strong_cells(self, cells: Cells) -> NDArray[np.bool_]:
        """Mark no cell, since a cluster of stained nuclei is as likely to be lymphocytes."""
        return np.zeros(len(cells), bool)

    def stained_elsewhere(self, cells: Cells) -> NDArray[np.bool_]:
        membrane = (cells["completeness"] >= _AROUND) & (cells["darkness"] >= _BROWN_MEMBRANE)
        membrane &= cells["darkness"] > 2 * cells["nucleus"]
        cytoplasm = (cells["cytoplasm"] >= _BROWN_CYTOPLASM) & ~_stands_out(cells)
        return np.asarray(membrane | cytoplasm)

    def count_strays(self, cells: Cells, scattered: int) -> int:
        return int(np.count_nonzero(cells["grade"][~cells["tumour"]]))

    def grade(self, reach: Reach) -> int:
        return self.grade_at(float(reach.shares[1]))

    def boundaries(self, cells: float) -> Sequence[Boundary]:
        return [Boundary(1, share) for share in self.turning_points]

    def grounds(self, reach: Reach) -> Grounds:
        return Grounds(1)

    def map_digits(self, reaching: NDArray[np.int64]) -> NDArray[np.int64]:
        tumour, stained = reaching[:, :2].T
        return np.asarray((tumour > 0) + np.ceil(3 * stained / np.maximum(tumour, 1)), np.int64)

    def spellings(self, score: str) -> tuple[str, ...]:
        return (self.category(score).casefold(),)

    def score_at(self, stained: float) -> str:
        return self.scores[self.grade_at(stained)]

    def percent_text(self, stained: float | None) -> str | None:
        """Return the percentage, with enough decimals to keep it on its side of every cut-off."""
        if stained is None:
            return None
        for decimals in range(int(0 < stained < _WITH_A_DECIMAL), 5):
            rounded = round(stained, decimals + 2)
            if self.grade_at(rounded) == self.grade_at(stained) and bool(rounded) == bool(stained):
                break
        return f"{stained:.{decimals}%}"

    def more_figures(self, at_least: Shares) -> str:
        return f"Mean intensity {_mean_intensity(at_least):.1f} of 3." if at_least[1] else ""

    def measures_in_words(self, cell: np.void) -> str:
        return f"Density of the nucleus {cell['nucleus']:.2f}, around it {cell['cytoplasm']:.2f}."

    def measures_in_brief(self, cell: np.void) -> str:
        return f"{cell['nucleus']:.2f}"

    def category(self, score: str) -> str:
        return score.capitalize()


class HormoneReceptor(Nuclear):
    source = "ASCO/CAP 2020 for breast carcinoma"

    def rule_on_controls(self, score: str, percent: float | None) -> str | None:
        is_low = score != self.scores[-1] or (percent is not None and percent <= 10)
        return f"The guideline asks for that with {self.marker} from 0 to 10%." if is_low else None

    def allred(self, at_least: Shares) -> tuple[int, int]:
        positive = float(at_least[1])
        if positive < _LEAST_ALLRED:
            return 0, 0
        passed = (positive > share + ROUNDING for share in (0.1, 1 / 3, 2 / 3))
        proportion = 1 + (positive >= 0.01 - ROUNDING) + sum(passed)
        return proportion, int(_mean_intensity(at_least) + 0.5 + ROUNDING)

    def more_figures(self, at_least: Shares) -> str:
        proportion, intensity = self.allred(at_least)
        total = proportion + intensity
        figures = f"H-score {h_score(at_least)}. Allred {proportion} + {intensity} = {total}."
        if proportion == 1 and intensity > 1:
            figures += " Under 1% is negative, whatever the Allred score."
        return f"{super().more_figures(at_least)} {figures}".strip()


def _mean_intensity(at_least: Shares) -> float:
    return float(at_least[1:].sum() / at_least[1])


def _stands_out(cells: Cells) -> NDArray[np.bool_]:
    return np.asarray(cells["nucleus"] > _OVER_CYTOPLASM * cells["cytoplasm"])
