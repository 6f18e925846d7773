"""How many of the marked nuclei that the count missed are found by a brush stroke over them.

Usage: python benchmarks/looking_again.py
The images are the real breast Ki-67 fields, as they are and with a fifth of their counterstain.
Each patch of 60 × 30 µm that holds three or more marked nuclei gets one stroke.
"""

import numpy as np
import shapely
from common import require_data
from counted import as_slide
from laboratories import real_images, restained
from scipy.spatial import KDTree

from napari_wheresee import load_model, open_slide, score_slide
from napari_wheresee.assays import ASSAYS
from napari_wheresee.cells.table import no_cells, places_of
from napari_wheresee.scoring.tile.looking_again import missed_cells

WITHIN_MICRONS, STROKE = 5, (60, 30)


def near(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    return KDTree(others).query(points)[0] <= WITHIN_MICRONS


def main() -> None:
    require_data()
    for strength in (1, 0.2):
        totals = np.zeros(5, int)
        for image in (each for each in real_images() if each.assay == "ki67"):
            with open_slide(image.path, image.mpp) as original:
                slide = as_slide(restained(original, counterstain=strength), image.mpp)
            tables = [tile.cell_table for tile in score_slide(slide, assay="ki67").tiles]
            known = np.concatenate([no_cells(), *(each for each in tables if each is not None)])
            marks = np.loadtxt(image.path.with_suffix(".csv"), float, "#", ",", None, 1, (0, 1))
            finder, size = load_model().finder, np.divide(STROKE, image.mpp)
            places, held = np.unique(marks // size, axis=0, return_counts=True)
            strokes = (shapely.box(*at * size, *(at + 1) * size) for at in places[held >= 3])
            added = np.concatenate(
                [
                    no_cells(),
                    *(missed_cells(slide, s, known, finder, ASSAYS["ki67"]) for s in strokes),
                ]
            )
            marks, first, second = (image.mpp * e for e in (marks, *map(places_of, (known, added))))
            missed = marks[~near(marks, first)]
            found, on_mark = near(missed, second).sum(), near(second, marks).sum()
            totals += len(marks), len(missed), found, len(second), on_mark
        print(
            "counterstain × {}: of {} marked nuclei {} were missed, and {} of those are found; "
            "of {} added cells, {} lie on a mark".format(strength, *totals)
        )


if __name__ == "__main__":
    main()
