"""Exclusions that are no whole tile of a map. Their outlines are cut out of it, like regions."""

from collections import defaultdict
from dataclasses import replace

import shapely

from napari_wheresee.geometry.regions import Region, area_of, rectangle, regions_from
from napari_wheresee.review.decisions import Decision, Kind
from napari_wheresee.review.record import Review
from napari_wheresee.scoring.slide.grid import tasks_in
from napari_wheresee.scoring.slide.score_map import ScoreMap

# The share of a tile that may lie outside an outline through rounding alone.
_ROUNDING = 0.001


def regions_for(review: Review, score_map: ScoreMap | None) -> tuple[Region, ...]:
    """Return the regions and cut-out exclusions that decide which parts of tiles are scored."""
    return (*review.drawn_in_force, *_as_regions(cut_out(review, score_map), review))


def with_map(review: Review, score_map: ScoreMap) -> Review:
    """Return the review with this map. One that has tiles stays until its successor is whole."""
    shown = review.score_map
    if shown and shown.basis == score_map.basis:
        return replace(review, score_map=score_map)
    if shown and shown.tiles and score_map.coverage(regions_for(review, score_map)).pending:
        return replace(review, next_map=score_map)
    return replace(review, score_map=score_map, next_map=None)


def cut_out(review: Review, score_map: ScoreMap | None) -> list[Decision]:
    exclusions = [each for each in review.decisions if each.kind is Kind.EXCLUSION]
    if not (score_map and exclusions):
        return []
    tasks = {task.id: task for task in score_map.tasks}
    off_grid, by_tile = [], defaultdict(list)
    for each in exclusions:
        if each.carries_over and each.is_for(score_map.basis):
            task = tasks.get(each.place.id)
            if task is None or (task.piece.outline and not each.place.outline):
                off_grid.append(each)
            else:
                by_tile[each.place.id].append(each)
    of_parts = [
        tasks[tile] for tile, made in by_tile.items() if all(each.place.cut for each in made)
    ]
    if not of_parts:
        return off_grid
    area = area_of((*review.drawn_in_force, *_as_regions(off_grid, review)), review.bounds)
    too_small = []
    for task in tasks_in(of_parts, area, review.bounds):
        shape = task.part or rectangle(task.tile.clipped(review.bounds))
        left = shape - shapely.union_all([each.place.shape for each in by_tile[task.id]])
        if left.area > _ROUNDING * shape.area:
            too_small += by_tile[task.id]
    return off_grid + too_small


def _as_regions(exclusions: list[Decision], review: Review) -> list[Region]:
    slide = rectangle(review.bounds)
    return [
        region
        for each in exclusions
        for region in regions_from(each.place.shape & slide, False, f"Excluded tile {each.tile}")
    ]
