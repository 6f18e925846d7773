"""The cells that a score hangs on: the few stained ones of a 0, or those nearest a cut-off."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from napari_wheresee.assays import Assay
from napari_wheresee.cells.table import Cells, no_cells
from napari_wheresee.scoring.results.count import Count

# By how much a cell's stain is changed, to see whether its class would be.
_FACTORS = (1.03, 1.06, 1.1, 1.2, 1.4, 2)


class Deciding(NamedTuple):
    title: str
    # The most telling first.
    cells: Cells


def deciding_grade(count: Count, assay: Assay) -> int:
    """Return the grade whose share gave the score, or the next if it is nearer to changing it."""
    reached, grade = count.at_least, assay.grounds(count.reach).grade
    if grade == assay.grade(count.reach) < len(assay.tile_scores) - 1:
        share = assay.boundaries(count.tumour)[grade].share
        above, below = reached[grade] - share, share - reached[grade + 1]
        return grade + bool(below < min(above, share / 2))
    return grade


def deciding_cells(tables: Iterable[Cells], count: Count, assay: Assay, most: int) -> Deciding:
    """Return the most telling cells in `tables`, which hold some of the cells in `count`."""
    cells = np.concatenate([no_cells(), *(table[table["tumour"]] for table in tables)])
    cells = cells[np.random.default_rng(0).permutation(len(cells))]
    grade = deciding_grade(count, assay)
    reaches = cells["grade"] >= grade
    distance = np.full(len(cells), np.inf)
    for factor in reversed(_FACTORS):
        weaker, stronger = (
            assay.cell_grades(assay.rescaled(cells, f)) for f in (1 / factor, factor)
        )
        distance[np.where(reaches, weaker < grade, stronger >= grade)] = factor
    reaching, short = (
        cells[among][np.argsort(distance[among], kind="stable")]
        for among in (reaches, ~reaches & np.isfinite(distance))
    )
    if count.at_least[grade] <= assay.boundaries(count.tumour)[0].share or not len(short):
        which = "stained tumour cells" if grade == 1 else f"cells that reach {assay.classes[grade]}"
        return Deciding(f"The {which}", reaching[::-1][:most])
    # Take cells in turn from either side of the cut-off.
    turns = np.concatenate([np.arange(len(reaching)), np.arange(len(short))])
    nearest = np.concatenate([reaching, short])[np.argsort(turns, kind="stable")]
    return Deciding(f"The cells nearest the cut-off for {assay.classes[grade]}", nearest[:most])
