"""For `wheresee score --regions-from`: which slide of a sheet gives each slide its regions."""

from collections.abc import Sequence
from pathlib import Path

from napari_wheresee.assays.stains import stain_named, title_of
from napari_wheresee.cohort.results import Results
from napari_wheresee.cohort.sheet import Listing, Sheet
from napari_wheresee.cohort.worklist import stored_review
from napari_wheresee.common.case_names import case_key
from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.geometry.regions import Region
from napari_wheresee.slides import Slide


class RegionSources:
    def __init__(self, sheet: Sheet, stain: str) -> None:
        self._sheet, self._stain = sheet, stain_named(stain)
        self.title = title_of(self._stain)

    def source_of(self, slide: Path) -> Path:
        own = self._sheet.listing_of(slide)
        if own.assay == self._stain:
            return slide
        found = [
            path
            for path, each in self._sheet.listings.items()
            if each.assay == self._stain and own.case and _block_of(each) == _block_of(own)
        ]
        if len(found) != 1:
            raise WhereSeeError(
                f"Cannot score {slide}: its case and block have {len(found) or 'no'} {self.title} "
                f"slides here to take its regions from. {self._sheet.path} must give one."
            )
        return found[0]


def drawn_on(slide: Slide) -> list[Region]:
    review = stored_review(slide, Results())
    if not (review and review.regions):
        raise WhereSeeError(
            f"No regions are drawn on {slide.path}. Draw them in napari, or give --regions."
        )
    return [*review.regions]


def unchecked_warning(regions: Sequence[Region]) -> str:
    """Return the warning for regions that a run carried from another section, if it did."""
    origin = next((each.origin for each in regions if each.origin), "")
    return origin and f"The regions were carried from {origin}, and nobody has checked them here."


def _block_of(listing: Listing) -> tuple[str, str]:
    return case_key(listing.case), case_key(listing.block)
