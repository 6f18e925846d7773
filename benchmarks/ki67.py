"""Ki-67 with the default settings, against the nuclei that the images' makers marked.

Usage: python benchmarks/ki67.py [FINDER.safetensors]
"""

import csv
import sys
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from common import DATA, require_data
from counted import cell_data, scored
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from napari_wheresee import open_slide
from napari_wheresee.cells.table import no_cells, places_of
from napari_wheresee.models.method import Choice

WITHIN_MICRONS = 6
# Some nuclei are marked as lymphocytes, which are left out here.
IS_STAINED = {"positive": True, "negative": False, "1": True, "0": False}


class Field(NamedTuple):
    # In per cent. The second is NaN without a result.
    marked_percent: float
    counted_percent: float
    marked: int
    found: int
    called_tumour: int


def measure(folder: Path, name: str, row: dict[str, str], finder: Path | None) -> Field:
    with (folder / row["points"]).open() as file:
        points = [each for each in [*csv.reader(file)][1:] if each[2] in IS_STAINED]
    with open_slide(folder / name, mpp := float(row["mpp"])) as slide:
        result = scored(slide, Choice("ki67", finder=finder))
    cells = np.concatenate([no_cells(), *(t.cell_table for t in result.tiles if t.cells)])
    marked = np.array([each[:2] for each in points], float)
    far = mpp * cdist(places_of(cells), marked) > WITHIN_MICRONS
    ours, theirs = linear_sum_assignment(far)
    paired = cells[ours[~far[ours, theirs]]]
    return Field(
        100 * np.mean([IS_STAINED[each[2]] for each in points]),
        result.cells.percent if result.category else np.nan,
        len(points),
        len(paired),
        paired["tumour"].sum(),
    )


def report(title: str, fields: list[Field]) -> None:
    truth, ours, marked, found, tumour = np.transpose(fields)
    others = (truth.sum() - truth) / (len(truth) - 1)
    print(
        f"{title}: {np.isfinite(ours).sum()} of {len(fields)} scored, "
        f"{np.nanmean(abs(ours - truth)):.1f} points off (bias {np.nanmean(ours - truth):+.1f}; "
        f"the others' mean {abs(others - truth).mean():.1f}); of {marked.sum():.0f} marked nuclei "
        f"{found.sum() / marked.sum():.0%} found, {tumour.sum() / marked.sum():.0%} called tumour"
    )


def main(finder: Path | None) -> None:
    groups = defaultdict(list)
    for row in cell_data.rows_of(folder := DATA / "nuclei/ki67-breast"):
        source, number = Path(row["path"]).stem.split("-")
        half = "odd numbers" if int(number) % 2 else "even numbers"
        field = measure(folder, row["path"], row, finder)
        for title in (source, f"{source}, {half}", "both breast sets"):
            groups[title].append(field)
    for row in cell_data.rows_of(folder := DATA / "nuclei/ki67"):
        groups["other sources"].append(measure(folder, row["file"], row, finder))
    for title in sorted(groups):
        report(title, groups[title])


if __name__ == "__main__":
    require_data()
    main(Path(sys.argv[1]) if sys.argv[1:] else None)
