"""The score that a count of nuclei comes to, and what to be wary of."""

from collections.abc import Iterator, Sequence

import numpy as np

from napari_wheresee.assays.nuclear import Nuclear
from napari_wheresee.scoring.count import Count
from napari_wheresee.scoring.reasons import Code, Reason
from napari_wheresee.scoring.results import TileResult

# Another marker's stain shows in so many cells, in this share of all, and in so many for each
# stained nucleus. A few brown plasma cells or granules do not make one.
_FEWEST_ELSEWHERE, _LEAST_SHARE_ELSEWHERE, _ELSEWHERE_PER_NUCLEUS = 15, 0.02, 1.0


def other_stain(count: Count, assay: Nuclear) -> Reason | None:
    stained = count.strays + sum([*count.by_class.values()][1:])
    least = _LEAST_SHARE_ELSEWHERE * count.total, _ELSEWHERE_PER_NUCLEUS * stained
    is_other = count.elsewhere >= max(_FEWEST_ELSEWHERE, *least)
    return Code.NOT_NUCLEAR(assay.marker) if is_other else None


def cautions(count: Count, assay: Nuclear) -> Iterator[str]:
    positive, interval = count.positive or 0, count.positive_interval or (0, 0)
    for point in assay.turning_points:
        if positive and interval[0] <= point <= interval[1]:
            yield f"The interval of the percentage includes the {point:.0%} cut-off."
    # The finder can miss a tumour, above all a lobular one, and that must not pass for negative.
    with_strays = (positive * count.tumour + count.strays) / max(1, count.tumour + count.strays)
    if count.strays >= assay.cluster_size and assay.grade_at(with_strays) > assay.grade_at(
        positive
    ):
        yield (
            f"{count.strays:,} stained nuclei were not taken for tumour, and would raise the "
            "result: check that they are lymphocytes, stroma or normal ducts."
        )


def agents_reading(tiles: Sequence[TileResult]) -> str | None:
    """The class that the agent gave to the most tumour cells."""
    read = [tile for tile in tiles if tile.agent_score and tile.probabilities and tile.cells]
    if not read:
        return None
    classes = [*(read[0].probabilities or ())]
    grades = [classes.index(tile.agent_score or "") for tile in read]
    return classes[np.bincount(grades, [t.cells.tumour for t in read if t.cells]).argmax()]


def difference(agent: str | None, classes: Sequence[str], score: str, assay: Nuclear) -> list[str]:
    """A model's classes are its maker's own, so only opposite ends can be told to differ."""
    ends = [(classes[0], assay.scores[-1]), (classes[-1], assay.scores[0])] if classes else []
    differ = f"The readers differ: the agent reads {agent}, and the count {score}."
    return [differ] * ((agent, score) in ends)
