"""Which regions get a score of their own, and what is scored for each."""

from collections.abc import Sequence

from napari_wheresee.geometry.regions import Region, RegionClass
from napari_wheresee.review.exclusions import regions_for
from napari_wheresee.review.record import Review
from napari_wheresee.scoring.slide.score_map import ScoreMap

# An imported file can hold thousands.
_MOST_SCORED = 40
_FIRST = (RegionClass.CONTROL, RegionClass.CLONE)


def scored_regions(review: Review) -> list[Region]:
    """Return the regions that hold tissue worth a score, with controls and clones first."""
    worth = (
        each
        for each in (() if review.array else review.regions)
        if each.include or each.kind not in (None, RegionClass.ARTEFACT)
    )
    return sorted(worth, key=lambda each: each.kind not in _FIRST)[:_MOST_SCORED]


def isolate_region(region: Region, in_force: Sequence[Region]) -> tuple[Region, ...]:
    """Return the regions under which a map gives this one's own tiles."""
    own = Region(region.rings, every_cell=region.every_cell)
    if not region.include:
        return own, *(each for each in in_force if each.kind is RegionClass.ARTEFACT)
    every_cell = (each for each in in_force if each.every_cell and each != region)
    overruled = (part for each in every_cell for part in each.with_shape(each.shape & own.shape))
    return own, *overruled, *(each for each in in_force if not each.include)


def scoring_plan(review: Review, score_map: ScoreMap) -> list[tuple[Region, ...]]:
    """Return the sets of regions that are scored in turn. Controls come before the patient, so
    that a run which is stopped at a sample has them."""
    in_force, regions = regions_for(review, score_map), scored_regions(review)
    controls = [each for each in regions if each.kind is RegionClass.CONTROL]
    others = (isolate_region(each, in_force) for each in regions if each not in controls)
    return [*(isolate_region(each, in_force) for each in controls), in_force, *others]
