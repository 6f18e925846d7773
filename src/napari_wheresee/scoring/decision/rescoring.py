"""How a tile counts for the suggested result once a person has given it another score."""

from bisect import bisect_left

from napari_wheresee.assays import Assay
from napari_wheresee.assays.her2 import SHARE
from napari_wheresee.scoring.decision.doubt import count_grade
from napari_wheresee.scoring.decision.evidence import (
    Conditions,
    Evidence,
    Figures,
    reach_of,
    reaching_grade,
)
from napari_wheresee.scoring.results.decided import TileResult


def with_grade(tile: TileResult, grade: int, assay: Assay | None) -> Evidence:
    """Return the tile's evidence with the fewest cells moved that give it this grade."""
    evidence: Evidence = tile.evidence
    grades, count = len(evidence.areas), tile.cells
    if count is None or assay is None:
        # Where no cells were counted, every tile counts with all of its tissue.
        area = reaching_grade(tile.tissue, grade, grades)
        return _set_agent(evidence, area, area, reaching_grade(bool(tile.tissue), grade, grades))
    own, tumour = count_grade(evidence, assay), evidence.counted[0]
    if own is None:
        # A person who sees stained tumour where the finder saw none speaks of a cluster at least.
        cells = max(1, count.tumour or count.total) if grade else count.tumour
        fewest, most = (
            reaching_grade(n, grade, grades) for n in (min(cells, assay.cluster_size), cells)
        )
    else:
        fewest = _move_fewest(evidence.counted, grade, assay)
        # A score needs more than its share of the cells, or the cap would lower it further.
        least = tumour if grade > own else 2 * SHARE * tumour
        most = _move_cells(evidence.counted, grade, least, tumour)
    clusters = reaching_grade(bool(most[0]), grade, grades)
    return _set_agent(evidence, fewest, reaching_grade(most[0], grade, grades), clusters)._replace(
        counted=fewest,
        clusters=clusters,
        squares=(0.0,) * grades,
        leeway=tuple(far - near for near, far in zip(fewest, most, strict=True)),
    )


def _set_agent(evidence: Evidence, reach: Figures, whole: Figures, clusters: Figures) -> Evidence:
    """Put a person's reading in the agent's place. No flaw of the image counts against it."""
    conditions = Conditions(whole[0], rescored=whole[0])
    return evidence._replace(
        agent=reach, agent_tiles=whole, agent_clusters=clusters, conditions=conditions
    )


def _move_fewest(counted: Figures, grade: int, assay: Assay) -> Figures:
    tumour = counted[0]

    def gives_the_grade(cells: int) -> bool:
        reach = _move_cells(counted, grade, cells, cells)
        clusters = [at <= grade or each > SHARE * tumour for at, each in enumerate(reach)]
        return assay.grade(reach_of(reach, clusters)) == grade

    cells = bisect_left(range(round(tumour)), True, key=gives_the_grade)
    return _move_cells(counted, grade, cells, cells)


def _move_cells(counted: Figures, grade: int, reaching: float, lowered: float) -> Figures:
    """Return a reach with at least `reaching` cells at the grade, and `lowered` fewer above it."""
    return tuple(
        max(each, reaching) if at <= grade else max(each - lowered, 0.0)
        for at, each in enumerate(counted)
    )
