"""The rule to beat: thresholds on how dark an image's DAB gets."""

import numpy as np
from numpy.typing import NDArray

from napari_wheresee.geometry.boxes import Box
from napari_wheresee.slides import Slide
from napari_wheresee.tissue.stains import UNMIX, optical_density
from napari_wheresee.tissue.survey import evenly_lit, survey

_MPP, _LONGEST_SIDE = 0.5, 3000


def dab_peak(slide: Slide, area: Box) -> float:
    """Return the 98th percentile of DAB density, at 20× or as near as the image's size allows."""
    shrink = max(1, _MPP / (slide.mpp or _MPP), max(area[2:]) / _LONGEST_SIDE)
    size = (max(1, round(area.width / shrink)), max(1, round(area.height / shrink)))
    density = optical_density(evenly_lit(slide).read_region(*area, size=size), survey(slide).glass)
    return float(np.percentile(density @ UNMIX[:, 1], 98))


def fit_thresholds(peaks: NDArray, grades: NDArray, classes: int) -> NDArray[np.float64]:
    """Return the rising thresholds that get most grades right, each midway between two images."""
    values, places = np.unique(peaks, return_inverse=True)
    counts = np.zeros((len(values) + 1, classes))
    np.add.at(counts, (places + 1, grades), 1)
    below = counts.cumsum(axis=0)
    # best[g][i]: the most right among the i palest values, with grades up to g.
    best = [below[:, 0]]
    for grade in range(1, classes):
        best.append(below[:, grade] + np.maximum.accumulate(best[-1] - below[:, grade]))
    cuts = [len(values)]
    for grade in range(classes - 1, 0, -1):
        gains = (best[grade - 1] - below[:, grade])[: cuts[-1] + 1]
        ties = np.flatnonzero(gains == gains.max())
        cuts.append(int(ties[len(ties) // 2]))
    between = np.concatenate([[-np.inf], (values[1:] + values[:-1]) / 2, [np.inf]])
    return between[cuts[:0:-1]]


def held_out_grades(peaks: NDArray, grades: NDArray, groups: NDArray, classes: int) -> list[int]:
    """Grade each group by thresholds fitted on all the others."""
    given = np.zeros(len(peaks), int)
    for group in np.unique(groups):
        out = groups == group
        given[out] = np.digitize(peaks[out], fit_thresholds(peaks[~out], grades[~out], classes))
    return list(map(int, given))
