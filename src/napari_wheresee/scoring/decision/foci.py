"""Places that stain more strongly than the slide's score, and how large they are."""

from collections.abc import Sequence
from dataclasses import replace

from napari_wheresee.scoring.decision.groups import area_mm2
from napari_wheresee.scoring.decision.pieces import Group, group_touching
from napari_wheresee.scoring.results.basis import Basis
from napari_wheresee.scoring.results.count import Count, pool_counts
from napari_wheresee.scoring.results.decided import Focus, SlideResult, TileResult
from napari_wheresee.scoring.results.tile_maps import CELLS


def foci_of(result: SlideResult, basis: Basis) -> tuple[Focus, ...]:
    """Return touching tiles with one strong grade, above the slide's. The strongest come first."""
    if not basis.tile_scores or result.possible_controls:
        return ()
    classes = basis.tile_scores
    lowest = max(len(classes) // 2, classes.index(result.score) + 1 if result.score else 0)
    graded = [(tile, _strongest_in(tile, classes)) for tile in result.tiles]
    found: list[Focus] = []
    for grade in reversed(range(lowest, len(classes))):
        groups = group_touching([tile for tile, seen in graded if seen == grade])
        foci = [_measure(group, grade, result, basis) for group in groups]
        found += sorted(foci, key=lambda focus: -focus.area_mm2)
    return tuple(found)


def _strongest_in(tile: TileResult, classes: Sequence[str]) -> int:
    """Return the highest grade that either reader saw, even if it is not the tile's score."""
    named = (tile.score,) if tile.score else (tile.agent_score, tile.count_score)
    grades = [classes.index(name) for name in named if name]
    clusters = tile.evidence.clusters if tile.score else tile.cells.clustered if tile.cells else ()
    grades += [grade for grade, found in enumerate(clusters) if found]
    if tile.cells and tile.cells.strays and tile.evidence.agent_tiles == tile.evidence.agent_own:
        grades.append(len(classes) // 2)
    return max(grades, default=0)


def _measure(group: Group, grade: int, slide: SlideResult, basis: Basis) -> Focus:
    """Return a focus: the measured cells that reach its grade, or without any its tiles' tissue."""
    score = basis.tile_scores[grade]
    category = basis.assay.category(score) if basis.assay else None
    own = [(tile, _count_reaching(tile.cells, grade)) for tile in group.tiles if tile.cells]
    if not any(cells.total for _, cells in own):
        area = area_mm2(group.tiles, basis)
        share = None if slide.cells else area / (slide.area_mm2 or area)
        return Focus(*group.box, score, area, None, category, share=share)
    count = pool_counts([cells for _, cells in own], 1)
    area = sum(cells.total * _area_of_a_cell(tile, basis) for tile, cells in own)
    tumour = slide.cells.represented.sum() if slide.cells else 0
    share = min(1, float(count.tumour / tumour)) if tumour and count.tumour else None
    return Focus(*group.box, score, area, count, category, share=share)


def _count_reaching(count: Count, grade: int) -> Count:
    """Return the cells that reach the grade. Strong ones that are no tumour are in its total."""
    by_class = {name: n * (at >= grade) for at, (name, n) in enumerate(count.by_class.items())}
    strays = count.strays * (grade == len(by_class) // 2)
    cells = sum(by_class.values())
    return replace(
        count, total=cells + strays, by_class=by_class, effective=(cells,) * len(by_class)
    )


def _area_of_a_cell(tile: TileResult, basis: Basis) -> float:
    """Return the mm² that one tumour cell takes up in this tile, or else any cell."""
    assert tile.cells is not None
    tissue = area_mm2([tile], basis)
    if squares := len(tile.tumour_map.replace("0", "")):
        return tissue * min(1, squares / CELLS**2 / tile.tissue) / max(1, tile.cells.tumour)
    return tissue / max(1, tile.cells.total)
