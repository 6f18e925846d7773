"""Taking the regions that were drawn on one section to another."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import shapely

from napari_wheresee.alignment.alignment import Alignment
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.geometry.regions import Area, Region, portable_regions, surface

# Shares of a region's tissue: the most that may be placed by its neighbours alone, the most that
# may be missing from the other section, and the least that is worth a remark.
_MOST_UNMATCHED, _MOST_LOST, _NOTABLE = 0.3, 0.5, 0.05


class Carried(NamedTuple):
    regions: list[Region]
    remark: str = ""


def carry_regions(regions: Sequence[Region], alignment: Alignment, origin: str) -> Carried:
    """Return the regions of the alignment's first slide, which is called `origin`, on its second.

    It is all or none, since the tumour without its in-situ part would give a wrong score. Raises
    WhereSeeError if the alignment is poor under any of them.
    """
    if not (regions := portable_regions(regions)):
        raise WhereSeeError(f"No regions are drawn on {origin}.")
    found, matched = alignment.first.tissue & alignment.covered, alignment.first.matched
    poor = WhereSeeError(f"The alignment with {origin} is too poor to carry its regions.")
    if any(_share_outside(e.shape & found, matched) > _MOST_UNMATCHED for e in regions):
        raise poor
    counted = [each.shape for each in regions if each.limits_score]
    outlined = (
        shapely.union_all(counted or [each.shape for each in regions]) & alignment.first.tissue
    )
    lost = _share_outside(outlined, found)
    # A piece that was not matched may still be there, and be wrongly left out or counted.
    missing = lost * outlined.area / alignment.first.tissue.area
    may_be_there = lost > _NOTABLE and 1 - alignment.second.share > missing / 2
    carried = [
        each
        for region in regions
        for each in replace(region, origin=origin, every_cell=False).with_shape(
            surface(shapely.set_precision(alignment.carry(region.shape).simplify(0.5), 0.1))
        )
    ]
    if may_be_there or lost > _MOST_LOST or bool(counted) != any(e.limits_score for e in carried):
        raise poor
    remark = f"{lost:.0%} of the tissue outlined on {origin} is missing from this section."
    return Carried(carried, remark * (lost > _NOTABLE))


def _share_outside(tissue: Area, outside: Area) -> float:
    """Return the share of `tissue` that is not covered by the other shape."""
    return float((surface(tissue) - outside).area / tissue.area) if tissue.area else 0.0
